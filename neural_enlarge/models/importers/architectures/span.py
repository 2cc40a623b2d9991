"""SPAN, as it was trained (with parallel branches) or already folded."""

import math

import numpy as np

from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers.builder import Builder
from neural_enlarge.models.importers.checkpoint import Checkpoint

# Checkpoints do not store these. They are the values of the authors' code.
_MEAN = np.array([0.4488, 0.4371, 0.4040])
_RANGE = 255


def recognises(weights: Checkpoint) -> bool:
    return any(f"block_1.c1_r.{branch}.weight" in weights for branch in ("sk", "eval_conv"))


def build(weights: Checkpoint) -> Network:
    net = Builder()

    def conv(x: int, name: str) -> int:
        return net.conv(x, *_folded(weights, name))

    first = _folded(weights, "conv_1")
    channels = first[0].shape[1]
    x = net.input(channels)
    if "no_norm" not in weights:
        x = net.affine(x, _RANGE, -_RANGE * _MEAN)
    weights.untaken.discard("no_norm")
    outputs = [net.conv(x, *first)]
    for block in range(1, 7):
        inner = net.silu(conv(outputs[-1], f"block_{block}.c1_r"))
        x = conv(net.silu(conv(inner, f"block_{block}.c2_r")), f"block_{block}.c3_r")
        attention = net.affine(net.sigmoid(x), 1, -0.5)
        outputs.append(net.multiply(net.add(x, outputs[-1]), attention))
    # The authors' SiLU works in place, so the last block's inner value is the activated one.
    x = net.concat(outputs[0], conv(outputs[6], "conv_2"), outputs[1], inner)
    x = net.conv(net.conv(x, *weights.conv("conv_cat")), *weights.conv("upsampler.0"))
    return net.finish(net.shuffle(x, _scale(net.channels[x], channels)))


def _scale(depth: int, input_channels: int) -> int:
    for channels in (input_channels, 3, 1):
        if channels * (scale := math.isqrt(depth // channels)) ** 2 == depth:
            return scale
    raise ValueError("its last layer fits no scale")


def _folded(weights: Checkpoint, name: str) -> tuple[np.ndarray, np.ndarray]:
    """One 3×3 convolution for a 1×1, 3×3, 1×1 chain and the 1×1 shortcut beside it."""
    if f"{name}.sk.weight" not in weights:
        return weights.conv(f"{name}.eval_conv")
    # Training never updates the stored fold, so it may be stale.
    weights.untaken -= {f"{name}.eval_conv.weight", f"{name}.eval_conv.bias"}
    widen, widen_bias = weights.conv(f"{name}.conv.0")
    middle, middle_bias = weights.conv(f"{name}.conv.1")
    narrow, narrow_bias = weights.conv(f"{name}.conv.2")
    shortcut, shortcut_bias = weights.conv(f"{name}.sk")
    widen, narrow, shortcut = (matrix.squeeze((2, 3)) for matrix in (widen, narrow, shortcut))
    if middle.shape[2:] != (3, 3) or {widen_bias.ndim, middle_bias.ndim, narrow_bias.ndim} != {1}:
        raise ValueError(f"the branches of {name} do not fit together")
    taps = np.ascontiguousarray(middle.transpose(2, 3, 0, 1))
    kernel = narrow @ taps @ widen
    kernel[1, 1] += shortcut
    bias = narrow @ (middle_bias + taps.sum((0, 1)) @ widen_bias) + narrow_bias
    bias += shortcut_bias
    return kernel.transpose(2, 3, 0, 1), bias
