"""The order of the batches, made ahead in threads and sized for the device."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count

import numpy as np

from neural_enlarge.engines.processor import usable_cores
from neural_enlarge.training.backend import on_gpu, ops
from neural_enlarge.training.data.examples import TILE_SIDE, Batch, BatchShape, Examples
from neural_enlarge.training.recipe import Recipe

_BATCHES_A_ROUND = 32
_MOST_THREADS = 5  # more would only wait for Python's lock


def batch_shape(recipe: Recipe) -> BatchShape:
    if on_gpu():
        return BatchShape(16 if recipe.vgg else 24, min(88, TILE_SIDE // recipe.scale - 8))
    if recipe.restoring:
        return BatchShape(4, 44) if recipe.vgg else BatchShape(6, 48)
    return BatchShape(12, 40)


def as_it_is(batch: Batch) -> Batch:
    return batch


def batches(
    tiles: Sequence[np.ndarray],
    recipe: Recipe,
    margin: int,
    start: int = 0,
    prepare: Callable[[Batch], Batch] = as_it_is,
) -> Generator[Batch]:
    """An endless stream that depends on the recipe and the kind of device, from step `start` on.

    Where making a batch takes about as long as learning from it, each round of batches comes
    several times, turned another way.
    """
    examples = Examples(tiles, recipe, batch_shape(recipe), margin)
    repeats = (4 if recipe.vgg else 8) if on_gpu() else _repeats_on_processor(recipe)
    pool = ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS) if on_gpu() else 1)

    def on_device(number: int) -> Batch:
        return prepare(Batch(*map(ops.convert_to_tensor, examples.batch(number))))

    def begin(round_number: int) -> list[Future[Batch]]:
        first = round_number * _BATCHES_A_ROUND
        return [pool.submit(on_device, first + place) for place in range(_BATCHES_A_ROUND)]

    first_round, done = divmod(start, _BATCHES_A_ROUND * repeats)
    try:
        following = begin(first_round)
        for round_number in count(first_round + 1):
            current, following = following, begin(round_number)
            for step in range(done, _BATCHES_A_ROUND * repeats):
                repeat, place = divmod(step, _BATCHES_A_ROUND)
                yield current[place].result()._replace(turn=np.int32((place + 3 * repeat) % 8))
            done = 0
    finally:
        pool.shutdown(cancel_futures=True)


def _repeats_on_processor(recipe: Recipe) -> int:
    if recipe.teacher:
        return 8
    return 1 if recipe.restoring else 4
