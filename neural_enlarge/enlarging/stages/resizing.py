"""Lanczos resizing, to meet a size exactly, and blending towards it."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image

from neural_enlarge.enlarging.scheduler import start_in_pool
from neural_enlarge.enlarging.sizing import Size
from neural_enlarge.enlarging.surfaces import Box, Surface, Tiled
from neural_enlarge.prefetch import Pending

_TILE = (1024, 256)  # wide and low, so that the surface before keeps few rows
_LANCZOS_REACH = 3


class Resized(Tiled):
    def __init__(
        self, source: Surface, size: Size, on_tile: Callable[[float], None] = lambda pixels: None
    ) -> None:
        """`on_tile` is called before each tile, with the source pixels that it stands for."""
        self._on_tile = on_tile
        self._across, self._down = (old / new for old, new in zip(source.size, size, strict=True))
        shrinking = math.ceil(max(self._across, self._down))
        super().__init__(source, size, (_TILE[0], max(_TILE[1] // shrinking, 16)))
        self._margin = _LANCZOS_REACH * shrinking + 1

    def start(self, tile: Box) -> Pending:
        left, right = tile.left * self._across, tile.right * self._across
        top, bottom = tile.top * self._down, tile.bottom * self._down
        self._on_tile((right - left) * (bottom - top))
        window = Box(int(left), int(top), int(right), int(bottom)).grown(self._margin)
        if not self.wraps:
            window = window.overlap(self.source.box)
        pixels = self.source.read_around(window)
        area = (
            left - window.left,
            top - window.top,
            min(right - window.left, window.width),
            min(bottom - window.top, window.height),
        )
        resize = partial(_resized, pixels, area, (tile.width, tile.height))
        return start_in_pool("resized", 2, resize)


def _resized(pixels: np.ndarray, area: tuple[float, float, float, float], size: Size) -> np.ndarray:
    def resized(array: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(array).resize(size, Image.Resampling.LANCZOS, area))

    channels = pixels.shape[2]
    if pixels.dtype == np.uint8:
        return np.atleast_3d(resized(pixels if channels == 3 else pixels[..., 0]))
    planes = [resized(pixels[..., index].astype(np.float32)) for index in range(channels)]
    return (np.dstack(planes) + 0.5).clip(0, 65535).astype(np.uint16)


class Blended(Tiled):
    """`strength` parts of one surface, and the rest of another."""

    def __init__(self, sharp: Surface, plain: Surface, strength: float) -> None:
        super().__init__(sharp, sharp.size, _TILE)
        self._plain = plain
        self._strength = np.float32(strength)

    def start(self, tile: Box) -> Pending:
        return partial(self._compute, tile)

    def _compute(self, tile: Box) -> np.ndarray:
        mixed = self.source.read(tile) * self._strength
        mixed += self._plain.read(tile) * (1 - self._strength)
        return (mixed + 0.5).astype(self.dtype)
