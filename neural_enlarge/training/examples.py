"""Batches of (small patch, what the network must add to it) from sharp tiles."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
from PIL import Image

from neural_enlarge.models.damage import level_of_jpeg_quality
from neural_enlarge.training.damage import compress, degrade, reduce
from neural_enlarge.training.drawn import draw_picture
from neural_enlarge.training.recipe import Recipe

TILE_SIDE = 288
PATCH_SIDE = 40
BATCH_SIZE = 12
_DRAWN_SHARE = 0.03
# Tiles chosen for their detail are crisper than most photos. Magnifying some evens that out.
_MAGNIFIED_SHARE = 0.55
_MAGNIFICATIONS = (1.05, 1.4)
_GREY_SHARE = 0.05
_CONTRASTY_SHARE = 0.25
_CONTRASTS = (1.1, 1.7)
_BATCHES_A_ROUND = 96
_PATCHES_A_TILE = 6  # damaging a tile costs as much as training on a patch

Batch = tuple[np.ndarray, np.ndarray]


def example(small: np.ndarray, sharp: np.ndarray, level: float) -> Batch:
    """The network's input, and its target before the shuffle.

    `small` has one more pixel on each side than `sharp` covers, for the first convolution.
    """
    height, width = small.shape[0] - 2, small.shape[1] - 2
    scale = sharp.shape[0] // height
    planes = np.empty((height + 2, width + 2, 4), np.float32)
    np.subtract(small, 128, out=planes[..., :3], dtype=np.float32)
    planes[..., :3] /= 256
    planes[..., 3] = level
    cells = sharp.reshape(height, scale, width, scale, 3).transpose(0, 2, 4, 3, 1)
    missing = np.subtract(cells, small[1:-1, 1:-1, :, None, None], dtype=np.float32, order="C")
    return planes, missing.reshape(height, width, -1) / 256


def stack(examples: Sequence[Batch]) -> Batch:
    inputs, targets = zip(*examples, strict=True)
    return np.stack(inputs), np.stack(targets)


def fixed_batches(tiles: Sequence[np.ndarray], scale: int) -> list[Batch]:
    """Whole tiles for choosing a checkpoint: once clean, once from a JPEG.

    Every other one is magnified, as in training, or crisp screenshots would decide alone.
    """
    clean, compressed, rng = [], [], np.random.default_rng(0)
    # A batch of one would take oneDNN on AVX2 hundreds of times as long.
    for number, tile in enumerate(tiles if len(tiles) > 1 else [*tiles, *tiles]):
        tile = _magnified(tile, rng) if number % 2 else tile
        small = reduce(Image.fromarray(tile), scale)
        sharp = tile[scale:-scale, scale:-scale]
        clean.append(example(np.asarray(small), sharp, 0))
        jpeg = np.asarray(compress(small, 75))
        compressed.append(example(jpeg, sharp, level_of_jpeg_quality(75)))
    return [stack(clean), stack(compressed)]


def batches(tiles: Sequence[np.ndarray], recipe: Recipe, start: int) -> Iterator[Batch]:
    """An endless stream that depends on the recipe alone, from its batch number `start` on."""
    scale, seed = recipe.scale, recipe.seed
    rng = np.random.default_rng(seed)
    drawings = [draw_picture(TILE_SIDE, rng) for _ in range(min(len(tiles), 240))]
    first_round, done = divmod(start, _BATCHES_A_ROUND)
    for round_number in count(first_round):
        rng = np.random.default_rng((seed, round_number))
        patches: list[tuple[np.ndarray, np.ndarray, float]] = []
        for _ in range(_BATCHES_A_ROUND * BATCH_SIZE // _PATCHES_A_TILE):
            drawn = rng.random() < _DRAWN_SHARE
            pool = drawings if drawn else tiles
            sharp = pool[int(rng.integers(len(pool)))]
            if rng.random() < _MAGNIFIED_SHARE:
                sharp = _magnified(sharp, rng)
            sharp = _varied(sharp, scale, rng)
            small, level = degrade(sharp, scale, drawn, recipe.clean_share, rng)
            patches += [(*_cut(small, sharp, scale, rng), level) for _ in range(_PATCHES_A_TILE)]
        for chosen in rng.permutation(len(patches)).reshape(-1, BATCH_SIZE)[done:]:
            yield stack([example(*patches[index]) for index in chosen])
        done = 0


def _magnified(tile: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    side = int(TILE_SIDE / rng.uniform(*_MAGNIFICATIONS))
    top, left = rng.integers(TILE_SIDE - side, size=2)
    part = Image.fromarray(tile[top : top + side, left : left + side])
    return np.asarray(part.resize((TILE_SIDE, TILE_SIDE), Image.Resampling.LANCZOS))


def _varied(tile: np.ndarray, scale: int, rng: np.random.Generator) -> np.ndarray:
    """The tile shifted by a part of a small pixel, and sometimes grey or higher in contrast."""
    top, left = rng.integers(scale, size=2)
    height, width = (side - side % scale - scale for side in tile.shape[:2])
    tile = tile[top : top + height, left : left + width]
    if rng.random() < _CONTRASTY_SHARE:
        middle = tile[::8, ::8].mean()
        curve = middle + (np.arange(256) - middle) * rng.uniform(*_CONTRASTS)
        tile = curve.round().clip(0, 255).astype(np.uint8).take(tile)
    return tile[..., [1, 1, 1]] if rng.random() < _GREY_SHARE else tile


def _cut(small: np.ndarray, sharp: np.ndarray, scale: int, rng: np.random.Generator) -> Batch:
    """The same random patch of both, randomly flipped."""
    top, left = (int(rng.integers(1, side - PATCH_SIDE)) for side in small.shape[:2])
    small = small[top - 1 : top + PATCH_SIDE + 1, left - 1 : left + PATCH_SIDE + 1]
    sharp = sharp[top * scale :, left * scale :][: PATCH_SIDE * scale, : PATCH_SIDE * scale]
    down, across, turn = rng.choice((1, -1), 3)
    axes = (0, 1, 2) if turn == 1 else (1, 0, 2)
    return small[::down, ::across].transpose(axes), sharp[::down, ::across].transpose(axes)
