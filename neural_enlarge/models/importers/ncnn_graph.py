"""Turns an ncnn graph into a network, layer by layer."""

import math
from fractions import Fraction
from functools import reduce
from typing import Literal

import numpy as np

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers.builder import INPUT, Builder
from neural_enlarge.models.importers.ncnn_file import Buffers, Line, parse_param

Blob = int | np.ndarray  # a value's number, or a constant for each channel

_SAME_PADDING = (-233, -234)
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE = range(4)
_RESIZE_METHODS: dict[int, Literal["nearest", "bilinear", "bicubic"]] = {
    1: "nearest",
    2: "bilinear",
    3: "bicubic",
}


def network_from_ncnn(param: bytes, weights: bytes) -> Network:
    lines, buffers, net = parse_param(param), Buffers(weights), Builder()
    kinds = [line.kind for line in lines]
    if kinds.count("Input") != 1:
        raise ModelError(f"the graph takes {kinds.count('Input')} inputs, not one picture")
    blobs: dict[str, Blob] = {}
    for line in lines:
        sources = [blobs[name] for name in line.inputs]
        if (
            line is lines[-1]
            and line.kind == "Clip"
            and line.number(0) <= 0 < 1 <= line.number(1, 1)
        ):
            result = sources[0]  # every result is clipped to 0..1 in any case
        else:
            result = _convert(net, line, sources, buffers)
        blobs.update(dict.fromkeys(line.outputs, result))
    buffers.check_used_up()
    output = blobs.get("output", result)
    if not isinstance(output, int):
        raise ValueError("its output is a constant")
    return net.finish(output)


def _convert(net: Builder, line: Line, sources: list[Blob], buffers: Buffers) -> Blob:
    values = [source for source in sources if isinstance(source, int)]
    match line.kind, sources:
        case "Input", []:
            return INPUT
        case "Split" | "Noop", [source]:
            return source
        case "MemoryData", []:
            flat = line.whole(0) == 1 and line.whole(1) <= 1 and not line.whole(11)
            _require(flat and line.whole(21, 1) == 1, line, "more than a number for each channel")
            return buffers.plain(line.whole(2) or 1)
        case "Convolution", [int(x)]:
            return _convolution(net, line, x, buffers)
        case "ReLU", [int(x)]:
            return net.leaky_relu(x, float(line.number(0)))
        case "PReLU", [int(x)]:
            return net.prelu(x, buffers.plain(line.whole(0)))
        case "Sigmoid", [int(x)]:
            return net.sigmoid(x)
        case "Swish", [int(x)]:
            return net.silu(x)
        case "BinaryOp", [int(x)] if line.whole(1):
            return _binary(net, line, x, np.array([line.number(2)]))
        case "BinaryOp", [left, right]:
            return _binary(net, line, left, right)
        case "Eltwise", [_, _, *_] if len(values) == len(sources):
            return _eltwise(net, line, values)
        case "Concat", [_, *_] if len(values) == len(sources):
            _require(line.whole(0) in (0, -3), line, "an axis other than the channels")
            return net.concat(*values)
        case "PixelShuffle", [int(x)]:
            return net.shuffle(x, line.whole(0, 1), channels_last=bool(line.whole(1)))
        case "Reorg", [int(x)] if not line.whole(1):
            return net.unshuffle(x, line.whole(0, 1))
        case "Interp", [int(x)]:
            return _interp(net, line, x)
    raise ModelError(f"the graph has an ncnn {line.kind} layer that is not supported")


def _convolution(net: Builder, line: Line, x: int, buffers: Buffers) -> int:
    outputs, size, left = line.whole(0), line.whole(1), line.whole(4)
    top = line.whole(14, left)
    pads = {left, top, line.whole(15, left), line.whole(16, top)}
    _require(line.whole(11, size) == size and size % 2 == 1, line, "an even or oblong kernel")
    _require({line.whole(key, 1) for key in (2, 12, 3, 13)} == {1}, line, "a stride or dilation")
    keeps_size = pads == {size // 2} or (pads == {left} and left in _SAME_PADDING)
    _require(keeps_size and not line.number(18), line, "anything but zero padding to the same size")
    _require(not line.whole(8), line, "quantised weights")
    weight = buffers.tagged(line.whole(6)).reshape(outputs, net.channels[x], size, size)
    x = net.conv(x, weight, buffers.plain(outputs) if line.whole(5) else None)
    match line.whole(9):
        case 0:
            return x
        case 1 | 2 as activation:
            return net.leaky_relu(x, line.parameters[10][0] if activation == 2 else 0.0)
        case activation:
            _require(activation == 4, line, f"activation {activation}")
            return net.sigmoid(x)


def _binary(net: Builder, line: Line, left: Blob, right: Blob) -> int:
    operation = line.whole(0)
    if operation == 7:  # subtraction, the other way round
        operation, left, right = _SUBTRACT, right, left
    sign = -1 if operation == _SUBTRACT else 1
    adds, multiplies = operation in (_ADD, _SUBTRACT), operation == _MULTIPLY
    match left, right:
        case int(x), int(y) if adds or multiplies:
            return net.add(x, net.affine(y, sign)) if adds else net.multiply(x, y)
        case int(x), np.ndarray() as constant if adds or multiplies:
            return net.affine(x, 1, sign * constant) if adds else net.affine(x, constant)
        case np.ndarray() as constant, int(x) if adds or multiplies:
            return net.affine(x, sign, constant) if adds else net.affine(x, constant)
        case int(x), np.ndarray() as constant if operation == _DIVIDE:
            return net.affine(x, 1 / constant)
    raise ModelError(f"ncnn BinaryOp with operation {operation} is not supported")


def _eltwise(net: Builder, line: Line, values: list[int]) -> int:
    if line.whole(0) == 0:
        return reduce(net.multiply, values)
    _require(line.whole(0) == 1, line, "a maximum")
    factors = line.parameters.get(1) or [1.0] * len(values)
    return reduce(net.add, (net.affine(*pair) for pair in zip(values, factors, strict=True)))


def _interp(net: Builder, line: Line, x: int) -> int:
    method, factor = _RESIZE_METHODS[line.whole(0)], line.number(1, 1)
    ratio = Fraction(factor).limit_denominator(16)
    is_simple = 0 < ratio <= 16 and math.isclose(ratio, factor, rel_tol=1e-5)
    is_sized = any(line.whole(key) for key in (3, 4, 5))
    _require(is_simple and factor == line.number(2, 1) and not is_sized, line, "this size")
    _require(method == "nearest" or not line.whole(6), line, "aligned corners")
    # Between whole factors ncnn's nearest pixel is not the one with the nearest centre.
    _require(method != "nearest" or ratio.denominator == 1, line, "a fractional nearest factor")
    return net.resize(x, ratio, method)


def _require(supported: bool, line: Line, what: str) -> None:
    if not supported:
        raise ModelError(f"ncnn {line.kind} with {what} is not supported")
