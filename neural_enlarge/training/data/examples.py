"""Batches of small patches, each with the sharp patch that it should become."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from neural_enlarge.models.damage import level_of_jpeg_quality
from neural_enlarge.training.data.damage import compress, degrade, reduce
from neural_enlarge.training.data.drawn import draw_gradient, draw_picture
from neural_enlarge.training.data.wear import mar, wear_out
from neural_enlarge.training.recipe import Recipe

TILE_SIDE = 288
_MOST_DRAWINGS = 400
_MONOCHROME_SHARE = 0.1  # grey or sepia
_CONTRASTY_SHARE = 0.25
_CONTRASTS = (1.1, 1.7)
_MAGNIFICATIONS = (1.05, 1.4)
_GRADIENT_SHARE = 0.03
_BORDER_SHARE = 0.1
_ONE_FAULT_SHARE = 0.4
_LEVEL_ERROR = 0.12  # a judged level is off by about this share
# For an enlarging model and a restoring one. Tiles chosen for detail are crisper than most photos.
_DRAWN_SHARES, _MAGNIFIED_SHARES = (0.03, 0.1), (0.55, 0.15)

Example = tuple[np.ndarray, np.ndarray, float]


class Batch(NamedTuple):
    """In bytes, which cross to a GPU four times as fast as floats."""

    small: Any  # has a margin more on each side than `sharp` covers, for the first convolution
    sharp: Any
    levels: Any
    turn: Any = np.int32(0)  # which of a square's eight symmetries to see it in
    correction: Any = np.float32(0)  # what a teacher would add to `sharp`, in levels


class BatchShape(NamedTuple):
    size: int
    side: int  # of a small patch, without its margin


class Examples:
    """A batch depends on the recipe and its number alone, so any thread can make any."""

    def __init__(
        self, tiles: Sequence[np.ndarray], recipe: Recipe, shape: BatchShape, margin: int
    ) -> None:
        self._tiles, self._recipe, self._shape, self._margin = tiles, recipe, shape, margin
        rng = np.random.default_rng(recipe.seed)
        count = min(len(tiles), _MOST_DRAWINGS)
        self._drawings = [draw_picture(TILE_SIDE, rng) for _ in range(count)]

    def batch(self, number: int) -> Batch:
        rng = np.random.default_rng((self._recipe.seed, number))
        return _stack([self._example(rng) for _ in range(self._shape.size)])

    def _example(self, rng: np.random.Generator) -> Example:
        recipe, margin, scale = self._recipe, self._margin, self._recipe.scale
        side = self._shape.side + 2 * margin
        room = min(side + 7, TILE_SIDE // scale - 1)  # to shift JPEG's blocks and the pixel grid
        drawn = rng.random() < _DRAWN_SHARES[recipe.restoring]
        pool = self._drawings if drawn else self._tiles
        sharp = pool[int(rng.integers(len(pool)))]
        if rng.random() < _MAGNIFIED_SHARES[recipe.restoring]:
            sharp = magnified(sharp, rng, room * scale)
        sharp = varied(sharp, rng, room * scale)
        if recipe.restoring and rng.random() < _GRADIENT_SHARE:  # it must stay even at any level
            gradient = draw_gradient(room * scale, rng)
            small, sharp = np.asarray(gradient.reduce(scale)), np.asarray(gradient)
            level = rng.random()
        elif recipe.restoring:
            damage = mar if rng.random() < _ONE_FAULT_SHARE else wear_out
            worn, wear = damage(Image.fromarray(sharp), scale, rng)
            small = np.asarray(worn)
            level = min(1.0, wear.damage_level * rng.lognormal(0, _LEVEL_ERROR))
        else:
            small, level = degrade(sharp, scale, drawn, recipe.clean_share, rng)
        top, left = rng.integers(room - side + 1, size=2)
        inner = self._shape.side * scale
        sharp = sharp[(top + margin) * scale :, (left + margin) * scale :][:inner, :inner]
        small = small[top : top + side, left : left + side]
        if rng.random() < _BORDER_SHARE:
            rows = int(rng.integers(6, 14))
            small, sharp = _extended(small, rows + margin), _extended(sharp, rows * scale)
        return small, sharp, level


def whole_tiles(tiles: Sequence[np.ndarray], scale: int, margin: int, quality: int | None) -> Batch:
    """The tiles reduced, and saved as JPEG if a quality is given.

    Every other one is magnified, as in training, or crisp screenshots would decide alone.
    """
    examples, rng, rim = [], np.random.default_rng(0), margin * scale
    # A batch of one would take oneDNN on AVX2 hundreds of times as long.
    for number, tile in enumerate(tiles if len(tiles) > 1 else [*tiles, *tiles]):
        tile = magnified(tile, rng, TILE_SIDE) if number % 2 else tile
        small = reduce(Image.fromarray(tile), scale)
        small = compress(small, quality) if quality else small
        level = level_of_jpeg_quality(quality or 100)
        examples.append((np.asarray(small), tile[rim:-rim, rim:-rim], level))
    return _stack(examples)


def magnified(tile: np.ndarray, rng: np.random.Generator, side: int) -> np.ndarray:
    """A random square, made a little larger to be `side` pixels."""
    part = _square(tile, rng, int(side / rng.uniform(*_MAGNIFICATIONS)))
    return np.asarray(Image.fromarray(part).resize((side, side), Image.Resampling.LANCZOS))


def varied(tile: np.ndarray, rng: np.random.Generator, side: int) -> np.ndarray:
    """A random square of `side` pixels, sometimes monochrome or higher in contrast."""
    tile = _square(tile, rng, side)
    if rng.random() < _CONTRASTY_SHARE:
        middle = tile[::8, ::8].mean()
        curve = middle + (np.arange(256) - middle) * rng.uniform(*_CONTRASTS)
        tile = curve.round().clip(0, 255).astype(np.uint8).take(tile)
    if rng.random() >= _MONOCHROME_SHARE:
        return tile
    tone = rng.uniform((0.75, 0.9, 1.0), (1.0, 1.05, 1.35)) if rng.random() < 0.5 else np.ones(3)
    return (255 * np.linspace(0, 1, 256)[:, None] ** tone).round().astype(np.uint8)[tile[..., 1]]


def _square(tile: np.ndarray, rng: np.random.Generator, side: int) -> np.ndarray:
    top, left = rng.integers(len(tile) - side + 1, size=2)
    return tile[top : top + side, left : left + side]


def _extended(patch: np.ndarray, rows: int) -> np.ndarray:
    """With its top rows as past a picture's edge, where repeated noise would pass for lines."""
    return np.pad(patch[rows:], ((rows, 0), (0, 0), (0, 0)), "edge")


def _stack(examples: Sequence[Example]) -> Batch:
    small, sharp, levels = zip(*examples, strict=True)
    return Batch(np.stack(small), np.stack(sharp), np.array(levels, np.float32))
