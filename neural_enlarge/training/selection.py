"""The choice of checkpoint: which tiles are held out, and a model's score on them."""

import math
from collections.abc import Callable, Sequence
from itertools import islice
from statistics import fmean

import numpy as np

from neural_enlarge.training.data import examples
from neural_enlarge.training.objectives import Lesson, in_ycbcr
from neural_enlarge.training.recipe import Recipe

_HOLD_OUT_ONE_IN = 40
_MOST_HELD_OUT = 28
_MOST_WORN_BATCHES = 10


def split(tiles: Sequence[np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The tiles to learn from, and those held out."""
    held_out = range(0, len(tiles), _HOLD_OUT_ONE_IN)[:_MOST_HELD_OUT]
    rest = [tile for index, tile in enumerate(tiles) if index not in held_out]
    return rest, [tiles[index] for index in held_out]


def held_out_score(
    model: Lesson, tiles: Sequence[np.ndarray], recipe: Recipe
) -> Callable[[], float]:
    """A function that scores the model as it then is, in dB.

    PSNR would choose the softest restoring model, so that kind is scored by its own objective.
    """
    scale, margin = recipe.scale, model.network.margin
    if recipe.restoring:
        stream = examples.batches(tiles, recipe, margin)
        worn = list(islice(stream, min(len(tiles), _MOST_WORN_BATCHES)))
        return lambda: -20 * math.log10(fmean(model.test_on_batch(*batch) for batch in worn) / 255)
    clean, jpeg = (examples.whole_tiles(tiles, scale, margin, quality) for quality in (None, 75))
    share = recipe.clean_share
    return lambda: share * _luma_psnr(model, *clean) + (1 - share) * _luma_psnr(model, *jpeg)


def _luma_psnr(model: Lesson, planes: np.ndarray, target: np.ndarray) -> float:
    """The mean over a batch. Studio luma spans 219 of the 255 levels."""
    scale = model.network.scale
    error = in_ycbcr(model.predict_on_batch(planes) - target, scale, 0)[..., : scale**2]
    squares = np.mean((error * 219 / 255) ** 2, axis=(1, 2, 3))
    return float(np.mean(-10 * np.log10(squares + 1e-6)))
