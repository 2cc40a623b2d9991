"""From a network's last layer to pixels, in TensorFlow: the input skip and the rounding."""

from typing import Any

import numpy as np

from neural_enlarge.engines.tensorflow.quiet_import import tf
from neural_enlarge.models.graph.network import Network


def finish(result: Any, gain: float, tile: Any, network: Network, strips: int) -> tuple[Any, Any]:
    """The pixels in the tile's type, and their sum before rounding.

    Each of the few steps is a pass over memory, unless it is given strips that fit in the cache.
    """
    if reach := network.lost_border:
        tile = tile[reach:-reach, reach:-reach]
    if strips == 1:
        return _finish_strip(result, gain, tile, network)
    edges = tf.range(strips + 1) * tf.shape(tile)[0] // strips
    heights = edges[1:] - edges[:-1]
    results = tf.split(result, heights * network.scale, num=strips)
    sources = tf.split(tile, heights, num=strips)
    done = [_finish_strip(r, gain, s, network) for r, s in zip(results, sources, strict=True)]
    return tf.concat([pixels for pixels, _ in done], 0), tf.add_n([total for _, total in done])


def _finish_strip(result: Any, gain: float, source: Any, network: Network) -> tuple[Any, Any]:
    is_bytes = source.dtype == tf.uint8
    result = tf.cast(result, tf.float32)
    if gain != 1:
        result *= gain
    half = 0.5 if is_bytes else 0.0  # the cast to uint8 rounds down
    if network.adds_input:
        result = _plus_repeated(result, tf.cast(source, tf.float32) + half, network.scale)
    else:
        result += half
    total = tf.reduce_sum(result)
    if is_bytes:
        clipped = tf.raw_ops.ClipByValue(t=result, clip_value_min=0.0, clip_value_max=255.0)
        result = tf.cast(clipped, tf.uint8)
    return result, total


def _plus_repeated(result: Any, source: Any, scale: int) -> Any:
    """Of the ways to repeat pixels, a product along rows and a broadcast down them is fastest."""
    rows, columns, _ = tf.unstack(tf.shape(source))
    wide = tf.reshape(source, (-1, 3)) @ np.tile(np.eye(3, dtype=np.float32), scale)
    length = columns * scale * 3
    total = tf.reshape(result, (rows, scale, length)) + tf.reshape(wide, (rows, 1, length))
    return tf.reshape(total, (rows * scale, columns * scale, 3))
