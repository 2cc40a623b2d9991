"""Keeps a network from shifting colour, as they do on dithers, halftones and fine stripes.

The result's mean colour is compared with the source's in coarse cells. A little drift is the
network's own work, such as removing blur, and stays. What is beyond that is taken back smoothly.
A gross drift comes from a fine pattern, so it is corrected pixel by pixel, up to its edge.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from neural_enlarge.enlarging.box import Box
from neural_enlarge.enlarging.stages.colour_correction import BLUR_REACH, TONE_REACH, corrected
from neural_enlarge.enlarging.stages.local_sums import block_sums, filtered, largest
from neural_enlarge.enlarging.surfaces import Surface, wrapped_runs
from neural_enlarge.models.spec import ModelSpec
from neural_enlarge.prefetch import prefetched

CELL = 8  # source pixels
# In 8-bit levels. Large networks repaint texture, which moves the means of ordinary pictures too.
TOLERATED_IF_LIGHT, TOLERATED = 2, 6
TOLERATED_FOR_DAMAGE = 1  # more at the highest level, since removing blur moves edges
# Each correction fades in between these multiples. A smaller one would be lost in rounding.
_MILD, _GROSS = (1.2, 1.25), (1.4, 2.6)
_DOUBT_AT_EDGE = 0.25
_CELL_WEIGHTS = (1, 3, 3, 1)  # along each axis, of the cells around a corner
_CELL_REACH = len(_CELL_WEIGHTS) // 2
_STRIP_CELLS = 4
_BRIDGED_CELLS = 8  # correcting so many for nothing costs less than another start

Correction = tuple[Box, np.ndarray]  # a box of the source, and its result


class ColourDrift:
    """Of one pass. Every sum has a fixed order, so a region gets the very pixels of the whole."""

    def __init__(self, source: Surface, spec: ModelSpec, level: float) -> None:
        self._source = source
        self._scale = spec.scale
        self._white = np.iinfo(source.dtype).max
        tolerated = TOLERATED_IF_LIGHT if spec.is_light else TOLERATED
        self._tolerated = (tolerated + level * TOLERATED_FOR_DAMAGE) * self._white / 255
        self._grid = source.box.reduced(CELL)
        self._result_size = source.box.scaled(spec.scale).size
        smallest_cell = math.prod((n - 1) % CELL + 1 for n in source.size)
        self._harmless_sum = self._tolerated * (_MILD[0] - _DOUBT_AT_EDGE) * smallest_cell
        self._sums = np.zeros((self._grid.height, self._grid.width, source.channels), np.float32)

    def measure(self, core: Box, source: np.ndarray, result: np.ndarray) -> None:
        """Take note of a tile: a box of whole cells of the source, its pixels and its result."""
        reduced = block_sums(result, CELL * self._scale) / self._scale**2
        self._sums[core.reduced(CELL).within(self._grid)] = block_sums(source, CELL) - reduced

    def window_for(self, box: Box) -> Box:
        """How much of the result must be measured to correct a box of it."""
        cells = box.reduced(CELL * self._scale).grown(_CELL_REACH)
        return cells.scaled(CELL).overlap(self._source.box).scaled(self._scale)

    def across_edges(self, box: Box) -> list[Box]:
        """What else must be measured for it, on the far side of a picture that wraps."""
        around = box.reduced(CELL * self._scale).grown(_CELL_REACH)
        inside = around.overlap(self._grid)
        if not self._source.wraps or inside in (around, self._grid):
            return []
        row_runs, _ = wrapped_runs(around.top, around.bottom, self._grid.height)
        column_runs, _ = wrapped_runs(around.left, around.right, self._grid.width)
        parts = (Box(x, y, right, bottom) for y, bottom in row_runs for x, right in column_runs)
        far = (part.scaled(CELL).overlap(self._source.box) for part in parts if part != inside)
        return [part.scaled(self._scale) for part in far]

    def corrections(self, box: Box, window: Box, pixels: np.ndarray) -> Iterator[Correction]:
        """For a box of the result, given the `pixels` of its window.

        Each may be written into `pixels` at once: its neighbours have read them by then.
        """
        cells = box.reduced(CELL * self._scale)
        if window.size == self._result_size and np.abs(self._sums).max() < self._harmless_sum:
            return  # as for most icons, where the look below would take a tenth of the time
        if (remedy := self._remedy(cells)).any():
            start = partial(self._start_strip, window, pixels, cells, remedy)
            for _, corrections in prefetched(cells.strips(_STRIP_CELLS), start):
                yield from corrections

    def _remedy(self, cells: Box) -> np.ndarray:
        """At each corner of the cells: what to add to each channel, and last how gross it is."""
        around = cells.grown(_CELL_REACH)
        (columns, widths), (rows, heights) = (
            _cells_along(np.arange(start, stop), length, self._source.wraps)
            for start, stop, length in zip(around[:2], around[2:], self._source.size, strict=True)
        )
        areas = (heights[:, None] * widths)[..., None]
        measured = self._sums.take(rows, 0).take(columns, 1) * (areas > 0)
        # Also the drift's size, which opposite drifts do not cancel, the area, and its lack.
        planes = measured, largest(measured), areas * self._tolerated, areas == 0
        sums = filtered(np.dstack(planes), _CELL_WEIGHTS)
        remedy = sums[..., :-2] / sums[..., -2:-1]  # in multiples of the tolerated drift
        drift, size = remedy[..., :-1], remedy[..., -1:]
        # A pattern can hide some of its drift: cells cut it unevenly, which shows in the size, and
        # it errs in another way where the picture ends.
        is_at_edge = sums[..., -1:] > 0
        doubt = np.maximum(size - _MILD[0], 0) + is_at_edge * np.float32(_DOUBT_AT_EDGE)
        at_worst = np.abs(drift) + doubt
        drift *= _ramp(at_worst, *_MILD) * self._tolerated
        size[...] = _ramp(largest(at_worst), *_GROSS)
        return remedy

    def _start_strip(
        self, window: Box, pixels: np.ndarray, cells: Box, remedy: np.ndarray, strip: Box
    ) -> Callable[[], list[Correction]]:
        remedy = remedy[strip.top - cells.top : strip.bottom - cells.top + 1]
        corners = np.flatnonzero(remedy.any((0, 2)))
        runs = np.split(corners, np.flatnonzero(np.diff(corners) > _BRIDGED_CELLS) + 1)
        corrections = []
        for run in runs if corners.size else ():
            first, last = max(int(run[0]) - 1, 0), min(int(run[-1]) + 1, cells.width)
            part = strip._replace(left=cells.left + first, right=cells.left + last)
            core = part.scaled(CELL).overlap(self._source.box)
            result = self._corrected(core, remedy[:, first : last + 1], window, pixels)
            corrections.append((core, result))
        return lambda: corrections

    def _corrected(
        self, core: Box, remedy: np.ndarray, window: Box, pixels: np.ndarray
    ) -> np.ndarray:
        around = core.grown(BLUR_REACH)
        inside = around.overlap(self._source.box)
        left, top, right, bottom = (abs(a - b) for a, b in zip(around, inside, strict=True))
        return corrected(
            self._source.read_around(inside.grown(TONE_REACH)),
            pixels[inside.scaled(self._scale).within(window)],
            ((top, bottom), (left, right)),
            _between_corners(remedy)[: core.height, : core.width],
        )


def _cells_along(places: np.ndarray, length: int, wraps: bool) -> tuple[np.ndarray, np.ndarray]:
    """The cell at each place on one axis, and its length: 0 past an edge that does not wrap."""
    cells = places % -(-length // CELL)
    lengths = np.minimum(length - cells * CELL, CELL) * (wraps | (cells == places))
    return cells, lengths.astype(np.float32)


def _ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    return np.minimum(np.maximum((values - start) / (end - start), 0), 1)


def _between_corners(values: np.ndarray) -> np.ndarray:
    """For each source pixel, interpolated from the corners of its cell."""
    place = ((np.arange(CELL, dtype=np.float32) + 0.5) / CELL)[:, None, None]
    for _ in range(2):
        values = values.swapaxes(0, 1)
        between = values[:-1, None] * (1 - place) + values[1:, None] * place
        values = between.reshape(-1, *values.shape[1:])
    return np.ascontiguousarray(values)
