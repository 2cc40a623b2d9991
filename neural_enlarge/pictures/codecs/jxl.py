"""Reading and writing JPEG XL, by two bindings of libjxl.

Only pyjpegxl has 16 bits and reports the colours that it decodes to. But it puts a profile in a
box of its own, which no viewer reads, so pictures that need their profile are written otherwise.
"""

import io
import os
import struct
from dataclasses import replace
from functools import lru_cache, partial
from importlib import import_module
from types import ModuleType
from typing import BinaryIO, NamedTuple

import numpy as np

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.codecs import compression_damage
from neural_enlarge.pictures.codecs.heif import boxes, heic
from neural_enlarge.pictures.codecs.jpeg import writer as jpeg_writer
from neural_enlarge.pictures.colour import conversion, profiles
from neural_enlarge.pictures.metadata import upright
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import Header, Metadata, Picture, has_alpha

_BARE = b"\xff\x0a"
_LINEAR, _SRGB_CURVE = 8, 13  # of ITU-T H.273
_CODED_PRIMARIES = (1, 9, 11, 12)
_CODED_CURVES = (_LINEAR, _SRGB_CURVE, profiles.PQ, profiles.HLG)
_HEADER_BYTES = 2**20  # with the colour profile
_MOST_SPARE_BYTES = 2**24


class _Flags(NamedTuple):
    """What the library does not pass on."""

    has_preview: bool = False
    animated: bool = False
    lossless: bool = False


def read_header(file: BinaryIO) -> Header:
    start, kinds = _start_of_picture(file)
    about = _library("pyjpegxl").probe(start)
    channels, is_deep = about.num_color_channels + about.has_alpha, about.bits_per_sample > 8
    is_linear = _code_points(about.icc or b"") == (1, _LINEAR)
    return Header(
        "jxl",
        ((about.width, about.height),),
        channels,
        16 if is_deep else 8,
        _flags(start, kinds).lossless,
        writable=not is_deep or is_linear or not needs_profile(about.icc),
    )


def read(file: BinaryIO) -> Picture:
    library, (start, kinds) = _library("pyjpegxl"), _start_of_picture(file)
    about, flags = library.probe(start), _flags(start, kinds)
    length = file.seek(0, os.SEEK_END)
    if not flags.animated:  # no still takes more, so gigabytes of junk are not read
        length = min(length, about.width * about.height * 32 + _MOST_SPARE_BYTES)
    file.seek(0)
    dtype = np.dtype("uint16" if about.bits_per_sample > 8 else "uint8")
    primaries, transfer = _code_points(about.icc or b"")
    is_coded = primaries in _CODED_PRIMARIES and transfer in _CODED_CURVES
    notes: list[Note] = []
    if is_coded and transfer == _LINEAR:  # in whole numbers it would lose its shadows
        blocks, light = library.decode_to_numpy(file.read(length), dtype="float32")
        pixels, transfer = _with_srgb_curve(light, dtype, notes), _SRGB_CURVE
    else:
        blocks, pixels = library.decode_to_numpy(file.read(length), dtype=dtype.name)
    if flags.animated:
        notes.append(Note("only the last frame was kept: JPEG XL animations are read as stills"))
    if b"jhgm" in kinds:
        notes.append(Note("its HDR gain map was left out: that of JPEG XL cannot be read"))
    metadata = Metadata(
        icc=None if is_coded else about.icc,
        exif=blocks.exif and blocks.exif[4 + int.from_bytes(blocks.exif[:4]) :],
        xmp=blocks.xmp,
        has_preview=flags.has_preview,
    )
    coding = boxes.Coding(primaries, transfer, has_credentials=b"jumb" in kinds)
    picture = heic.as_coded(Picture((pixels,), 0, tuple(notes), metadata), coding)
    damage = 0.0 if flags.lossless else compression_damage.LOSSY
    return upright.finished(replace(picture, damage=damage), 1)  # the decoder has turned it


def write(output: Output, file: BinaryIO) -> None:
    """A picture that needs its profile has to be in 8 bits."""
    library, metadata = _library("pyjpegxl"), output.picture.metadata
    pixels = np.ascontiguousarray(output.whole(output.picture.frames[0]))
    # As libjxl maps quality to its "distance", but below 30 no further than the bindings take.
    distance = 0.1 + (100 - output.quality) * 0.09 + max(30 - output.quality, 0) * 0.2
    # Lossy JPEG XL discards the colour under clear pixels.
    lossless = output.format.lossless or (has_alpha(pixels) and output.settings.alpha == "data")
    options: dict[str, object] = {"lossless": lossless, "xmp": metadata.xmp}
    if not needs_profile(metadata.icc):
        speed = library.EncoderSpeed.Thunder if lossless else library.EncoderSpeed.Falcon
        options |= {
            "quality": distance,
            "speed": speed,
            "exif": metadata.exif and bytes(4) + metadata.exif,
        }
        encode = partial(library.encode_from_numpy, pixels, **options)
    elif lossless or has_alpha(pixels):
        options |= {"distance": distance, "effort": 2 if lossless else 3, "exif": metadata.exif}
        profile = profiles.for_rgb(metadata.icc)
        encode = partial(
            _library("pylibjxl").encode, conversion.as_rgb(pixels), icc=profile, **options
        )
    else:  # a repacked JPEG is half the size of what pylibjxl makes of a photo
        plain = replace(output.picture, frames=(pixels,), gain_map=None)
        jpeg_writer.write(replace(output, picture=plain, gamma=None), jpeg := io.BytesIO())
        encode = partial(library.jpeg_to_jxl, jpeg.getvalue())
    file.write(output.interruptibly(encode))


@lru_cache(maxsize=16)
def needs_profile(profile: bytes | None) -> bool:
    """Whether colours look different under it than as sRGB."""
    if not (profile and conversion.suits(profile, 1)):
        return False
    levels = np.arange(0, 256, 51, dtype=np.uint8)
    is_grey = profiles.space_of(profile) == b"GRAY"
    samples = np.stack(np.meshgrid(*[levels] * (1 if is_grey else 3)), -1).reshape(
        6, -1, 1 if is_grey else 3
    )
    return np.abs(conversion.to_srgb(samples, profile).astype(int) - samples).mean() > 0.5


def _library(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise PictureError(
            "this copy of Neural Enlarge was built without JPEG XL; use JPEG or PNG"
        ) from error


def _start_of_picture(file: BinaryIO) -> tuple[bytes, set[bytes]]:
    """The first bytes of the codestream, and the kinds of boxes around it. Rewinds the file."""
    file.seek(0)
    start, kinds = file.read(_HEADER_BYTES), set()
    if not start.startswith(_BARE):
        start = b""
        for kind, size in boxes.top_boxes(file):
            kinds.add(file.read(4) if kind == b"brob" else kind)
            if kind in (b"jxlc", b"jxlp") and len(start) < _HEADER_BYTES:
                start += file.read(min(size, _HEADER_BYTES))[4 * (kind == b"jxlp") :]
    file.seek(0)
    if len(start) < 4:
        raise EOFError
    return start, kinds


def _flags(start: bytes, kinds: set[bytes]) -> _Flags:
    """From the bit fields of the image header (ISO/IEC 18181-1)."""
    rest = int.from_bytes(start[2:256], "little")

    def bits(count: int) -> int:
        nonlocal rest
        rest, value = divmod(rest, 1 << count)
        return value

    def coded(*widths: int) -> int:
        return bits(widths[bits(2)])

    def skip_size(small: tuple[int, ...], large: tuple[int, ...]) -> None:
        widths = small if bits(1) else large
        for is_height in True, False:
            if is_height or not bits(3):  # else the width follows from a ratio
                coded(*widths) if len(widths) > 1 else bits(*widths)

    skip_size((5,), (9, 13, 18, 30))
    if bits(1):  # all defaults
        return _Flags()
    has_preview = False
    if bits(1):
        bits(3)  # the orientation
        if bits(1):
            skip_size((5,), (9, 13, 18, 30))
        if has_preview := bool(bits(1)):
            skip_size((0, 0, 5, 9), (6, 8, 10, 12))
        if bits(1):
            return _Flags(has_preview, animated=True)

    def skip_depth() -> None:
        is_float = bits(1)
        coded(0, 0, 0, 6)
        bits(4 * is_float)

    skip_depth()
    bits(1)
    if (extra_channels := bits(2)) > 1:  # more than alpha
        return _Flags(has_preview)
    if extra_channels and not bits(1):
        coded(0, 0, 4, 6)  # its kind
        skip_depth()
        coded(0, 0, 0, 3)
        bits(8 * coded(0, 4, 5, 10) + 1)  # its name, and whether it is premultiplied
    is_xyb = bits(1)  # the colour space of lossy files
    return _Flags(has_preview, lossless=not is_xyb and b"jbrd" not in kinds)


def _code_points(profile: bytes) -> tuple[int, int]:
    """The primaries and the curve, which libjxl notes in the profiles that it makes up."""
    table = profile[132:][: 12 * int.from_bytes(profile[128:132])]
    for name, offset, _ in struct.iter_unpack(">4sII", table):
        if name == b"cicp":
            return profile[offset + 8], profile[offset + 9]
    for ending, transfer in (("_SRG", _SRGB_CURVE), ("_Lin", _LINEAR)):
        if any(f"Gra_D65_{use}{ending}".encode("utf-16-be") in profile for use in ("Per", "Rel")):
            return 1, transfer
    return 2, 2


def _with_srgb_curve(light: np.ndarray, dtype: np.dtype, notes: list[Note]) -> np.ndarray:
    colour = light[..., : 1 if light.shape[2] < 3 else 3]
    if colour.max() > 1.2 or colour.min() < -0.1:
        notes.append(Note("colours beyond white, or beyond its colour space, were cut off"))
    light.clip(0, 1, out=light)
    colour[...] = np.where(colour < 0.0031308, 12.92 * colour, 1.055 * colour ** (1 / 2.4) - 0.055)
    return np.rint(light * np.iinfo(dtype).max).astype(dtype)
