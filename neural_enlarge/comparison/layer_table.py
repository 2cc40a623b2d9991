"""The layer alone, three ways. `time_layer` runs in a child process, and imports TensorFlow."""

import functools
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from neural_enlarge.comparison.cases import Shape
from neural_enlarge.comparison.report import LayerRow
from neural_enlarge.comparison.timing import race
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.errors import OutOfMemory
from neural_enlarge.models.graph.layers import shuffle_kernel

_FEWEST_ROUNDS = 6
_SECONDS = 0.25


def memory_needed(shape: Shape, scale: int) -> int:
    """Roughly the bytes that a case takes: TensorFlow, the tensors and the phase shift's graphs."""
    count, height, width, depth = shape
    slices = depth // scale**2 * (height + width)
    return 700 * 2**20 + 10 * 4 * count * height * width * depth + 90_000 * slices


def time_layer(device: Device, shape: Shape, scale: int) -> LayerRow:
    if device.id == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # or TensorFlow starts every card, broken or not
    from neural_enlarge.engines.tensorflow.quiet_import import tf

    try:
        with tf.device(_prepare(device)):
            return _measure(shape, scale, _SECONDS)
    except tf.errors.ResourceExhaustedError:
        raise OutOfMemory("ran out of memory") from None


@functools.cache
def _prepare(device: Device) -> str:
    """Set the device up as for enlarging, and pay TensorFlow's one-off costs outside any row."""
    from neural_enlarge.engines.tensorflow.model import device_name
    from neural_enlarge.engines.tensorflow.quiet_import import tf

    placement = device_name(device)
    with tf.device(placement):
        _measure((1, 2, 2, 4), 2, seconds=0)
    return placement


def _measure(shape: Shape, scale: int, seconds: float) -> LayerRow:
    from neural_enlarge.engines.tensorflow.quiet_import import tf
    from neural_enlarge.engines.tensorflow.subpixel import deconvolution, phase_shift

    count, height, width, depth = shape
    channels = depth // scale**2
    # `identity` copies to the device now, so that no transfer is timed.
    x = tf.identity(np.random.default_rng(0).standard_normal(shape, np.float32))
    upstream = tf.reshape(x, (count, height * scale, width * scale, channels))
    kernel = shuffle_kernel(scale, channels)  # a constant of the graph, as when enlarging
    methods: dict[str, Callable[[Any], Any]] = {
        "deconv": lambda x: deconvolution(x, kernel),
        "depth_to_space": lambda x: tf.nn.depth_to_space(x, scale),
        "phase_shift": lambda x: phase_shift(x, scale),
    }

    def gradient(method: Callable[[Any], Any], x: Any, upstream: Any) -> Any:
        # Only the gradient is returned, so TensorFlow prunes the forward pass from the graph.
        return tf.gradients(method(x), x, upstream)[0]

    def finished(function: Callable[..., Any], *args: Any) -> Callable[[], Any]:
        graph = tf.function(function, autograph=False)
        if "GPU" not in x.device:
            return lambda: graph(*args)
        return lambda: (graph(*args), tf.test.experimental.sync_devices())[0]

    matches = []

    def check(name: str, result: Any) -> None:
        """Hold each method to the definition. `depth_to_space` reads channels in its own order."""
        if name == "depth_to_space":
            cells = x.numpy().reshape(count, height, width, scale, scale, channels)
            expected = cells.transpose(0, 1, 3, 2, 4, 5)
        else:
            cells = x.numpy().reshape(count, height, width, channels, scale, scale)
            expected = cells.transpose(0, 1, 5, 2, 4, 3)
        matches.append(np.array_equal(result.numpy(), expected.reshape(upstream.shape)))

    forward = race({n: finished(m, x) for n, m in methods.items()}, _FEWEST_ROUNDS, seconds, check)
    backward = race(
        {n: finished(functools.partial(gradient, m), x, upstream) for n, m in methods.items()},
        _FEWEST_ROUNDS,
        seconds,
    )
    timings = {
        name: replace(
            forward[name],
            backward_first_call_s=back.first_call_s,
            backward_s=back.median_s,
            backward_spread_s=back.spread_s,
        )
        for name, back in backward.items()
    }
    return LayerRow(shape=shape, scale=scale, identical=all(matches), **timings)
