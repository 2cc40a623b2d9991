"""What the work would take with nothing around it."""

import math
import os
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from neural_enlarge.engines.devices.discovery import open_engine
from neural_enlarge.engines.processor import has_bfloat16
from neural_enlarge.enlarging.scheduler import seconds_a_pixel
from neural_enlarge.models.library.library import load_model
from neural_enlarge.pictures.formats import choose_format
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import write_picture
from neural_enlarge.settings import Settings

_engine = cache(open_engine)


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
    return pixels * _seconds_a_pixel(model, scale, np.uint8) + codecs / os.cpu_count()


def network_rate(model: str, scale: int, precision: str) -> float:
    """Multiply-adds a second, as a direct convolution needs them, without a tile's overlap."""
    dtype = np.float32 if precision == "float32" and has_bfloat16() else np.uint8
    return load_model(model).networks[scale].multiply_adds / _seconds_a_pixel(model, scale, dtype)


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


def _seconds_a_pixel(model: str, scale: int, dtype: type) -> float:
    network, engine = load_model(model).networks[scale], _engine("cpu")
    side = engine.tile_side(network)
    tile = np.random.default_rng(0).integers(0, 2, (side + 2 * network.reach,) * 2 + (3,))
    tile = tile.astype(dtype)
    return float(np.median([seconds_a_pixel(engine, network, tile) for _ in range(25)]))


def _median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(13):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return float(np.median(times))
