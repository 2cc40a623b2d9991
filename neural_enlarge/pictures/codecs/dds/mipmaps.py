"""A texture's smaller copies. Each channel is averaged alone, since alpha is often data."""

from functools import cache

import numpy as np
from PIL import Image

from neural_enlarge.measures import Size
from neural_enlarge.pictures.picture import has_alpha, size_of


def halved(pixels: np.ndarray, srgb: bool, normals: bool) -> np.ndarray:
    """The next level. sRGB colour is averaged as light, and normals stay unit vectors."""
    width, height = size_of(pixels)
    size, channels = (max(width // 2, 1), max(height // 2, 1)), pixels.shape[2]
    if pixels.dtype == np.uint8 and channels != 2 and not srgb:
        mode = {1: "L", 3: "RGB", 4: "CMYK"}[channels]  # as RGBA, colour would be weighted by alpha
        image = Image.frombuffer(mode, (width, height), pixels, "raw", mode, 0, 1)
        smaller = np.atleast_3d(np.array(_reduced(image, size)))
    else:
        smaller = np.empty((size[1], size[0], channels), pixels.dtype)
        for channel in range(channels):
            is_light = srgb and channel < channels - has_alpha(pixels)
            plane = pixels[..., channel]
            plane = _light().take(plane) if is_light else plane.astype(np.float32)
            mean = np.rint(np.asarray(_reduced(Image.fromarray(plane), size))).astype(np.uint16)
            smaller[..., channel] = _levels().take(mean) if is_light else mean
    if normals and channels >= 3:
        _normalise(smaller)
    return smaller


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
def _light() -> np.ndarray:
    """The light of each sRGB level, from 0 to 65,535."""
    level = np.arange(256, dtype=np.float32) / 255
    return 65535 * np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


@cache
def _levels() -> np.ndarray:
    return np.rint(np.interp(np.arange(65536), _light(), np.arange(256))).astype(np.uint8)
