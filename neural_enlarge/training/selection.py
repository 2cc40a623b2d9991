"""The choice of checkpoint: which tiles are held out, and a model's score on them."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from neural_enlarge.training.data.examples import Batch, Examples, whole_tiles
from neural_enlarge.training.data.feed import as_it_is, batch_shape
from neural_enlarge.training.lesson import Lesson
from neural_enlarge.training.objectives import LumaPsnr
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
    model: Lesson,
    tiles: Sequence[np.ndarray],
    recipe: Recipe,
    prepare: Callable[[Batch], Batch] = as_it_is,
) -> Callable[[], float]:
    """A function that scores the model as it then is, in dB.

    PSNR would choose the softest restoring model, so that kind is scored by its own objective.
    """
    scale, margin = recipe.scale, model.network.margin
    if recipe.restoring:
        examples = Examples(tiles, recipe, batch_shape(recipe), margin)
        count = min(len(tiles), _MOST_WORN_BATCHES)
        worn = [prepare(examples.batch(number)) for number in range(count)]
        return lambda: -20 * math.log10(fmean(map(model.test_on_batch, worn)) / 255)
    exam = Lesson(model.network, LumaPsnr(scale))
    exam.compile(None)
    batches = [whole_tiles(tiles, scale, margin, quality) for quality in (None, 75)]
    shares = recipe.clean_share, 1 - recipe.clean_share
    return lambda: fmean([exam.test_on_batch(batch) for batch in batches], shares)
