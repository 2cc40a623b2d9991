"""Pixels that are computed when a part of them is asked for.

A picture is enlarged by a chain of surfaces. Each computes on a grid fixed by the picture alone,
so a region has the very pixels of the whole, and no step but the last holds a whole picture.
"""

from abc import ABC, abstractmethod

import numpy as np

from neural_enlarge.enlarging.box import Box
from neural_enlarge.measures import Size
from neural_enlarge.prefetch import Pending, prefetched


class Surface(ABC):
    def __init__(self, size: Size, channels: int, dtype: np.dtype, wraps: bool) -> None:
        self.size = size
        self.box = Box(0, 0, *size)
        self.channels = channels
        self.dtype = dtype
        self.wraps = wraps  # whether the picture repeats beyond its edges

    @abstractmethod
    def read(self, box: Box) -> np.ndarray:
        """The pixels of a box that lies within the surface. The caller must not change them."""

    def paste(self, box: Box, into: np.ndarray) -> None:
        into[...] = self.read(box)

    def empty(self, box: Box) -> np.ndarray:
        return np.empty((box.height, box.width, self.channels), self.dtype)

    def read_around(self, box: Box) -> np.ndarray:
        """The pixels of a box that may pass the edges, where the picture is extended or wraps."""
        inside = box.overlap(self.box)
        if inside == box:
            return self.read(box)
        if self.wraps:
            return self._read_wrapped(box)
        pixels = self.empty(box)
        rows, columns = inside.within(box)
        pixels[rows, columns] = self.read(inside)
        pixels[rows, : columns.start] = pixels[rows, columns.start, None]
        pixels[rows, columns.stop :] = pixels[rows, columns.stop - 1, None]
        pixels[: rows.start] = pixels[rows.start]
        pixels[rows.stop :] = pixels[rows.stop - 1]
        return pixels

    def _read_wrapped(self, box: Box) -> np.ndarray:
        row_runs, rows = wrapped_runs(box.top, box.bottom, self.box.height)
        column_runs, columns = wrapped_runs(box.left, box.right, self.box.width)
        bands = [
            np.hstack([self.read(Box(left, top, right, bottom)) for left, right in column_runs])
            for top, bottom in row_runs
        ]
        return np.vstack(bands).take(rows, 0).take(columns, 1)


def wrapped_runs(start: int, stop: int, length: int) -> tuple[list[tuple[int, int]], np.ndarray]:
    """The runs of 0..length that a wrapping span needs, and its indices into them when joined."""
    needed, indices = np.unique(np.arange(start, stop) % length, return_inverse=True)
    runs = np.split(needed, np.flatnonzero(np.diff(needed) > 1) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs], indices


class Pixels(Surface):
    """An array that is already there."""

    def __init__(self, array: np.ndarray, wraps: bool) -> None:
        super().__init__((array.shape[1], array.shape[0]), array.shape[2], array.dtype, wraps)
        self._array = array

    def read(self, box: Box) -> np.ndarray:
        return self._array[box.within(self.box)]


class Tiled(Surface):
    """A surface made from another, tile by tile."""

    tiles_ahead = 2  # how many are started before the first is waited for

    def __init__(self, source: Surface, size: Size, tile: Size) -> None:
        super().__init__(size, source.channels, source.dtype, source.wraps)
        self.source = source
        self._tile = tile
        self._recent: dict[Box, np.ndarray] = {}
        self._most_recent = 0

    @abstractmethod
    def start(self, tile: Box) -> Pending: ...

    def enough_for(self, part: Box, tile: Box) -> Box:
        """What must be computed to get a part of a tile just as it is in the whole tile."""
        return tile

    def paste(self, box: Box, into: np.ndarray) -> None:
        needed = (self.enough_for(tile.overlap(box), tile) for tile in self._tiles_of(box))
        for tile, pixels in prefetched(needed, self.start, self.tiles_ahead):
            part = tile.overlap(box)
            into[part.within(box)] = pixels[part.within(tile)]

    def read(self, box: Box) -> np.ndarray:
        """Keeps recent tiles, because the next surface asks for boxes that overlap."""
        pixels = self.empty(box)
        rows = box.height // self._tile[1] + 2  # of ours, that a row of such boxes can touch
        self._most_recent = max(self._most_recent, rows * (self.size[0] // self._tile[0] + 3))
        for tile, known in prefetched(self._tiles_of(box), self._recall_or_start, self.tiles_ahead):
            self._recent[tile] = known
            if len(self._recent) > self._most_recent:
                del self._recent[next(iter(self._recent))]
            part = tile.overlap(box)
            pixels[part.within(box)] = known[part.within(tile)]
        return pixels

    def start_whole(self) -> Pending:
        """All tiles at once, for a surface of a few."""
        started = [(tile, self.start(tile)) for tile in self._tiles_of(self.box)]

        def joined() -> np.ndarray:
            pixels = self.empty(self.box)
            for tile, result in started:
                pixels[tile.within(self.box)] = result()
            return pixels

        return joined

    def _recall_or_start(self, tile: Box) -> Pending:
        known = self._recent.pop(tile, None)
        return self.start(tile) if known is None else lambda: known

    def _tiles_of(self, box: Box) -> list[Box]:
        width, height = self._tile
        return [
            Box(left, top, left + width, top + height).overlap(self.box)
            for top in range(box.top - box.top % height, box.bottom, height)
            for left in range(box.left - box.left % width, box.right, width)
        ]
