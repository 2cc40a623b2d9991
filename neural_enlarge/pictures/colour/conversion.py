"""Checking colour profiles, and bringing other kinds of samples to grey or RGB."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from neural_enlarge.pictures.colour import profiles

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform


@lru_cache(maxsize=16)
def is_valid(profile: bytes) -> bool:
    from PIL import ImageCms

    try:
        ImageCms.ImageCmsProfile(io.BytesIO(profile))
    except OSError:
        return False
    return int.from_bytes(profile[:4]) <= len(profile)


def suits(profile: bytes, channels: int) -> bool:
    """Whether a viewer would use the profile for grey or RGB pixels with this many channels."""
    spaces = (b"RGB", b"GRAY") if channels < 3 else (b"RGB",)
    return profiles.space_of(profile) in spaces and is_valid(profile)


def from_cmyk(ink: np.ndarray, profile: bytes | None) -> tuple[np.ndarray, str]:
    """CMYK, with any alpha, as sRGB; and the note that says so."""
    from neural_enlarge.pictures import vips

    image = vips.from_array(ink[..., :4], "cmyk")
    tagged = profile is not None and profiles.space_of(profile) == b"CMYK" and is_valid(profile)
    if tagged:
        vips.set_blob(image, "icc-profile-data", profile)
    with vips.errors():
        shown = image.icc_transform(
            "srgb",
            embedded=tagged,
            input_profile="cmyk",
            intent="relative",
            black_point_compensation=True,
            depth=8 * ink.itemsize,
        )
        pixels = np.dstack([vips.to_array(shown), ink[..., 4:]])
    how = "its profile" if tagged else "a standard press profile, as it has none"
    return pixels, f"CMYK was converted to sRGB through {how}"


def from_lab(lab: np.ndarray, bits: int) -> tuple[np.ndarray, str]:
    """CIELAB under D50, with L from 0 to 100 and any alpha from 0 to 1, as sRGB; and a note."""
    from neural_enlarge.pictures import vips

    with vips.errors():
        image = vips.from_array(lab[..., :3].astype(np.float32, copy=False), "lab")
        shown = image.icc_export(output_profile="srgb", intent="relative", depth=bits)
        pixels = vips.to_array(shown)
    alpha = np.rint(lab[..., 3:] * (2**bits - 1)).astype(pixels.dtype)
    return np.dstack([pixels, alpha]), "Lab was converted to sRGB"


def to_srgb(pixels: np.ndarray, profile: bytes) -> np.ndarray:
    """8-bit pixels as they look under their profile, for formats that cannot carry one."""
    from PIL import Image

    rgb = Image.fromarray(as_rgb(pixels)[..., :3])
    shown = np.asarray(_transform(profile).apply(rgb))
    colours = 1 if pixels.shape[2] < 3 else 3
    return np.dstack([shown[..., 1] if colours == 1 else shown, pixels[..., colours:]])


def as_rgb(pixels: np.ndarray) -> np.ndarray:
    channels = pixels.shape[2]
    return pixels if channels >= 3 else pixels.take([0, 0, 0, 1][: channels + 2], axis=2)


def to_8_bits(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    return ((pixels.astype(np.uint32) + 128) // 257).astype(np.uint8)


def stretched(pixels: np.ndarray, bits: int) -> np.ndarray:
    """Samples that fill only the top `bits` of 16, with their white raised to 65535."""
    return pixels | (pixels >> bits) if bits < 16 else pixels


def from_wide_samples(samples: np.ndarray) -> tuple[np.ndarray, str]:
    """Floating-point, signed or 32-bit samples as 16-bit ones; and the note that says how."""
    values = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    colours = 1 if values.shape[2] < 3 else 3
    colour, alpha = values[..., :colours], values[..., colours:]
    black, top = _range_of(colour)
    colour -= black
    colour *= 65535 / (top - black)
    if alpha.size:
        alpha *= 65535 / max(float(alpha.max()), 1.0)
    pixels = np.rint(values.clip(0, 65535, out=values), out=values).astype(np.uint16)
    kind = "floating-point" if samples.dtype.kind == "f" else f"{samples.dtype.name}"
    return pixels, f"{kind} samples became 16-bit, from {black:.4g} as black to {top:.4g} as white"


def _range_of(colour: np.ndarray) -> tuple[float, float]:
    """No tag says what black and white are, so the values have to."""
    low, high = float(colour.min()), float(colour.max())
    if low >= -0.25 * high:
        # A photograph's highlights may be far above its white; measurements must not be clipped.
        usual = float(np.quantile(colour[::4, ::4], 0.75)) if colour.shape[2] == 3 else high
        if usual <= 1.5:
            return 0, 1
        for white in (255, 65535):
            if white / 8 < high <= white * 1.1:
                return 0, white
    return min(low, 0), max(high, low + 1)


def unpremultiplied(pixels: np.ndarray) -> np.ndarray:
    top = np.iinfo(pixels.dtype).max
    alpha = pixels[..., -1:].astype(np.uint32)
    colour = (pixels[..., :-1] * np.uint32(top) + alpha // 2) // np.maximum(alpha, 1)
    return np.dstack([np.minimum(colour, top).astype(pixels.dtype), pixels[..., -1:]])


@lru_cache(maxsize=4)
def _transform(profile: bytes) -> "ImageCmsTransform":
    from PIL import ImageCms

    source = io.BytesIO(profiles.for_rgb(profile) or profiles.srgb())
    # Without the one-pixel cache a transform can be shared between threads.
    flags = ImageCms.Flags.NOCACHE
    return ImageCms.buildTransform(
        source, ImageCms.createProfile("sRGB"), "RGB", "RGB", flags=flags
    )
