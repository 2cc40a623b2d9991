"""Resizing without a network, by Lanczos or by repeating pixels, and blending towards Lanczos."""

import math
from collections.abc import Callable
from functools import partial
from itertools import groupby, pairwise

import numpy as np
from PIL import Image

from neural_enlarge.engines.processor import usable_cores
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
_MOST_THREADS = 8
_MODES = {1: "L", 2: "La", 3: "RGB", 4: "RGBX"}  # those that Pillow does not premultiply
_BAND = 16  # result columns, which are all clear, all opaque or neither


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
        # The more it shrinks, the more memory each tile takes.
        self.tiles_ahead = min(max(usable_cores() // shrinking, 2), _MOST_THREADS)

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
        resize = partial(_resized_cut_out, margin=self._margin) if has_alpha(pixels) else _resized
        return self._tiles.start(
            "resizing", self.tiles_ahead, partial(resize, pixels, area, tile.size)
        )


def _resized_cut_out(pixels: np.ndarray, area: Area, size: Size, margin: int) -> np.ndarray:
    """Weighing by alpha takes three times as long, so it is done only where the alpha varies."""
    left, top, right, bottom = area
    edges = np.linspace(left, right, size[0] + 1).tolist()
    least, most = pixels.min(0)[:, -1].tolist(), pixels.max(0)[:, -1].tolist()
    white = np.iinfo(pixels.dtype).max

    def source_of(start: int, stop: int) -> slice:
        return slice(max(int(edges[start]) - margin, 0), int(edges[stop]) + margin)

    def method(band: tuple[int, int]) -> Callable[..., np.ndarray] | None:
        if not any(most[columns := source_of(*band)]):
            return None
        return _resized if min(least[columns]) == white else _resized_by_alpha

    result = np.zeros((size[1], size[0], pixels.shape[2]), pixels.dtype)
    for resize, run in groupby(pairwise([*range(0, size[0], _BAND), size[0]]), method):
        bands = list(run)
        start, stop = bands[0][0], bands[-1][1]
        if resize:
            columns = source_of(start, stop)
            part = edges[start] - columns.start, top, edges[stop] - columns.start, bottom
            result[:, start:stop] = resize(pixels[:, columns], part, (stop - start, size[1]))
    return result


def _resized(pixels: np.ndarray, area: Area, size: Size) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return np.atleast_3d(_lanczos(pixels, area, size))
    planes = [_lanczos(plane, area, size) for plane in _planes(pixels)]
    return _rounded(planes, pixels.dtype)


def _resized_by_alpha(pixels: np.ndarray, area: Area, size: Size) -> np.ndarray:
    """Pillow's own premultiplying clips the alpha, which leaves a bright rim."""
    *colours, weights = _planes(pixels)
    alpha = _lanczos(weights, area, size)
    divisor = np.where(alpha > 0.1, alpha, np.inf)
    planes = [_lanczos(plane * weights, area, size) / divisor for plane in colours]
    return _rounded([*planes, alpha], pixels.dtype)


def _lanczos(array: np.ndarray, area: Area, size: Size) -> np.ndarray:
    """Of a plane of floats, or of 8-bit pixels. An alpha is resized like any other channel."""
    mode = "F" if array.ndim == 2 else _MODES[array.shape[2]]
    array = np.ascontiguousarray(array)
    image = Image.frombuffer(mode, array.shape[1::-1], array, "raw", mode, 0, 1)
    return np.asarray(image.resize(size, Image.Resampling.LANCZOS, area))


def _planes(pixels: np.ndarray) -> np.ndarray:
    return pixels.transpose(2, 0, 1).astype(np.float32, order="C")


def _rounded(planes: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
    return np.dstack([(plane + 0.5).clip(0, np.iinfo(dtype).max).astype(dtype) for plane in planes])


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
