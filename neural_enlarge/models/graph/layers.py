"""The layers that networks are made of. Every engine has one operation for each.

Values are N×H×W×C. A layer's `inputs` number the values that it reads: 0 is the network's input
and i is the output of its i-th layer.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True, eq=False)
class Layer:
    inputs: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Conv(Layer):
    """A stride-1 convolution, padded as the network's border rule says."""

    kernel: np.ndarray  # (k, k, in, out), k odd
    bias: np.ndarray  # (out,)


@dataclass(frozen=True, eq=False)
class LeakyRelu(Layer):
    slope: float  # 0 for a plain ReLU


@dataclass(frozen=True, eq=False)
class Prelu(Layer):
    slopes: np.ndarray  # (channels,)


@dataclass(frozen=True, eq=False)
class Sigmoid(Layer):
    pass


@dataclass(frozen=True, eq=False)
class Silu(Layer):
    pass


@dataclass(frozen=True, eq=False)
class Affine(Layer):
    """x * factor + offset."""

    factor: np.ndarray  # (channels,) or (1,)
    offset: np.ndarray  # (channels,) or (1,)


@dataclass(frozen=True, eq=False)
class Add(Layer):
    pass


@dataclass(frozen=True, eq=False)
class Multiply(Layer):
    pass


@dataclass(frozen=True, eq=False)
class Concat(Layer):
    """Joins its inputs' channels."""


@dataclass(frozen=True, eq=False)
class Shuffle(Layer):
    """The sub-pixel shuffle, with the one-hot kernel that computes it as a deconvolution."""

    kernel: np.ndarray  # from `shuffle_kernel`

    @property
    def scale(self) -> int:
        return self.kernel.shape[0]


@dataclass(frozen=True, eq=False)
class Unshuffle(Layer):
    """out[h, w, (y*factor + x)*C + c] = in[factor*h + y, factor*w + x, c]."""

    factor: int


@dataclass(frozen=True, eq=False)
class Resize(Layer):
    """Resizes by numerator / denominator without antialiasing.

    As in ncnn, "nearest" counts from the corner and the others from pixel centres.
    """

    numerator: int
    denominator: int
    method: Literal["nearest", "bilinear", "bicubic"]  # bicubic has A = -0.75


def shuffle_kernel(scale: int, channels: int) -> np.ndarray:
    """The (r, r, C, C·r²) kernel that is zero but for `kernel[y, x, c, c*r*r + x*r + y] = 1`."""
    depth = channels * scale * scale
    one_hot = np.eye(depth, dtype=np.float32).reshape(channels, scale, scale, depth)
    return np.ascontiguousarray(one_hot.transpose(2, 1, 0, 3))
