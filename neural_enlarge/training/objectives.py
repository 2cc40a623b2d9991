"""What a network is trained for. An objective takes (input, target, result) and gives the loss."""

from collections.abc import Callable
from typing import Any

import numpy as np

from neural_enlarge.enlarging.choosing.judge import TO_YCBCR
from neural_enlarge.training.backend import keras, ops
from neural_enlarge.training.convnet import ConvNet
from neural_enlarge.training.perception import Perception

Objective = Callable[[Any, Any, Any], Any]

_UNSCORED_RIM = 2  # pixels. Training pads each layer with zeros, which enlarging never does.
_LOSS_FLOORS = np.array([0.05, 0.004, 0.004], np.float32)  # keep the root's slope finite
_DRIFT_WEIGHT = 0.2
_PLAIN_WEIGHT = 2.0
_BLOTCH_WEIGHT = 0.5
_PERCEPTUAL_WEIGHT = 45.0
_WEAVE_WEIGHT = 3.0
_CROP_SIDE = 80  # VGG costs 25 times as much as the network, so it sees only a part


class Lesson(keras.Model):
    """A network with its objective, for Keras to train."""

    def __init__(self, network: ConvNet, objective: Objective) -> None:
        super().__init__()
        self.network, self._objective = network, objective
        self.built = True

    def call(self, planes: Any) -> Any:
        return self.network(planes)

    def compute_loss(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        return self._objective(x, y, y_pred)


class Fidelity:
    """Each patch's RMS error: nearer to PSNR than L1 is, and busy patches do not rule it."""

    def __init__(self, scale: int) -> None:
        self._scale = scale

    def __call__(self, planes: Any, target: Any, result: Any) -> Any:
        error = 255 * in_ycbcr(target - result, self._scale, colour_weight=0.18)
        squares = ops.mean(ops.square(error), axis=(1, 2))
        by_channel = ops.mean(ops.reshape(squares, (-1, 3, self._scale**2)), axis=2)
        return ops.mean(ops.sqrt(by_channel + _LOSS_FLOORS))


class Restoration:
    """L1, which leaves flat areas cleaner and edges crisper than RMS does, and how it looks."""

    def __init__(self, network: ConvNet, perception: Perception | None, weight: float) -> None:
        self._network, self._perception, self._weight = network, perception, weight

    def __call__(self, planes: Any, target: Any, result: Any) -> Any:
        scale = self._network.scale
        error = 255 * in_ycbcr(target - result, scale, colour_weight=1.5)
        drift = 255 * self._network.on_flat_colour(ops.linspace(0.0, 1.0, 21))
        loss = ops.mean(ops.abs(error) * _plainness(target, scale))
        loss += _DRIFT_WEIGHT * ops.mean(ops.square(drift))
        blotches = ops.average_pool(error[..., scale**2 :], 4)  # of colour, which L1 hardly sees
        loss += _BLOTCH_WEIGHT * ops.mean(ops.abs(blotches)) + _weave(error, scale)
        if self._perception is None:
            return loss
        crops = self._crops(planes, result), self._crops(planes, target)
        # A nearly clean picture is only kept true, so that it looks as it does from `standard`.
        shares = ops.clip((planes[:, 0, 0, 3] - 0.15) / 0.3, 0, 1)
        distance = ops.mean(shares * self._perception.distances(*crops))
        return loss + self._weight * _PERCEPTUAL_WEIGHT * distance

    def _crops(self, planes: Any, added: Any) -> Any:
        """The middle of each enlarged patch, in 0..1."""
        scale, margin = self._network.scale, self._network.margin
        count, side = added.shape[:2]
        small = planes[:, margin:-margin, margin:-margin, :3, None, None] + 0.5
        cells = ops.reshape(added, (count, side, side, 3, scale, scale)) + small
        large = ops.reshape(ops.transpose(cells, (0, 1, 5, 2, 4, 3)), (count, side * scale, -1, 3))
        # Each starts at another sub-pixel, or the network would learn where VGG's pools lie.
        start = (side * scale - _CROP_SIDE - count) // 2
        corners = [(start + index, start + (3 * index + 1) % count) for index in range(count)]
        return ops.stack(
            [large[n, y : y + _CROP_SIDE, x : x + _CROP_SIDE] for n, (y, x) in enumerate(corners)]
        )


def _plainness(target: Any, scale: int) -> Any:
    """A weight for each pixel. What is left of noise shows most where the truth has no detail."""
    luma = 255 * in_ycbcr(target, scale, 0)[..., : scale**2]
    detail = ops.mean(ops.abs(luma - ops.mean(luma, axis=3, keepdims=True)), axis=3, keepdims=True)
    detail = ops.average_pool(detail, 3, strides=1, padding="same") / scale**0.5
    return 0.7 + _PLAIN_WEIGHT * ops.exp(-detail)


def _weave(error: Any, scale: int) -> Any:
    """How much the error repeats from pixel to pixel, as square pixels or a cloth-like pattern."""
    means = ops.average_pool(error, 4)
    means = ops.reshape(means, (-1, 3, scale**2))
    pattern = means - ops.mean(means, axis=2, keepdims=True)
    return _WEAVE_WEIGHT * ops.mean(ops.abs(pattern))


def in_ycbcr(error: Any, scale: int, colour_weight: float) -> Any:
    """The scored part of an unshuffled error, with its luma channels first."""
    weighted = (TO_YCBCR * [[1], [colour_weight], [colour_weight]]).T
    inside = slice(_UNSCORED_RIM, -_UNSCORED_RIM)
    return error[:, inside, inside] @ np.kron(weighted, np.eye(scale**2)).astype(np.float32)
