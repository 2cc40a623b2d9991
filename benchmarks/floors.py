"""What the work would take with nothing around it."""

import math
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np

from neural_enlarge.engines.checks import chart_for
from neural_enlarge.engines.loading import load
from neural_enlarge.models.library.library import load_model
from neural_enlarge.pictures.formats import choose_format
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import write_picture
from neural_enlarge.settings import Settings


def network_and_codecs(source: Path, output: Path, model: str, scale: int) -> float:
    """The network's time for as many pixels in full tiles, plus the codecs' over all cores."""
    from neural_enlarge import enlarge

    output.mkdir()
    codecs = pixels = 0.0
    for path in source.iterdir():
        began = time.perf_counter()
        header = read_header(path)
        frame = read_picture(path, header).frames[0]
        codecs += time.perf_counter() - began
        larger = Picture((enlarge(frame, scale, model="fast", device="cpu"),))
        began = time.perf_counter()
        write_picture(larger, output / path.name, choose_format(header, Settings()), Settings())
        codecs += time.perf_counter() - began
        pixels += math.prod(header.size)
    return pixels * _seconds_per_pixel(model, scale) + codecs / os.cpu_count()


def network_rate(model: str, scale: int, precision: str) -> float:
    """Multiply-adds a second, as a direct convolution needs them, without a tile's overlap."""
    with patch.dict(os.environ, NEURAL_ENLARGE_PRECISION=precision):
        return load_model(model).specs[scale].multiply_adds / _seconds_per_pixel(model, scale)


def peak_rate(precision: str) -> float:
    from neural_enlarge.engines.tensorflow.quiet_import import tf

    matrix = tf.ones((3072, 3072), precision)
    image = tf.ones((1, 130, 130, 256), precision)
    kernel = np.ones((3, 3, 256, 256), image.dtype.as_numpy_dtype)
    product = tf.function(lambda a: a @ a)
    convolution = tf.function(lambda x: tf.nn.conv2d(x, kernel, 1, "VALID"))
    return max(
        3072**3 / _median_seconds(lambda: product(matrix)),
        128**2 * 9 * 256**2 / _median_seconds(lambda: convolution(image)),
    )


def _seconds_per_pixel(model: str, scale: int) -> float:
    """Of full tiles without their overlap, with all of the engine's threads busy."""
    loaded = load(load_model(model).specs[scale], "cpu")
    side, count = loaded.tile_side, 2 * loaded.concurrency
    tile = chart_for(loaded.spec, side + 2 * loaded.overlap)
    with ThreadPoolExecutor(loaded.concurrency) as pool:
        seconds = _median_seconds(
            lambda: list(pool.map(lambda _: loaded.run(tile, 0, "deconv"), range(count)))
        )
    return seconds / count / side**2


def _median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(13):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return float(np.median(times))
