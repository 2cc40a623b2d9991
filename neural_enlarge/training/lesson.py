"""A network with its objective, for Keras to train: a batch in, the loss out."""

from collections.abc import Callable
from typing import Any, NamedTuple

from neural_enlarge.training.backend import keras, ops
from neural_enlarge.training.convnet import ConvNet
from neural_enlarge.training.data.examples import Batch

_TO_PICTURE, _TO_CELLS = (0, 1, 5, 2, 4, 3), (0, 1, 3, 5, 4, 2)


class Outcome(NamedTuple):
    """A batch and the network's results for it. Pixels are in 256ths, less a half."""

    small: Any  # with its margin
    levels: Any
    truth: Any  # before the shuffle, like `result`
    result: Any
    correction: Any  # a teacher's, to the truth


class Lesson(keras.Model):
    def __init__(self, network: ConvNet, objective: Any) -> None:
        """`objective` gives the loss for an `Outcome`."""
        super().__init__()
        self.network, self._objective = network, objective
        self.built = True

    def call(self, batch: Batch) -> Any:
        return self._objective(outcome_of(self.network, batch))

    def compute_loss(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        return y_pred


def outcome_of(network: ConvNet, batch: Batch) -> Outcome:
    small, sharp, levels, turn, correction = batch
    small, sharp = (ops.cast(_turned(each, turn), "float32") / 256 - 0.5 for each in (small, sharp))
    if ops.ndim(correction):
        correction = unshuffled(_turned(correction, turn), network.scale) / 256
    level_plane = ops.zeros_like(small[..., :1]) + levels[:, None, None, None]
    added = network(ops.concatenate([small, level_plane], 3))
    inside = slice(network.margin, -network.margin)
    result = added + ops.repeat(small[:, inside, inside], network.scale**2, 3)
    return Outcome(small, levels, unshuffled(sharp, network.scale), result, correction)


def shuffled(cells: Any, scale: int) -> Any:
    count, height, width, _ = cells.shape
    cells = ops.transpose(ops.reshape(cells, (count, height, width, 3, scale, scale)), _TO_PICTURE)
    return ops.reshape(cells, (count, height * scale, width * scale, 3))


def unshuffled(pictures: Any, scale: int) -> Any:
    count, height, width = pictures.shape[0], *(side // scale for side in pictures.shape[1:3])
    cells = ops.transpose(ops.reshape(pictures, (count, height, scale, width, scale, 3)), _TO_CELLS)
    return ops.reshape(cells, (count, height, width, -1))


def _turned(squares: Any, turn: Any) -> Any:
    squares = _if(turn % 2 == 1, lambda x: ops.flip(x, 1), squares)
    squares = _if(turn // 2 % 2 == 1, lambda x: ops.flip(x, 2), squares)
    return _if(turn >= 4, lambda x: ops.swapaxes(x, 1, 2), squares)


def _if(condition: Any, change: Callable[[Any], Any], value: Any) -> Any:
    return ops.cond(condition, lambda: change(value), lambda: ops.convert_to_tensor(value))
