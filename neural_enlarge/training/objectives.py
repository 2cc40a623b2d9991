"""What a network is trained for. An objective takes an `Outcome` and gives the loss."""

from typing import Any

import numpy as np

from neural_enlarge.enlarging.choosing.judge import TO_YCBCR
from neural_enlarge.training.backend import keras, on_gpu, ops
from neural_enlarge.training.convnet import ConvNet
from neural_enlarge.training.lesson import Outcome, shuffled
from neural_enlarge.training.perception import STEP, Perception

_LOSS_FLOORS = np.array([0.05, 0.004, 0.004], np.float32)  # keep the root's slope finite
_COLOUR_WEIGHT = 1.5
_DRIFT_WEIGHT = 0.2
_PLAIN_WEIGHT = 2.0
_ROUGHNESS_WEIGHT = 10.0
_BLOTCH_WEIGHT = 0.5
_TINT_WEIGHT = 1.0
_PERCEPTUAL_WEIGHT = 45.0
_CROP_ON_PROCESSOR = 80  # pixels that VGG sees a side; it costs more than all the rest
_WEAVE_WEIGHT = 5.0
_TEACHER_SHARE = 0.5
# A nearly clean picture is only kept true, so that it looks as it does from `standard`. The teacher
# and the perceptual loss fade in between these levels.
_FADE_LEVELS = (0.15, 0.45)


class Fidelity:
    """Each patch's RMS error: nearer to PSNR than L1 is, and busy patches do not rule it."""

    def __init__(self, scale: int) -> None:
        self._scale = scale

    def __call__(self, outcome: Outcome) -> Any:
        error = _in_ycbcr(outcome.truth - outcome.result, self._scale, colour_weight=0.18)
        squares = ops.mean(ops.square(error), axis=(1, 2))
        by_channel = ops.mean(ops.reshape(squares, (-1, 3, self._scale**2)), axis=2)
        return ops.mean(ops.sqrt(by_channel + _LOSS_FLOORS))


class LumaPsnr:
    """The mean over a batch, for scoring. Studio luma spans 219 of the 255 levels."""

    def __init__(self, scale: int) -> None:
        self._scale = scale

    def __call__(self, outcome: Outcome) -> Any:
        error = _luma(outcome.truth - outcome.result, self._scale) * 219 / 255**2
        return ops.mean(-10 * ops.log10(ops.mean(ops.square(error), axis=(1, 2, 3)) + 1e-6))


class Restoration(keras.Layer):
    """L1, which leaves flat areas cleaner and edges crisper than RMS does, and how it looks."""

    def __init__(self, network: ConvNet, perception: Perception | None, weight: float) -> None:
        super().__init__()
        self._network = network
        self._perception, self._weight = perception, weight
        self.built = True

    def call(self, outcome: Outcome) -> Any:
        scale, (first, last) = self._network.scale, _FADE_LEVELS
        fade = ops.clip((outcome.levels - first) / (last - first), 0, 1)
        target = outcome.truth + _TEACHER_SHARE * fade[:, None, None, None] * outcome.correction
        error = _in_ycbcr(target - outcome.result, scale, _COLOUR_WEIGHT)
        drift = 255 * self._network.on_flat_colour(ops.linspace(0.0, 1.0, 21))
        plainness = _plainness(target, scale)
        loss = ops.mean(ops.abs(error) * (0.7 + _PLAIN_WEIGHT * plainness))
        loss += _ROUGHNESS_WEIGHT * _roughness(error, plainness, scale)
        loss += _DRIFT_WEIGHT * ops.mean(ops.square(drift))
        means = ops.average_pool(error, 4, strides=4)  # JAX fails on the default
        loss += _BLOTCH_WEIGHT * ops.mean(ops.abs(means[..., scale**2 :]))  # L1 hardly sees those
        loss += _TINT_WEIGHT * ops.mean(ops.abs(ops.mean(means, axis=(1, 2))))
        loss += _WEAVE_WEIGHT * _weave(means, scale)
        if self._perception is None:
            return loss
        crops = _crops(outcome.result, scale), _crops(outcome.truth, scale)
        distance = ops.mean(fade * self._perception.distances(*crops))
        return loss + self._weight * _PERCEPTUAL_WEIGHT * distance


def _crops(cells: Any, scale: int) -> Any:
    """Part of each enlarged patch, in 0..1.

    Each starts at another sub-pixel, or the network would learn where VGG's pools lie.
    """
    cells = _scored(cells)
    if not on_gpu():
        rim = max((cells.shape[1] - (_CROP_ON_PROCESSOR + STEP) // scale) // 2, 0)
        cells = cells[:, rim : cells.shape[1] - rim, rim : cells.shape[1] - rim]
    large = shuffled(cells, scale) + 0.5
    count, side = large.shape[0], (large.shape[1] // STEP - 1) * STEP
    corners = [(5 * index % STEP, (7 * index + index // 4) % STEP) for index in range(count)]
    patches = zip(ops.unstack(large), corners, strict=True)
    return ops.stack([patch[y : y + side, x : x + side] for patch, (y, x) in patches])


def _plainness(target: Any, scale: int) -> Any:
    """1 where the target has no detail, since what is left of noise shows most there."""
    luma = _luma(target, scale)
    detail = ops.mean(ops.abs(luma - ops.mean(luma, axis=3, keepdims=True)), axis=3, keepdims=True)
    detail = ops.average_pool(detail, 3, strides=1, padding="same") / scale**0.5
    return ops.exp(-detail)


def _roughness(error: Any, weights: Any, scale: int) -> Any:
    """How much the error differs between neighbours. In L1 its smooth part hides such grain."""
    averaging = np.kron(np.eye(3), np.full((scale**2, 1), scale**-2)).astype(np.float32)
    means = error @ averaging
    within = ops.abs(error - means @ (scale**2 * averaging.T)) * weights
    down = ops.abs(means[:, 1:] - means[:, :-1]) * weights[:, 1:]
    across = ops.abs(means[:, :, 1:] - means[:, :, :-1]) * weights[:, :, 1:]
    return ops.mean(within) + (ops.mean(down) + ops.mean(across)) / 2


def _weave(means: Any, scale: int) -> Any:
    """How much the error repeats from pixel to pixel, as square pixels or a cloth-like pattern."""
    means = ops.reshape(means, (-1, 3, scale**2))
    return ops.mean(ops.abs(means - ops.mean(means, axis=2, keepdims=True)))


def _luma(cells: Any, scale: int) -> Any:
    return _in_ycbcr(cells, scale, 0)[..., : scale**2]


def _in_ycbcr(cells: Any, scale: int, colour_weight: float) -> Any:
    """The scored part of an unshuffled patch, in 8-bit levels, with its luma channels first."""
    weighted = 255 * (TO_YCBCR * [[1], [colour_weight], [colour_weight]]).T
    return _scored(cells) @ np.kron(weighted, np.eye(scale**2)).astype(np.float32)


def _scored(cells: Any) -> Any:
    """Without the rim. Training pads each layer with zeros, which enlarging never does."""
    rim = min(cells.shape[1] // 16, 4)
    return cells[:, rim:-rim, rim:-rim]
