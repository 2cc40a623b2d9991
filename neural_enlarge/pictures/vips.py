"""libvips, set up for our use. Import this module only where it is needed."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyvips
from pyvips import GValue, Image, Source

__all__ = ["GValue", "Image", "Source", "errors", "from_array", "set_blob", "to_array"]

# The cache would hold on to pictures that are long done.
pyvips.cache_set_max(0)


def from_array(pixels: np.ndarray, interpretation: str) -> Image:
    """An image on the array's own memory."""
    pixels = np.ascontiguousarray(pixels)
    height, width, channels = pixels.shape
    format = {"uint8": "uchar", "uint16": "ushort", "float32": "float"}[pixels.dtype.name]
    image = Image.new_from_memory(pixels.data, width, height, channels, format)
    return image.copy(interpretation=interpretation)


def to_array(image: Image) -> np.ndarray:
    return image.numpy().reshape(image.height, image.width, image.bands)


def set_blob(image: Image, name: str, data: bytes | None) -> None:
    if data:
        image.set_type(GValue.blob_type, name, data)


@contextmanager
def errors() -> Iterator[None]:
    """Raise libvips's errors as ValueError, as the other codecs do."""
    try:
        yield
    except pyvips.Error as error:
        lines = (error.detail or error.message).strip().splitlines()
        raise ValueError(lines[0] if lines else error.message) from error
