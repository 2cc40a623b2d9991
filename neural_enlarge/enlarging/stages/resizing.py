"""Resizing without a network, by Lanczos or by repeating pixels, and blending towards Lanczos."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image

from neural_enlarge.enlarging.box import Box
from neural_enlarge.enlarging.scheduler import TileGroup
from neural_enlarge.enlarging.surfaces import Surface, Tiled
from neural_enlarge.measures import Size
from neural_enlarge.pictures.picture import has_alpha
from neural_enlarge.prefetch import Pending

OnTile = Callable[[float], None]  # called before each tile, with the source pixels it stands for
Area = tuple[float, float, float, float]

_TILE = (1024, 256)  # wide and low, so that the surface before keeps few rows
_LANCZOS_REACH = 3


class Resized(Tiled):
    """If the source includes its alpha, each pixel counts as much as it shows."""

    def __init__(
        self,
        source: Surface,
        size: Size,
        tiles: TileGroup,
        on_tile: OnTile = lambda pixels: None,
    ) -> None:
        self._tiles, self._on_tile = tiles, on_tile
        self._across, self._down = (old / new for old, new in zip(source.size, size, strict=True))
        shrinking = math.ceil(max(self._across, self._down))
        super().__init__(source, size, (_TILE[0], max(_TILE[1] // shrinking, 64)))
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
        return self._tiles.start("resizing", 2, partial(_resized, pixels, area, tile.size))


def _resized(pixels: np.ndarray, area: Area, size: Size) -> np.ndarray:
    def resized(array: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(array).resize(size, Image.Resampling.LANCZOS, area))

    channels = pixels.shape[2]
    is_opaque = not has_alpha(pixels) or pixels[..., -1].min() == 255
    if pixels.dtype == np.uint8 and is_opaque:
        return np.atleast_3d(resized(pixels if channels > 1 else pixels[..., 0]))
    planes = [pixels[..., index].astype(np.float32) for index in range(channels)]
    if has_alpha(pixels):  # Pillow's own premultiplying clips the alpha, which leaves a bright rim
        alpha = resized(planes[-1])
        divisor = np.where(alpha > 0.1, alpha, np.inf)
        planes = [*(resized(plane * planes[-1]) / divisor for plane in planes[:-1]), alpha]
    else:
        planes = [resized(plane) for plane in planes]
    return (np.dstack(planes) + 0.5).clip(0, np.iinfo(pixels.dtype).max).astype(pixels.dtype)


class Repeated(Tiled):
    """Each pixel is the source's nearest, so no value is new."""

    def __init__(self, source: Surface, size: Size, on_tile: OnTile) -> None:
        super().__init__(source, size, _TILE)
        self._on_tile = on_tile

    def start(self, tile: Box) -> Pending:
        columns, rows = (
            (2 * np.arange(start, stop, dtype=np.int64) + 1) * old // (2 * new)
            for start, stop, old, new in zip(
                tile[:2], tile[2:], self.source.size, self.size, strict=True
            )
        )
        window = Box(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)
        self._on_tile(math.prod(window.size))
        pixels = self.source.read(window)
        return lambda: pixels.take(columns - window.left, 1).take(rows - window.top, 0)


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
