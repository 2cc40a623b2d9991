"""The network being trained: a chain of convolutions, on any Keras back end."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.training.backend import keras, ops
from neural_enlarge.training.recipe import Shape

# Differences between neighbours are tiny. Scaled up, they suit the same learning rate as the rest.
_GAIN = 8.0
_INPUT_GAINS = np.array([[_GAIN], [_GAIN], [_GAIN], [0.5]], np.float32)
_COLOUR_PLANES = np.array([[1], [1], [1], [0]], np.float32)
_TO_NETWORK_UNITS = np.array([[255 / 256]] * 3 + [[1]], np.float32)  # examples count in 256ths
_OUTPUT_GAIN = 256 / 255 / _GAIN


class ConvNet(keras.Model):
    """Gives what must be added to the enlarged input, before the shuffle.

    Each layer is one matrix, its kernel's rows and then its bias, for the optimiser's sake. A
    shuffle kernel that learns is a matrix too: a deconvolution whose stride is its size mixes each
    pixel's channels and then shuffles them.
    """

    def __init__(
        self, matrices: Sequence[np.ndarray], mixing: np.ndarray | None, precision: str
    ) -> None:
        super().__init__()
        self.precision = precision
        self.matrices = [self._weight(matrix) for matrix in matrices]
        self.mixing = None if mixing is None else self._weight(mixing)
        self.scale = round((matrices[-1].shape[1] / 3) ** 0.5)
        self.margin = round((len(matrices[0]) // 4) ** 0.5) // 2  # what the first layer cuts off
        self.built = True

    def call(self, planes: Any) -> Any:
        x = ops.cast(planes, self.precision)
        for index, matrix in enumerate(self.matrices):
            kernel, bias = self._layer(index, matrix, ops)
            if index == 0:
                kernel = _blind_to_flat_colour(kernel, ops) * _INPUT_GAINS
            else:
                x = ops.relu(x)
            x = ops.conv(x, ops.cast(kernel, self.precision), padding="same" if index else "valid")
            x = ops.add(x, ops.cast(bias, self.precision))
        x = ops.cast(x, "float32") / _GAIN
        return x if self.mixing is None else x @ self.mixing

    def on_flat_colour(self, levels: Any) -> Any:
        """The result for a picture of one colour at each damage level. It should be nothing."""
        x = levels[:, None] * _INPUT_GAINS[3]
        for index, matrix in enumerate(self.matrices):
            kernel, bias = self._layer(index, matrix, ops)
            taps = ops.sum(kernel, axis=(0, 1))
            x = (ops.relu(x) @ taps if index else x * taps[3]) + bias
        return x / _GAIN if self.mixing is None else x / _GAIN @ self.mixing

    def to_network(self) -> Network:
        matrices = [matrix.numpy() for matrix in self.matrices]
        if self.mixing is not None:
            matrices[-1] = matrices[-1] @ self.mixing.numpy()
        matrices[-1] = matrices[-1] * _OUTPUT_GAIN
        convs = [self._layer(index, matrix, np) for index, matrix in enumerate(matrices)]
        first = _blind_to_flat_colour(convs[0][0], np) * _INPUT_GAINS * _TO_NETWORK_UNITS
        first[:, :, :3] = _exact_in_bfloat16(first[:, :, :3] / 255) * 255
        convs[0] = (first, convs[0][1])
        layers: list[L.Layer] = []
        for kernel, bias in convs:
            layers.append(L.Conv((len(layers),), kernel, bias))
            layers.append(L.LeakyRelu((len(layers),), 0.0))
        layers[-1] = L.Shuffle((len(layers) - 1,), L.shuffle_kernel(self.scale, 3))
        return Network(tuple(layers), "extend", takes_level=True, adds_input=True)

    def _layer(self, index: int, matrix: Any, maths: Any) -> tuple[Any, Any]:
        side = 3 if index else 2 * self.margin + 1
        return maths.reshape(matrix[:-1], (side, side, -1, matrix.shape[1])), matrix[-1]

    def _weight(self, value: np.ndarray) -> Any:
        weight = self.add_weight(value.shape, "zeros")
        weight.assign(value.astype(np.float32))
        return weight


def new_matrices(shape: Shape, scale: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Middle layers start near the identity and the last near zero, so depth costs no time."""
    width, depth, side = shape
    first = _random(4, width, 1.0, rng) if side == 3 else _wide_first_layer(side, width, rng)
    middle = [_identity(width) + _random(width, width, 0.3, rng) for _ in range(depth)]
    return [first, *middle, _random(width, 3 * scale**2, 0.05, rng)]


def matrices_of(
    network: Network, scale: int, rng: np.random.Generator, depth: int | None = None
) -> list[np.ndarray]:
    """Undo `to_network`. With fewer layers, the last one starts afresh."""
    convs = [layer for layer in network.layers[::2] if isinstance(layer, L.Conv)]
    is_ours = network.takes_level and network.adds_input and 2 * len(convs) == len(network.layers)
    if not is_ours or any(conv.kernel.shape[0] != 3 for conv in convs[1:]):
        raise ModelError("only the bundled models and those made by `train` can be fine-tuned")
    kernels = [conv.kernel for conv in convs]
    kernels[0] = kernels[0] / _INPUT_GAINS / _TO_NETWORK_UNITS
    matrices = [
        np.vstack([kernel.reshape(-1, conv.bias.size), conv.bias])
        for kernel, conv in zip(kernels, convs, strict=True)
    ]
    *body, last = matrices
    depth = depth or len(body) - 1
    width = body[0].shape[1]
    while len(body) <= depth:  # after a ReLU, an identity changes nothing
        body.insert((len(body) + 1) // 2, _identity(width))
    if depth == len(body) - 1:
        return [*body, last / _OUTPUT_GAIN @ _to_other_scale(network.scale, scale)]
    return [*body[: depth + 1], _random(width, 3 * scale**2, 0.05, rng)]


def _to_other_scale(old: int, new: int) -> np.ndarray:
    """Makes each new sub-pixel the mean of the old ones that it covers."""
    covered = np.repeat(np.eye(old), new, axis=1).reshape(old, new, old).mean(axis=2)
    return np.kron(np.eye(3), np.kron(covered, covered))


def _wide_first_layer(side: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Filters in opposite pairs, so that ReLU loses nothing. Three take the mean from a colour."""
    bell = np.exp(-((np.arange(side) - side // 2) ** 2) / 3)
    kernel = rng.normal(0, 0.2, (side, side, 4, width // 2)) * np.outer(bell, bell)[..., None, None]
    kernel[..., :3] = 0
    kernel[side // 2, side // 2, :3, :3] = np.eye(3)
    return np.vstack([np.concatenate([kernel, -kernel], 3).reshape(-1, width), np.zeros(width)])


def _identity(width: int) -> np.ndarray:
    return np.eye(9 * width + 1, width, -4 * width)


def _random(inputs: int, outputs: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    kernel = rng.normal(0, spread / (9 * inputs) ** 0.5, (9 * inputs, outputs))
    return np.vstack([kernel, np.zeros(outputs)])


def _blind_to_flat_colour(kernel: Any, maths: Any) -> Any:
    """Taps that sum to zero treat every flat colour alike, so none can drift."""
    return kernel - maths.mean(kernel, axis=(0, 1), keepdims=True) * _COLOUR_PLANES


def _exact_in_bfloat16(kernel: np.ndarray) -> np.ndarray:
    """Round each filter to 8 significant bits in such a way that it still sums to zero."""
    largest = np.abs(kernel).max(axis=(0, 1)) + 1e-12
    unit = 2.0 ** np.ceil(np.log2(largest / (252 - len(kernel) ** 2 // 2)))
    counts = np.round(kernel / unit)
    counts[len(kernel) // 2, len(kernel) // 2] -= counts.sum(axis=(0, 1))
    return counts * unit
