"""Checking colour profiles, and bringing other kinds of samples to grey or RGB."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from neural_enlarge.pictures.colour import profiles
from neural_enlarge.pictures.notes import Note

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_LARGEST_MEASUREMENT = 1e30  # beyond it lie the values that programs use for "no data"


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


def from_cmyk(ink: np.ndarray, profile: bytes | None) -> tuple[np.ndarray, Note]:
    """CMYK, with any alpha, as sRGB; and the note that says so."""
    tagged = profile is not None and profiles.space_of(profile) == b"CMYK" and is_valid(profile)
    pixels = _printed(ink[..., :4], profile if tagged else None)
    if not tagged:
        pixels = _with_true_black(pixels, ink)
    how = (
        "through its profile" if tagged else "as a usual press prints them, since it has no profile"
    )
    note = Note(f"its print colours (CMYK) were converted to screen colours (sRGB) {how}")
    return np.dstack([pixels, ink[..., 4:]]), note


def _printed(ink: np.ndarray, profile: bytes | None) -> np.ndarray:
    from neural_enlarge.pictures import vips

    image = vips.from_array(ink, "cmyk")
    vips.set_blob(image, "icc-profile-data", profile)
    with vips.errors():
        shown = image.icc_transform(
            "srgb",
            embedded=profile is not None,
            input_profile="cmyk",
            intent="relative",
            black_point_compensation=True,
            depth=8 * ink.itemsize,
        )
        return vips.to_array(shown)


def _with_true_black(pixels: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """libvips's press prints black as purple, be it from black ink or from all of the other three.

    Curves make the black ink neutral, and the last part of the other three fades to black.
    """
    curves, top = _neutral_curves(ink.dtype), np.iinfo(ink.dtype).max
    result = np.empty_like(pixels)
    for channel, curve in enumerate(curves):
        result[..., channel] = curve[pixels[..., channel]]
    common = np.minimum(np.minimum(ink[..., 0], ink[..., 1]), ink[..., 2])
    heavy = common > 0.75 * top
    result[heavy] = np.rint(result[heavy] * (1 - (common[heavy, None] / top * 4 - 3) ** 2))
    return result


@lru_cache(maxsize=2)
def _neutral_curves(dtype: np.dtype) -> list[np.ndarray]:
    top = np.iinfo(dtype).max
    ink = np.zeros((1, 18, 4), dtype)
    ink[..., 3] = np.linspace(top, 0, 18)
    greys = _printed(ink, None)[0].astype(float)
    neutral = np.interp(greys.mean(axis=1), (greys[0].mean(), top / 4, top), (0, top / 4, top))
    return [np.rint(np.interp(range(top + 1), ramp, neutral)).astype(dtype) for ramp in greys.T]


def from_lab(lab: np.ndarray, bits: int) -> tuple[np.ndarray, Note]:
    """CIELAB under D50, with L from 0 to 100 and any alpha from 0 to 1, as sRGB; and a note."""
    from neural_enlarge.pictures import vips

    with vips.errors():
        image = vips.from_array(lab[..., :3].astype(np.float32, copy=False), "lab")
        shown = image.icc_export(output_profile="srgb", intent="relative", depth=bits)
        pixels = vips.to_array(shown)
    alpha = np.rint(lab[..., 3:] * (2**bits - 1)).astype(pixels.dtype)
    return np.dstack([pixels, alpha]), Note(
        "its Lab colours were converted to screen colours (sRGB)"
    )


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


def full_range(pixels: np.ndarray) -> np.ndarray:
    """Video's levels, where black is 16 and white is 235 of 256, as ordinary ones."""
    top = np.iinfo(pixels.dtype).max
    curve = np.interp(np.arange(top + 1) / (top + 1), (16 / 256, 235 / 256), (0, top))
    colours = 1 if pixels.shape[2] < 3 else 3
    widened = np.rint(curve).astype(pixels.dtype)[pixels[..., :colours]]
    return np.dstack([widened, pixels[..., colours:]])


def from_wide_samples(samples: np.ndarray, no_data: float | None = None) -> tuple[np.ndarray, Note]:
    """Floating-point, signed or 32-bit samples as 16-bit ones; and the note that says how.

    Samples that hold no measurement become black, and have no say in the range.
    """
    with np.errstate(over="ignore"):
        values = samples.astype(np.float32)
        is_missing = ~(np.abs(values) < _LARGEST_MEASUREMENT)
        if no_data is not None:
            is_missing |= samples == (
                samples.dtype.type(no_data) if samples.dtype.kind == "f" else no_data
            )
    values[is_missing] = 0
    colours = 1 if values.shape[2] < 3 else 3
    colour, alpha = values[..., :colours], values[..., colours:]
    black, top = _range_of(colour, ~is_missing[..., :colours])
    colour -= black
    colour *= 65535 / (top - black)
    if alpha.size:
        alpha *= 65535 / max(float(alpha.max()), 1.0)
    values[is_missing] = 0
    pixels = np.rint(values.clip(0, 65535, out=values), out=values).astype(np.uint16)
    kind = "floating-point" if samples.dtype.kind == "f" else f"{samples.dtype.name}"
    text = f"its {kind} values became 16-bit, from {black:.4g} as black to {top:.4g} as white"
    return pixels, Note(text + "; areas with no data are black" * bool(is_missing.any()))


def _range_of(colour: np.ndarray, is_valid: np.ndarray) -> tuple[float, float]:
    """No tag says what black and white are, so the values have to."""
    if not is_valid.any():
        return 0, 1
    low = float(colour.min(where=is_valid, initial=np.inf))
    high = float(colour.max(where=is_valid, initial=-np.inf))
    if low >= -0.25 * high:
        # A photograph's highlights may be far above its white; measurements must not be clipped.
        some = colour[::4, ::4][is_valid[::4, ::4]]
        usual = float(np.quantile(some, 0.75)) if colour.shape[2] == 3 and some.size else high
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
def _transform(profile: bytes) -> ImageCmsTransform:
    from PIL import ImageCms

    source = io.BytesIO(profiles.for_rgb(profile) or profiles.srgb())
    # Without the one-pixel cache a transform can be shared between threads.
    flags = ImageCms.Flags.NOCACHE
    return ImageCms.buildTransform(
        source, ImageCms.createProfile("sRGB"), "RGB", "RGB", flags=flags
    )
