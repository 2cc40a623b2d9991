"""A network with its objective, for Keras to train: a batch in, the loss out."""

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
    small, sharp, levels, turn = batch
    small, sharp = (_turned(ops.cast(each, "float32") / 256 - 0.5, turn) for each in (small, sharp))
    level_plane = ops.zeros_like(small[..., :1]) + levels[:, None, None, None]
    added = network(ops.concatenate([small, level_plane], 3))
    inside = slice(network.margin, -network.margin)
    result = added + ops.repeat(small[:, inside, inside], network.scale**2, 3)
    return Outcome(small, levels, unshuffled(sharp, network.scale), result)


def shuffled(cells: Any, scale: int) -> Any:
    count, height, width, _ = cells.shape
    cells = ops.transpose(ops.reshape(cells, (count, height, width, 3, scale, scale)), _TO_PICTURE)
    return ops.reshape(cells, (count, height * scale, width * scale, 3))


def unshuffled(pictures: Any, scale: int) -> Any:
    count, height, width = pictures.shape[0], *(side // scale for side in pictures.shape[1:3])
    cells = ops.transpose(ops.reshape(pictures, (count, height, scale, width, scale, 3)), _TO_CELLS)
    return ops.reshape(cells, (count, height, width, -1))


def _turned(squares: Any, turn: Any) -> Any:
    squares = ops.where(turn % 2 == 1, ops.flip(squares, 1), squares)
    squares = ops.where(turn // 2 % 2 == 1, ops.flip(squares, 2), squares)
    return ops.where(turn >= 4, ops.swapaxes(squares, 1, 2), squares)
