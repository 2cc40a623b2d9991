"""A network as plain data, and the geometry that follows from its layers."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L

# ESRGAN looks 350 pixels far, but what lies beyond this changes its result too little to see.
LONGEST_OVERLAP = 40


@dataclass(frozen=True)
class Value:
    """What is known about a layer's output without running it."""

    channels: int
    scale: Fraction  # its size over the input's
    reach: Fraction  # how far it looks, in input pixels


@dataclass(frozen=True, eq=False)
class Network:
    """Layers that take RGB in 0..1 and give RGB in 0..1, `scale` times as large.

    border: with "extend", convolutions are unpadded and the caller extends the picture by `reach`;
        with "zeros", every convolution pads its own input with zeros.
    takes_level: the input has a fourth plane that holds the damage level, 0..1.
    adds_input: the input, enlarged by repetition, is added to the last layer's output in float32.
    """

    layers: tuple[L.Layer, ...]
    border: Literal["extend", "zeros"]
    takes_level: bool = False
    adds_input: bool = False

    def __post_init__(self) -> None:
        if self.border not in ("extend", "zeros"):
            raise ModelError(f"unknown border rule {self.border!r}")
        last = self.values[-1]
        if not self.layers or last.channels != 3:
            raise ModelError(f"the network gives {last.channels} channels, not red, green and blue")
        if last.scale.denominator != 1 or last.scale > 16:
            raise ModelError(f"the network's scale, {last.scale}, is not a whole number up to 16")

    @cached_property
    def values(self) -> tuple[Value, ...]:
        """The input, then each layer's output."""
        values = [Value(4 if self.takes_level else 3, Fraction(1), Fraction(0))]
        for number, layer in enumerate(self.layers, 1):
            if not layer.inputs or not all(0 <= index < number for index in layer.inputs):
                raise ModelError(f"layer {number} reads a value that does not come before it")
            value = _output_of(layer, [values[index] for index in layer.inputs], self.border)
            if value is None:
                raise ModelError(f"layer {number} ({type(layer).__name__}) does not fit its input")
            values.append(value)
        return tuple(values)

    @cached_property
    def scale(self) -> int:
        return int(self.values[-1].scale)

    @cached_property
    def reach(self) -> int:
        """The radius of the receptive field in input pixels."""
        return math.ceil(self.values[-1].reach)

    @cached_property
    def overlap(self) -> int:
        """How far a tile's window passes the tile on each side."""
        if self.border == "extend":
            return self.reach
        overlap = min(self.reach, LONGEST_OVERLAP)
        return overlap + -overlap % self.step

    @cached_property
    def lost_border(self) -> int:
        """The input pixels on each side of a window that its result leaves out."""
        return self.reach if self.border == "extend" else 0

    @cached_property
    def step(self) -> int:
        """Tiles start and end on multiples of this, so that every value has a whole size."""
        return math.lcm(*(value.scale.denominator for value in self.values))

    @cached_property
    def multiply_adds(self) -> int:
        """The convolutions' work for each input pixel."""
        pairs = zip(self.layers, self.values[1:], strict=True)
        return int(sum(c.kernel.size * v.scale**2 for c, v in pairs if isinstance(c, L.Conv)))


def _output_of(layer: L.Layer, sources: list[Value], border: str) -> Value | None:
    """The layer's output, or None if its inputs and weights do not fit together."""
    first = sources[0]
    if isinstance(layer, L.Add | L.Multiply | L.Concat):
        return _joined(layer, sources, border)
    if len(sources) != 1:
        return None
    match layer:
        case L.Conv(kernel=kernel, bias=bias) if kernel.ndim == 4 and bias.size:
            size = kernel.shape[0]
            fits = kernel.shape == (size, size, first.channels, *bias.shape) and size % 2
            # An unpadded convolution must shrink its input by whole input pixels.
            if fits and (border == "zeros" or first.scale == 1):
                return Value(bias.size, first.scale, first.reach + size // 2 / first.scale)
        case L.Shuffle(kernel=kernel) if kernel.ndim == 4 and kernel.size:
            scale, _, channels, depth = kernel.shape
            fits = depth == first.channels == channels * scale**2
            if fits and np.array_equal(kernel, L.shuffle_kernel(scale, channels)):
                return Value(channels, first.scale * scale, first.reach)
        case L.Unshuffle(factor=factor) if border == "zeros" and 1 <= factor <= 8:
            return Value(first.channels * factor**2, first.scale / factor, first.reach)
        case L.Resize(numerator=up, denominator=down) if border == "zeros" and min(up, down) >= 1:
            taps = {"nearest": 0, "bilinear": 1, "bicubic": 2}.get(layer.method)
            if taps is not None:
                reach = first.reach + taps / first.scale
                return Value(first.channels, first.scale * up / down, reach)
        case L.Prelu(slopes=slopes) if slopes.shape == (first.channels,):
            return first
        case L.Affine(factor=factors, offset=offsets):
            if {factors.shape, offsets.shape} <= {(1,), (first.channels,)}:
                return first
        case L.LeakyRelu() | L.Sigmoid() | L.Silu():
            return first
    return None


def _joined(layer: L.Layer, sources: list[Value], border: str) -> Value | None:
    first = sources[0]
    if len(sources) < 2 or any(source.scale != first.scale for source in sources):
        return None
    if border == "extend" and any(source.reach != first.reach for source in sources):
        return None
    joined = replace(first, reach=max(source.reach for source in sources))
    if isinstance(layer, L.Concat):
        return replace(joined, channels=sum(source.channels for source in sources))
    return joined if len(sources) == 2 and sources[1].channels == first.channels else None
