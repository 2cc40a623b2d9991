"""Batches of (small patch, what the network must add to it) from sharp tiles."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from PIL import Image

from neural_enlarge.models.damage import level_of_jpeg_quality
from neural_enlarge.training.data.damage import compress, degrade, reduce
from neural_enlarge.training.data.drawn import draw_picture
from neural_enlarge.training.data.teacher import Teacher
from neural_enlarge.training.data.wear import mar, wear_out
from neural_enlarge.training.recipe import Recipe

TILE_SIDE = 288
_MONOCHROME_SHARE = 0.1  # grey or sepia
_CONTRASTY_SHARE = 0.25
_CONTRASTS = (1.1, 1.7)
_MAGNIFICATIONS = (1.05, 1.4)
_BATCHES_A_ROUND = 96
_ONE_FAULT_SHARE = 0.45
_LEVEL_ERROR = 0.12  # a judged level is off by about this share

Batch = tuple[np.ndarray, np.ndarray]


class _Mix(NamedTuple):
    batch_size: int
    patch_side: int
    patches_a_tile: int  # damaging a tile costs as much as training a small network on a patch
    drawn_share: float
    magnified_share: float  # tiles chosen for their detail are crisper than most photos


_ENLARGING = _Mix(12, 40, 6, 0.03, 0.55)
_RESTORING = _Mix(6, 48, 1, 0.1, 0.15)
_PERCEPTUAL = _RESTORING._replace(batch_size=4, patch_side=44)


def example(small: np.ndarray, sharp: np.ndarray, level: float, margin: int) -> Batch:
    """The network's input, and its target before the shuffle.

    `small` has `margin` more pixels on each side than `sharp` covers, for the first convolution.
    """
    inner = small[margin:-margin, margin:-margin]
    height, width = inner.shape[:2]
    scale = sharp.shape[0] // height
    planes = np.empty((*small.shape[:2], 4), np.float32)
    np.subtract(small, 128, out=planes[..., :3], dtype=np.float32)
    planes[..., :3] /= 256
    planes[..., 3] = level
    cells = sharp.reshape(height, scale, width, scale, 3).transpose(0, 2, 4, 3, 1)
    missing = np.subtract(cells, inner[..., None, None], dtype=np.float32, order="C")
    return planes, missing.reshape(height, width, -1) / 256


def stack(examples: Sequence[Batch]) -> Batch:
    inputs, targets = zip(*examples, strict=True)
    return np.stack(inputs), np.stack(targets)


def whole_tiles(tiles: Sequence[np.ndarray], scale: int, margin: int, quality: int | None) -> Batch:
    """The tiles reduced, and saved as JPEG if a quality is given.

    Every other one is magnified, as in training, or crisp screenshots would decide alone.
    """
    examples, rng, rim = [], np.random.default_rng(0), margin * scale
    # A batch of one would take oneDNN on AVX2 hundreds of times as long.
    for number, tile in enumerate(tiles if len(tiles) > 1 else [*tiles, *tiles]):
        tile = magnified(tile, rng) if number % 2 else tile
        small = reduce(Image.fromarray(tile), scale)
        small = compress(small, quality) if quality else small
        level = level_of_jpeg_quality(quality or 100)
        examples.append(example(np.asarray(small), tile[rim:-rim, rim:-rim], level, margin))
    return stack(examples)


def batches(
    tiles: Sequence[np.ndarray], recipe: Recipe, margin: int, start: int = 0
) -> Iterator[Batch]:
    """An endless stream that depends on the recipe alone, from its batch number `start` on."""
    scale, seed = recipe.scale, recipe.seed
    mix = _PERCEPTUAL if recipe.vgg else _RESTORING if recipe.restoring else _ENLARGING
    teacher = Teacher(recipe.teacher, scale) if recipe.teacher else None
    mix = mix._replace(patches_a_tile=3) if teacher else mix
    rng = np.random.default_rng(seed)
    drawings = [draw_picture(TILE_SIDE, rng) for _ in range(min(len(tiles), 240))]
    first_round, done = divmod(start, _BATCHES_A_ROUND)
    for round_number in count(first_round):
        rng = np.random.default_rng((seed, round_number))
        patches: list[tuple[np.ndarray, np.ndarray, float]] = []
        for _ in range(_BATCHES_A_ROUND * mix.batch_size // mix.patches_a_tile):
            drawn = rng.random() < mix.drawn_share
            pool = drawings if drawn else tiles
            sharp = pool[int(rng.integers(len(pool)))]
            if rng.random() < mix.magnified_share:
                sharp = magnified(sharp, rng)
            if recipe.restoring:  # only what one patch needs, with room to shift JPEG's blocks
                sharp = varied(sharp, scale, rng, mix.patch_side + 2 * margin + 8)
                damage = mar if rng.random() < _ONE_FAULT_SHARE else wear_out
                worn, wear = damage(Image.fromarray(sharp), scale, rng)
                small = np.asarray(worn)
                level = min(1.0, wear.damage_level * rng.lognormal(0, _LEVEL_ERROR))
                sharp = teacher.target(small, sharp, level) if teacher else sharp
            else:
                sharp = varied(sharp, scale, rng, TILE_SIDE // scale - 1)
                small, level = degrade(sharp, scale, drawn, recipe.clean_share, rng)
            for _ in range(mix.patches_a_tile):
                patches.append((*_cut(small, sharp, mix.patch_side, margin, rng), level))
        for chosen in rng.permutation(len(patches)).reshape(-1, mix.batch_size)[done:]:
            rows = (patches[index] for index in chosen)
            yield stack([example(small, sharp, level, margin) for small, sharp, level in rows])
        done = 0


def magnified(tile: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    side = int(TILE_SIDE / rng.uniform(*_MAGNIFICATIONS))
    top, left = rng.integers(TILE_SIDE - side, size=2)
    part = Image.fromarray(tile[top : top + side, left : left + side])
    return np.asarray(part.resize((TILE_SIDE, TILE_SIDE), Image.Resampling.LANCZOS))


def varied(tile: np.ndarray, scale: int, rng: np.random.Generator, side: int) -> np.ndarray:
    """A random square of `side` small pixels, sometimes monochrome or higher in contrast."""
    top, left = rng.integers(TILE_SIDE - side * scale, size=2)
    tile = tile[top : top + side * scale, left : left + side * scale]
    if rng.random() < _CONTRASTY_SHARE:
        middle = tile[::8, ::8].mean()
        curve = middle + (np.arange(256) - middle) * rng.uniform(*_CONTRASTS)
        tile = curve.round().clip(0, 255).astype(np.uint8).take(tile)
    if rng.random() >= _MONOCHROME_SHARE:
        return tile
    tone = rng.uniform((0.75, 0.9, 1.0), (1.0, 1.05, 1.35)) if rng.random() < 0.5 else np.ones(3)
    return (255 * np.linspace(0, 1, 256)[:, None] ** tone).round().astype(np.uint8)[tile[..., 1]]


def _cut(
    small: np.ndarray, sharp: np.ndarray, side: int, margin: int, rng: np.random.Generator
) -> Batch:
    """The same random patch of both, randomly flipped."""
    scale = len(sharp) // len(small)
    top, left = rng.integers(margin, len(small) - side - margin + 1, size=2)
    small = small[top - margin : top + side + margin, left - margin : left + side + margin]
    sharp = sharp[top * scale :, left * scale :][: side * scale, : side * scale]
    down, across, turn = rng.choice((1, -1), 3)
    axes = (0, 1, 2) if turn == 1 else (1, 0, 2)
    return small[::down, ::across].transpose(axes), sharp[::down, ::across].transpose(axes)
