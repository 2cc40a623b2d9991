"""A network as TensorFlow operations, written so that oneDNN fuses them."""

import math
from typing import Any

import numpy as np

from neural_enlarge.engines.tensorflow.finish import finish
from neural_enlarge.engines.tensorflow.quiet_import import tf
from neural_enlarge.engines.tensorflow.rewrites import with_gain, with_slopes_below_one
from neural_enlarge.engines.tensorflow.subpixel import deconvolution, phase_shift
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network, Value


def run_network(
    network: Network,
    tile: Any,
    level: Any,
    precision: Any,
    fixed: tuple[int, int] | None,
    strips: int,
) -> tuple[Any, Any]:
    """The enlarged H×W×3 tile, in the tile's own type, and its sum before rounding.

    Shuffles are deconvolutions, or with `fixed` phase shifts, built for a result of at most that
    height and width in input pixels.
    """
    white = 255 if tile.dtype == tf.uint8 else 1
    layers, missing_gain = with_gain(with_slopes_below_one(network.layers), white)
    padding = "VALID" if network.border == "extend" else "SAME"
    raw = tf.cast(tile[None], precision)
    planes = tf.cast(tile[None], tf.float32) / white
    if network.takes_level:
        planes = tf.concat([planes, tf.zeros_like(planes[..., :1]) + level], 3)
    values = [planes]
    for layer in layers:
        # Convolutions work in `precision`. What bypasses them, as a skip does, stays in float32.
        inputs = [values[index] for index in layer.inputs]
        widest = max((value.dtype for value in inputs), key=lambda dtype: dtype.size)
        inputs = [tf.cast(x, precision if isinstance(layer, L.Conv) else widest) for x in inputs]
        if isinstance(layer, L.Shuffle) and fixed:
            source = network.values[layer.inputs[0]]
            values.append(_phase_shift(inputs[0], layer.scale, source, network, fixed))
        elif isinstance(layer, L.Conv) and layer.inputs == (0,) and _is_foldable(network):
            # Whole numbers up to 255 are exact in half precision, so these read the tile as it
            # is. Unpadded, a constant plane is just a bias.
            bias = layer.bias + level * layer.kernel[:, :, 3:].sum(axis=(0, 1, 2))
            values.append(_convolve(raw, layer.kernel[:, :, :3] / white, bias, padding))
        else:
            values.append(_operation(layer, inputs, padding))
    return finish(values[-1][0], missing_gain, tile, network, strips)


def _is_foldable(network: Network) -> bool:
    return network.border == "extend" or not network.takes_level


def _operation(layer: L.Layer, inputs: list[Any], padding: str) -> Any:
    x = inputs[0]
    match layer:
        case L.Conv():
            return _convolve(x, layer.kernel, layer.bias, padding)
        case L.LeakyRelu():
            return tf.nn.leaky_relu(x, layer.slope) if layer.slope else tf.nn.relu(x)
        case L.Prelu():
            sloped = _times_per_channel(x, layer.slopes)
            return tf.maximum(x, sloped) if layer.slopes.max() <= 1 else tf.where(x < 0, sloped, x)
        case L.Sigmoid():
            return tf.sigmoid(x)
        case L.Silu():
            return x * tf.sigmoid(x)
        case L.Affine():
            return x * _constant(layer.factor, x) + _constant(layer.offset, x)
        case L.Add():
            return x + inputs[1]
        case L.Multiply():
            return x * inputs[1]
        case L.Concat():
            return tf.concat(inputs, 3)
        case L.Shuffle():
            return deconvolution(x, _constant(layer.kernel, x))
        case L.Unshuffle():
            return tf.nn.space_to_depth(x, layer.factor) if layer.factor > 1 else x
        case L.Resize():
            size = tf.shape(x)[1:3] * layer.numerator // layer.denominator
            return _resize(tf.cast(x, tf.float32), size, layer.method)
    raise NotImplementedError(type(layer))


def _constant(values: np.ndarray, like: Any) -> Any:
    return tf.constant(values.astype(like.dtype.as_numpy_dtype))


def _convolve(x: Any, kernel: np.ndarray, bias: Any, padding: str) -> Any:
    bias = _constant(bias, x) if isinstance(bias, np.ndarray) else tf.cast(bias, x.dtype)
    return tf.nn.bias_add(tf.nn.conv2d(x, _constant(kernel, x), 1, padding), bias)


def _times_per_channel(x: Any, factors: np.ndarray) -> Any:
    """As a depthwise convolution, which is several times faster than a broadcast."""
    return tf.nn.depthwise_conv2d(x, _constant(factors.reshape(1, 1, -1, 1), x), [1] * 4, "VALID")


def _resize(x: Any, size: Any, method: str) -> Any:
    if method == "nearest":
        return tf.raw_ops.ResizeNearestNeighbor(images=x, size=size)
    if method == "bilinear":
        return tf.raw_ops.ResizeBilinear(images=x, size=size, half_pixel_centers=True)
    # TensorFlow's own bicubic has A = -0.75 or half-pixel centres, but not both.
    return _bicubic_along(_bicubic_along(x, size[0], 1), size[1], 2)


def _bicubic_along(x: Any, size: Any, axis: int) -> Any:
    length = tf.shape(x)[axis]
    centres = (tf.range(size, dtype=tf.float64) + 0.5) * (length / size) - 0.5
    terms = []
    for offset in (-1, 0, 1, 2):
        taps = tf.floor(centres) + offset
        d = tf.cast(tf.abs(centres - taps), tf.float32)
        near, far = (1.25 * d - 2.25) * d * d + 1, ((-0.75 * d + 3.75) * d - 6) * d + 3
        weights = tf.reshape(near if offset in (0, 1) else far, [-1] + [1] * (3 - axis))
        indices = tf.clip_by_value(tf.cast(taps, tf.int32), 0, length - 1)
        terms.append(tf.gather(x, indices, axis=axis) * weights)
    return tf.add_n(terms)


def _phase_shift(
    x: Any, scale: int, source: Value, network: Network, fixed: tuple[int, int]
) -> Any:
    """The graph holds for one size, so a smaller input is padded up to it and cut afterwards."""
    unspent = 2 * (network.reach - source.reach) if network.border == "extend" else 0
    height, width = (math.ceil((side + unspent) * source.scale) for side in fixed)
    _, rows, columns, _ = tf.unstack(tf.shape(x))
    padded = tf.pad(x, [[0, 0], [0, height - rows], [0, width - columns], [0, 0]])
    padded.set_shape((1, height, width, source.channels))
    return phase_shift(padded, scale)[:, : rows * scale, : columns * scale]
