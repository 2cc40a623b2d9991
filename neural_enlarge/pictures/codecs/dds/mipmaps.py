"""A texture's smaller copies. Each channel is averaged alone, since alpha is often data."""

from functools import cache

import numpy as np
from PIL import Image

from neural_enlarge.measures import Size
from neural_enlarge.pictures.picture import size_of


def halved(pixels: np.ndarray, srgb: bool, normals: bool) -> np.ndarray:
    """The next level. sRGB colour is averaged as light, and normals stay unit vectors."""
    width, height = size_of(pixels)
    size, channels = (max(width // 2, 1), max(height // 2, 1)), pixels.shape[2]
    if srgb and channels >= 3:
        smaller = np.empty((size[1], size[0], channels), pixels.dtype)
        # In strips, which stay in the cache. With an odd height, rows do not pair up.
        step = size[1] if height % 2 else 32
        for top in range(0, size[1], step):
            rows = pixels if height % 2 else pixels[2 * top : 2 * (top + step)]
            _halve_light(rows, smaller[top : top + step])
    elif pixels.dtype == np.uint8 and channels != 2:
        smaller = np.atleast_3d(np.array(_reduced(_image_of(pixels), size)))
    else:
        planes = (Image.fromarray(pixels[..., n].astype(np.float32)) for n in range(channels))
        smaller = np.rint(
            np.dstack([np.asarray(_reduced(plane, size)) for plane in planes])
        ).astype(pixels.dtype)
    if normals and channels >= 3:
        _normalise(smaller)
    return smaller


def _image_of(pixels: np.ndarray) -> Image.Image:
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[pixels.shape[2]]  # RGBA would weight colour by alpha
    return Image.frombuffer(mode, size_of(pixels), pixels, "raw", mode, 0, 1)


def _halve_light(pixels: np.ndarray, into: np.ndarray) -> None:
    for channel, band in enumerate(_image_of(pixels).split()):
        if channel == 3:
            into[..., 3] = _reduced(band, size_of(into))
        else:
            light = _reduced(band.point(_light(), "I"), size_of(into))
            into[..., channel] = _levels().take(np.asarray(light))


def _reduced(image: Image.Image, size: Size) -> Image.Image:
    if image.size == (2 * size[0], 2 * size[1]):
        return image.reduce(2)  # several times quicker
    return image.resize(size, Image.Resampling.BOX)


def _normalise(pixels: np.ndarray) -> None:
    middle = np.float32(np.iinfo(pixels.dtype).max / 2)
    x, y, z = (pixels[..., channel] - middle for channel in range(3))
    scale = middle / np.sqrt(x * x + y * y + z * z)  # never zero: the middle is no whole number
    for channel, part in enumerate((x, y, z)):
        pixels[..., channel] = part * scale + (middle + 0.5)


@cache
def _light() -> list[int]:
    """The light of each sRGB level, from 0 to 65,535."""
    level = np.arange(256, dtype=np.float32) / 255
    light = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    return np.rint(65535 * light).astype(int).tolist()


@cache
def _levels() -> np.ndarray:
    return np.rint(np.interp(np.arange(65536), _light(), np.arange(256))).astype(np.uint8)
