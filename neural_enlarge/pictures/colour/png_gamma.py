"""PNG's gAMA and cHRM chunks, and their meaning for other formats."""

import struct
from dataclasses import replace
from functools import lru_cache

import numpy as np

from neural_enlarge.pictures.colour import profiles
from neural_enlarge.pictures.picture import Metadata


def declared(chunks: dict[bytes, bytes]) -> tuple[float | None, profiles.Primaries]:
    """The display gamma and the primaries, unless a later kind of chunk overrules them."""
    if chunks.keys() & {b"cICP", b"iCCP", b"sRGB"}:
        return None, profiles.SRGB_PRIMARIES
    inverse, points = int.from_bytes(chunks.get(b"gAMA", b"")), chunks.get(b"cHRM", b"")
    primaries: profiles.Primaries = profiles.SRGB_PRIMARIES
    if len(points) == 32 and any(points[4:8]):
        primaries = tuple(value / 1e5 for value in struct.unpack(">8I", points))
    return (1e5 / inverse if 100 < inverse < 10**7 else None), primaries


def to_bake(metadata: Metadata, grey: bool) -> tuple[float | None, Metadata]:
    """An unusual gamma to convert to sRGB's curve, and the metadata after that.

    Lossy coding, rounding to 8 bits and flattening all assume a curve close to sRGB's: under
    linear light, an error of one level in the shadows shows as thirteen.
    """
    gamma, primaries = declared(dict(metadata.png_colour))
    grey_profile = profiles.of_gamma(gamma, profiles.SRGB_PRIMARIES, True)
    if grey_profile is None or metadata.icc != profiles.of_gamma(gamma, primaries, grey):
        return None, metadata
    return gamma, replace(metadata, icc=profiles.of_gamma(None, primaries, grey), png_colour=())


def baked(pixels: np.ndarray, gamma: float) -> np.ndarray:
    """The same light under sRGB's curve."""
    colours = 1 if pixels.shape[2] < 3 else 3
    curve = _curve(gamma, pixels.dtype)
    return np.dstack([curve[pixels[..., :colours]], pixels[..., colours:]])


@lru_cache(maxsize=4)
def _curve(gamma: float, dtype: np.dtype) -> np.ndarray:
    top = np.iinfo(dtype).max
    light = np.linspace(0, 1, top + 1) ** gamma
    coded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(coded * top).astype(dtype)
