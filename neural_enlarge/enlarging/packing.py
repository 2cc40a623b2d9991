"""Small pictures run together: side by side in one tile, or each in a lane of its own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from neural_enlarge.enlarging.sizing import LARGEST_PACKED_SIDE
from neural_enlarge.enlarging.stages.network_pass import SHAPE_STEP, NetworkPass, Runner
from neural_enlarge.models.graph.network import Network
from neural_enlarge.prefetch import Pending, overlapped

_SHELF_WIDTH = 1024
_WIDTH_STEP = 256


def run_packed(passes: Iterable[NetworkPass]) -> None:
    """Give the small ones among these passes their results ahead of time."""
    groups: dict[tuple[Runner, np.dtype], list[NetworkPass]] = defaultdict(list)
    for each in passes:
        # With zero padding in every layer, a picture must end where the tile does.
        if each.runner.network.border == "extend" and max(each.source.size) <= LARGEST_PACKED_SIDE:
            groups[each.runner, each.dtype].append(each)
    for (runner, _), group in groups.items():
        if len(group) == 1:
            continue
        if not runner.engine.packs_small_pictures:
            for each, result in overlapped(group, NetworkPass.start_whole, runner.tiles_ahead):
                each.whole_result = result
        elif runner.tile_side >= _WIDTH_STEP:
            _run_on_shelves(group, runner.network)


def _run_on_shelves(group: list[NetworkPass], network: Network) -> None:
    for shelf, result in overlapped(_shelves(group, 2 * network.reach), _start_shelf):
        left = 0
        for each in shelf:
            pixels = result[: each.box.height, left : left + each.box.width]
            each.whole_result = each.in_own_channels(pixels)
            left += each.box.width + 2 * network.reach * network.scale


def _shelves(group: list[NetworkPass], gap: int) -> Iterator[list[NetworkPass]]:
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


def _start_shelf(shelf: list[NetworkPass]) -> Pending:
    runner = shelf[0].runner
    reach = runner.network.reach
    windows = [each.source.read_around(each.source.box.grown(reach)) for each in shelf]
    lefts = np.cumsum([0] + [window.shape[1] for window in windows]).tolist()
    height, width = windows[0].shape[0], lefts[-1]
    height += (2 * reach - height) % SHAPE_STEP
    width += (2 * reach - width) % _WIDTH_STEP
    tile = np.zeros((height, width, 3), shelf[0].dtype)
    for window, left in zip(windows, lefts, strict=False):
        tile[: window.shape[0], left : left + window.shape[1]] = window
    return runner.start(tile)
