"""Small pictures run together: side by side in one tile, or each on a thread of its own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from neural_enlarge.enlarging.sizing import LARGEST_PACKED_SIDE
from neural_enlarge.enlarging.stages.network_pass import NetworkPass, TileRunner
from neural_enlarge.prefetch import prefetched

_SHELF_WIDTH = 1024
_WIDTH_STEP = 256

Shelf = list[NetworkPass]


def run_packed(passes: Iterable[NetworkPass]) -> None:
    """Give the small ones among these passes their results ahead of time."""
    groups: dict[tuple[TileRunner, np.dtype], list[NetworkPass]] = defaultdict(list)
    for each in passes:
        if each.runner.spec.shares_tiles and max(each.source.size) <= LARGEST_PACKED_SIDE:
            groups[each.runner, each.dtype].append(each)
    shelves: list[Shelf] = []
    for (runner, _), group in groups.items():
        if runner.model.packs_small_pictures and runner.tile_side >= _WIDTH_STEP:
            shelves += _shelves(group, 2 * runner.spec.reach)
        else:
            shelves += [[each] for each in group]
    if sum(map(len, shelves)) > 1:
        for shelf, results in prefetched(shelves, _start_shelf, shelves[0][0].tiles_ahead):
            for each, result in zip(shelf, results, strict=True):
                each.whole_result = result


def _shelves(group: list[NetworkPass], gap: int) -> Iterator[Shelf]:
    """Rows of similar height, each filled with the tallest that still fit."""
    waiting = sorted(group, key=lambda each: -each.source.size[1])
    while waiting:
        shelf, rest, room = [], [], _SHELF_WIDTH
        for each in waiting:
            if each.source.size[0] <= room:
                shelf.append(each)
                room -= each.source.size[0] + gap
            else:
                rest.append(each)
        yield shelf
        waiting = rest


def _start_shelf(shelf: Shelf) -> Callable[[], list[np.ndarray]]:
    if len(shelf) == 1:
        alone = shelf[0].start_whole()
        return lambda: [alone()]
    runner = shelf[0].runner
    reach, scale = runner.spec.reach, runner.spec.scale
    windows = [each.source.read_around(each.source.box.grown(reach)) for each in shelf]
    lefts = np.cumsum([0] + [window.shape[1] for window in windows]).tolist()
    height, width = windows[0].shape[0], lefts.pop()
    height += (2 * reach - height) % runner.model.shape_step
    width += (2 * reach - width) % _WIDTH_STEP
    tile = np.zeros((height, width, 3), shelf[0].dtype)
    for window, left in zip(windows, lefts, strict=True):
        tile[: window.shape[0], left : left + window.shape[1]] = window
    started = runner.start(tile)

    def results() -> list[np.ndarray]:
        pixels, finished = started(), []
        for each, window, left in zip(shelf, windows, lefts, strict=True):
            source = window[each.source.box.within(each.source.box.grown(reach))]
            result = pixels[: each.box.height, left * scale : left * scale + each.box.width]
            finished.append(each.finish(each.source.box, source, result))
        return finished

    return results
