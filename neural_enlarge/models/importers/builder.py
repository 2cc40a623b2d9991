"""Builds a network from operations as PyTorch and ncnn describe them.

Each method takes and gives the numbers of values. Where an exact rewrite saves work it adds the
cheaper layers instead, and `finish` drops the ones that nothing reads any more.
"""

from dataclasses import replace
from fractions import Fraction
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers import limits

INPUT = 0
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Builder:
    def __init__(self) -> None:
        self._layers: list[L.Layer] = [L.Layer(())]  # a placeholder for the input
        self.channels = [3]
        self._weight_count = 0
        self._luma: int | None = None

    def input(self, channels: int) -> int:
        """The picture, or for a one-channel network its luma."""
        if channels not in (1, 3):
            raise ModelError(f"the model takes {channels} channels, not a grey or RGB picture")
        if channels == 1:
            self._luma = self._mix(INPUT, _LUMA[:, None])
        return self._luma or INPUT

    def conv(self, x: int, weight: np.ndarray, bias: np.ndarray | None = None) -> int:
        """A zero-padded convolution, with `weight` ordered (out, in, height, width)."""
        outputs, inputs, height, width = weight.shape
        bias = np.zeros(outputs, np.float32) if bias is None else bias
        if (inputs, height, bias.shape) != (self.channels[x], width, (outputs,)) or width % 2 == 0:
            raise ValueError("a convolution does not fit its input")
        kernel = weight.transpose(2, 3, 1, 0)
        match self._layers[x]:
            case L.Resize((small,), 2 | 3 as scale, 1, "nearest"):
                self._spend(kernel.size * scale**2)
                fine = self._conv(small, _kernel_per_phase(kernel, scale), bias.repeat(scale**2))
                return self._shuffle(fine, scale)
            case L.Conv((source,), mix, shift) if isinstance(self._layers[source], L.Unshuffle):
                if len(mix) == 1 and not shift.any():
                    x, kernel = source, mix[0, 0] @ kernel
        return self._conv(x, kernel, bias)

    def leaky_relu(self, x: int, slope: float) -> int:
        match self._layers[x]:
            case L.Shuffle((source,), kernel):  # next to its convolution, the two are fused
                active = self._add(L.LeakyRelu((source,), slope))
                return self._add(L.Shuffle((active,), kernel), self.channels[x])
        return self._add(L.LeakyRelu((x,), slope))

    def prelu(self, x: int, slopes: np.ndarray) -> int:
        if slopes.min() == slopes.max():
            return self.leaky_relu(x, slopes.min().item())
        return self._add(L.Prelu((x,), slopes))

    def sigmoid(self, x: int) -> int:
        return self._add(L.Sigmoid((x,)))

    def silu(self, x: int) -> int:
        return self._add(L.Silu((x,)))

    def affine(self, x: int, factor: ArrayLike, offset: ArrayLike = 0) -> int:
        """x * factor + offset, each of them one number or one for each channel."""
        a, b = (np.array(value, np.float32, ndmin=1) for value in (factor, offset))
        if not {a.shape, b.shape} <= {(1,), (self.channels[x],)}:
            raise ValueError("a constant does not fit its input")
        if (a == 1).all() and not b.any():
            return x
        # A convolution rounds once, which gains SPAN up to 4 dB in half precision. It cannot merge
        # with the next one, whose zero padding must not get the offset.
        if x == INPUT:
            x = self._mix(x, np.eye(3, dtype=np.float32))
        match self._layers[x]:
            case L.Conv((source,), kernel, bias):
                return self._conv(source, kernel * a, bias * a + b)
            case L.Affine((source,), first_factor, first_offset):
                return self._add(L.Affine((source,), first_factor * a, first_offset * a + b))
        return self._add(L.Affine((x,), a, b))

    def add(self, x: int, y: int) -> int:
        return self._add(L.Add((x, y)))

    def multiply(self, x: int, y: int) -> int:
        return self._add(L.Multiply((x, y)))

    def concat(self, *parts: int) -> int:
        if len(parts) == 1:
            return parts[0]
        return self._add(L.Concat(parts), sum(self.channels[part] for part in parts))

    def shuffle(self, x: int, scale: int, channels_last: bool = False) -> int:
        """A pixel shuffle that reads channel (c, y, x), or with `channels_last` (y, x, c)."""
        if scale == 1:
            return x
        theirs = np.arange(self.channels[x])
        if channels_last:
            order = theirs.reshape(scale, scale, -1).transpose(2, 1, 0)
        else:
            order = theirs.reshape(-1, scale, scale).transpose(0, 2, 1)
        return self._shuffle(self._reordered(x, order.ravel()), scale)

    def unshuffle(self, x: int, factor: int) -> int:
        """A pixel unshuffle that writes channel (c, y, x)."""
        if factor == 1:
            return x
        ours = self._add(L.Unshuffle((x,), factor), self.channels[x] * factor**2)
        order = np.arange(self.channels[ours]).reshape(factor**2, -1).T
        return self._reordered(ours, order.ravel())

    def resize(
        self, x: int, ratio: int | Fraction, method: Literal["nearest", "bilinear", "bicubic"]
    ) -> int:
        if ratio == 1:
            return x
        return self._add(L.Resize((x,), ratio.numerator, ratio.denominator, method))

    def finish(self, x: int) -> Network:
        """The network that computes `x`. A grey one gets the colour back from the input."""
        if self.channels[x] == 1:
            x = self._mix(x, np.ones((1, 3), np.float32))
            if self._luma:
                colour = self._mix(INPUT, np.eye(3, dtype=np.float32) - _LUMA[:, None])
                x = self.add(x, self.resize(colour, self._network(x).scale, "bicubic"))
        network = self._network(x)
        if isinstance(last := self._layers[x], L.Add):
            for detail, skip in (last.inputs, last.inputs[::-1]):
                if detail != INPUT and self._repeats_input(skip):
                    return self._network(detail, adds_input=True)
        return network

    def _repeats_input(self, x: int) -> bool:
        match self._layers[x]:
            case L.Resize((source,), _, 1, "nearest"):
                x = source
        return x == INPUT

    def _network(self, last: int, adds_input: bool = False) -> Network:
        needed = {INPUT, last}
        for index in range(last, INPUT, -1):
            if index in needed:
                needed.update(self._layers[index].inputs)
        number = {old: new for new, old in enumerate(sorted(needed))}
        kept = [self._layers[index] for index in number if index != INPUT]
        limits.check_layer_types(type(layer).__name__ for layer in kept)
        layers = (replace(old, inputs=tuple(number[i] for i in old.inputs)) for old in kept)
        return Network(tuple(layers), "zeros", adds_input=adds_input)

    def _reordered(self, x: int, order: np.ndarray) -> int:
        match self._layers[x]:
            case L.Conv((source,), kernel, bias):
                return self._conv(source, kernel[..., order], bias[order])
        return self._mix(x, np.eye(len(order), dtype=np.float32)[:, order])

    def _mix(self, x: int, matrix: np.ndarray) -> int:
        return self._conv(x, matrix[None, None], np.zeros(matrix.shape[1], np.float32))

    def _conv(self, x: int, kernel: np.ndarray, bias: np.ndarray) -> int:
        self._spend(kernel.size)
        return self._add(L.Conv((x,), np.ascontiguousarray(kernel), bias), len(bias))

    def _shuffle(self, x: int, scale: int) -> int:
        self._spend(self.channels[x] ** 2)
        channels = self.channels[x] // scale**2
        return self._add(L.Shuffle((x,), L.shuffle_kernel(scale, channels)), channels)

    def _spend(self, weights: int) -> None:
        self._weight_count += weights
        limits.require_at_most(limits.MAX_WEIGHTS, self._weight_count, "weights")

    def _add(self, layer: L.Layer, channels: int | None = None) -> int:
        numbers = (value for value in vars(layer).values() if isinstance(value, np.ndarray | float))
        if not all(np.isfinite(value).all() for value in numbers):
            raise ValueError("some of its weights are not numbers")
        self.channels.append(self.channels[layer.inputs[0]] if channels is None else channels)
        limits.check_shape(self.channels[-1:])
        limits.require_at_most(limits.MAX_LAYERS, len(self._layers), "layers")
        self._layers.append(layer)
        return len(self._layers) - 1


def _kernel_per_phase(kernel: np.ndarray, scale: int) -> np.ndarray:
    """The kernel that, followed by a shuffle, equals repetition followed by `kernel`.

    Taps that land on copies of the same small pixel are summed. The padding agrees as well.
    """
    size, _, inputs, outputs = kernel.shape
    reach = -(-(size // 2) // scale)
    small_pixel = (np.arange(scale)[:, None] + np.arange(size) - size // 2) // scale
    lands = (small_pixel[..., None] == np.arange(-reach, reach + 1)).astype(np.float32)
    summed = np.einsum("yip,xjq,ijco->pqcoxy", lands, lands, kernel, optimize=True)
    return summed.reshape(*summed.shape[:2], inputs, outputs * scale**2)
