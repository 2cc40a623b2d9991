"""The sub-pixel shuffle in TensorFlow, both ways.

out[n, r*h + y, r*w + x, c] = in[n, h, w, c*r*r + x*r + y]
"""

from typing import Any

from neural_enlarge.engines.tensorflow.quiet_import import tf


def deconvolution(x: Any, kernel: Any, by_rows: bool = False) -> Any:
    """One transposed convolution with an (r, r, C, C·r²) kernel and stride r, for any size.

    The r pixels of a kernel row lie side by side in memory, so they are computed as r·C channels
    of one pixel. The numbers are the same, and processors fill their vectors r times better.

    `by_rows` makes each row a picture of the batch, which is for a kernel that is a variable. With
    one of those and a batch of one, oneDNN on AVX2 takes a hundred times as long for the gradient.
    """
    scale, _, channels, depth = kernel.shape
    rows = tf.reshape(tf.cast(kernel, x.dtype), (scale, 1, scale * channels, depth))
    count, height, width, _ = tf.unstack(tf.shape(x))
    size = (count, height * scale, width, scale * channels)
    if by_rows:
        x = tf.reshape(x, (count * height, 1, width, depth))
        size = (count * height, scale, width, scale * channels)
    result = tf.nn.conv2d_transpose(x, rows, size, (scale, 1), "VALID")
    return tf.reshape(result, (count, height * scale, width * scale, channels))


def phase_shift(x: Any, scale: int) -> Any:
    """The original method: about C·(h + w) graph nodes, for one height and width only."""
    _, height, width, depth = x.shape
    if height is None or width is None:
        raise ValueError(f"the phase shift needs a fixed height and width, not {x.shape}")
    channels = []
    for phases in tf.split(x, depth // scale**2, axis=3):
        cells = tf.transpose(tf.reshape(phases, (-1, height, width, scale, scale)), (0, 1, 2, 4, 3))
        tall = _interleave(cells, height)  # n, w, h*r, r
        whole = _interleave(tall, width)  # n, h*r, w*r
        channels.append(tf.expand_dims(whole, 3))
    return tf.concat(channels, axis=3)


def _interleave(x: Any, count: int) -> Any:
    """Cut axis 1 into its slices, and join them along what is then axis 2."""
    return tf.concat([tf.squeeze(part, 1) for part in tf.split(x, count, axis=1)], axis=2)
