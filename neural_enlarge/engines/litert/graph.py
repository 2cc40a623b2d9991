"""A bundled network in int8 as a LiteRT graph, for one size of tile and one damage level."""

import numpy as np

from neural_enlarge.engines.litert.flatbuffer import Flatbuffer
from neural_enlarge.engines.litert.runtime import schema
from neural_enlarge.models.graph.layers import shuffle_kernel
from neural_enlarge.models.int8 import Int8Conv, biases_for
from neural_enlarge.models.spec import ModelSpec

_UNPADDED = schema.Padding.VALID


def graph_for(spec: ModelSpec, height: int, width: int, level: float, subpixel: str) -> bytes:
    """From a window's pixels to the result's."""
    graph = Flatbuffer()
    x = pixels = graph.tensor((1, height, width, 3))
    *body, (last, last_bias) = zip(
        spec.int8, biases_for(spec.network, spec.int8, level), strict=True
    )
    for conv, bias in body:
        x = _convolution(graph, x, conv, bias)
    x = _convolution(graph, _beside(graph, x, pixels), _adding_input(last), last_bias)
    shuffle = _phase_shift if subpixel == "phase-shift" else _deconvolution
    return graph.to_bytes(pixels, shuffle(graph, x, spec.scale))


def smallest_graph() -> bytes:
    graph = Flatbuffer()
    pixel = graph.tensor((1, 1, 1, 3))
    return graph.to_bytes(pixel, _deconvolution(graph, pixel, 1))


def _convolution(graph: Flatbuffer, x: int, conv: Int8Conv, bias: np.ndarray) -> int:
    _, height, width, _ = graph.shape_of(x)
    lost = len(conv.kernel) - 1
    kernel = graph.constant(conv.kernel.transpose(3, 0, 1, 2), conv.units)
    inputs = x, kernel, graph.constant(bias, conv.units)
    shape = 1, height - lost, width - lost, len(bias)
    return graph.apply("CONV_2D", inputs, [shape], schema.Conv2DOptionsT(_UNPADDED, 1, 1))[0]


def _beside(graph: Flatbuffer, x: int, pixels: int) -> int:
    """The pixels under `x`, as three more channels of it."""
    shape = *graph.shape_of(x)[:3], 3
    margin = (graph.shape_of(pixels)[1] - shape[1]) // 2
    inputs = pixels, graph.integers((0, margin, margin, 0)), graph.integers(shape)
    return _joined(graph, [x, *graph.apply("SLICE", inputs, [shape])], 3)


def _adding_input(conv: Int8Conv) -> Int8Conv:
    """The sum is a pixel and so fits in a byte. What is added to the input does not."""
    side, _, _, outputs = conv.kernel.shape
    taps = np.zeros((side, side, 3, outputs), np.int8)
    taps[side // 2, side // 2] = np.eye(3).repeat(outputs // 3, 1) * (1 / conv.units).round()
    return conv._replace(kernel=np.concatenate([conv.kernel, taps], 2))


def _deconvolution(graph: Flatbuffer, x: int, scale: int) -> int:
    """A kernel row's pixels lie side by side in memory, so they are computed as one pixel.

    The rows go as a batch, since for a batch of one XNNPACK takes its slowest kernel.
    """
    _, height, width, depth = graph.shape_of(x)
    x = _reshaped(graph, x, (height, 1, width, depth))
    rows = shuffle_kernel(scale, 3).reshape(scale, 1, 3 * scale, depth).astype(np.int8)
    kernel = graph.constant(rows.transpose(2, 0, 1, 3), np.ones(3 * scale))
    shape = height, scale, width, 3 * scale
    options = schema.TransposeConvOptionsT(_UNPADDED, strideW=1, strideH=scale)
    return graph.apply("TRANSPOSE_CONV", (graph.integers(shape), kernel, x), [shape], options)[0]


def _phase_shift(graph: Flatbuffer, x: int, scale: int) -> int:
    _, height, width, _ = graph.shape_of(x)
    cells_shape, channels = (height, width, scale, scale), []
    for phases in _split(graph, x, 3, 3):
        inputs = _reshaped(graph, phases, cells_shape), graph.integers((0, 1, 3, 2))
        (cells,) = graph.apply("TRANSPOSE", inputs, [cells_shape])
        tall = _joined(graph, _split(graph, cells, 0, height), 2)  # 1, w, h*r, r
        whole = _joined(graph, _split(graph, tall, 1, width), 3)  # 1, 1, h*r, w*r
        channels.append(_reshaped(graph, whole, (1, height * scale, width * scale, 1)))
    return _joined(graph, channels, 3)


def _reshaped(graph: Flatbuffer, x: int, shape: tuple[int, ...]) -> int:
    return graph.apply("RESHAPE", (x, graph.integers(shape)), [shape])[0]


def _split(graph: Flatbuffer, x: int, axis: int, count: int) -> list[int]:
    shape = list(graph.shape_of(x))
    shape[axis] //= count
    inputs = graph.integers(axis), x
    return graph.apply("SPLIT", inputs, [tuple(shape)] * count, schema.SplitOptionsT(count))


def _joined(graph: Flatbuffer, parts: list[int], axis: int) -> int:
    shape = list(graph.shape_of(parts[0]))
    shape[axis] = sum(graph.shape_of(part)[axis] for part in parts)
    options = schema.ConcatenationOptionsT(axis)
    return graph.apply("CONCATENATION", parts, [tuple(shape)], options)[0]
