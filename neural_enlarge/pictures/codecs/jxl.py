"""Reading and writing JPEG XL, by libjxl."""

import struct
from dataclasses import replace
from types import ModuleType
from typing import BinaryIO, NamedTuple

import numpy as np

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures import compression_damage
from neural_enlarge.pictures.codecs.heif import boxes, heic
from neural_enlarge.pictures.colour import profiles
from neural_enlarge.pictures.metadata import upright
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import Header, Metadata, Picture, has_alpha

_BARE = b"\xff\x0a"
_LINEAR, _SRGB_CURVE = 8, 13  # of ITU-T H.273
_HEADER_BYTES = 2**16


class _Flags(NamedTuple):
    """What the library does not pass on."""

    kinds: set[bytes]  # of the container's boxes
    has_preview: bool = False
    animated: bool = False
    lossless: bool = False


def read_header(file: BinaryIO) -> Header:
    library, start = _library(), _start_of_picture(file)
    try:
        about = library.probe(start[0])
    except RuntimeError:  # its colour profile is long
        file.seek(0)
        about = library.probe(file.read())
    channels, bits = about.num_color_channels + about.has_alpha, 8 + 8 * (about.bits_per_sample > 8)
    return Header("jxl", ((about.width, about.height),), channels, bits, _flags(*start).lossless)


def read(file: BinaryIO) -> Picture:
    library, flags = _library(), _flags(*_start_of_picture(file))
    data = file.read()
    about = library.probe(data)
    dtype = np.dtype("uint16" if about.bits_per_sample > 8 else "uint8")
    primaries, transfer = _code_points(about.icc or b"")
    is_coded = primaries in (1, 9, 11, 12) and transfer in (
        _LINEAR,
        _SRGB_CURVE,
        profiles.PQ,
        profiles.HLG,
    )
    notes: list[Note] = []
    if is_coded and transfer == _LINEAR:  # in whole numbers it would lose its shadows
        pixels = _with_srgb_curve(library.decode_to_numpy(data, dtype="float32")[1], dtype, notes)
        transfer = _SRGB_CURVE
    else:
        pixels = library.decode_to_numpy(data, dtype=dtype.name)[1]
    if flags.animated:
        notes.append(Note("only the last frame was kept: JPEG XL animations are read as stills"))
    block = about.exif and about.exif[4 + int.from_bytes(about.exif[:4]) :]
    metadata = Metadata(
        None if is_coded else about.icc, exif=block, xmp=about.xmp, has_preview=flags.has_preview
    )
    if b"jhgm" in flags.kinds:
        notes.append(Note("its HDR gain map was left out: that of JPEG XL cannot be read"))
    coding = boxes.Coding(primaries, transfer, has_credentials=b"jumb" in flags.kinds)
    picture = heic.as_coded(Picture((pixels,), 0, tuple(notes), metadata), coding)
    damage = 0.0 if flags.lossless else compression_damage.LOSSY
    return upright.finished(replace(picture, damage=damage), 1)  # the decoder has turned it


def write(output: Output, file: BinaryIO) -> None:
    library, metadata = _library(), output.picture.metadata
    pixels = np.ascontiguousarray(output.whole(output.picture.frames[0]))
    # Lossy JPEG XL discards the colour under clear pixels.
    lossless = output.format.lossless or (has_alpha(pixels) and output.settings.alpha == "data")
    profile = metadata.icc if metadata.icc != profiles.srgb() else None
    if profile and pixels.shape[2] < 3 and profiles.space_of(profile) != b"GRAY":
        pixels = pixels.take([0, 0, 0, 1][: pixels.shape[2] + 2], axis=2)
    if profile and (points := dict(metadata.png_colour).get(b"cICP")):
        profile = _with_code_points(profile, points)
    # As libjxl maps quality to its "distance", but below 30 no further than the binding takes.
    distance = 0.1 + (100 - output.quality) * 0.09 + max(30 - output.quality, 0) * 0.2
    speed = library.EncoderSpeed.Thunder if lossless else library.EncoderSpeed.Falcon
    options = {
        "icc": profile,
        "exif": metadata.exif and bytes(4) + metadata.exif,
        "xmp": metadata.xmp,
    }
    file.write(
        output.interruptibly(
            lambda: library.encode_from_numpy(
                pixels, lossless=lossless, quality=distance, speed=speed, **options
            )
        )
    )


def _library() -> ModuleType:
    try:
        import pyjpegxl
    except ModuleNotFoundError as error:
        raise PictureError(
            "this copy of Neural Enlarge was built without JPEG XL; use JPEG or PNG"
        ) from error
    return pyjpegxl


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
        return _Flags(kinds)
    has_preview = False
    if bits(1):
        bits(3)  # the orientation
        if bits(1):
            skip_size((5,), (9, 13, 18, 30))
        if has_preview := bool(bits(1)):
            skip_size((0, 0, 5, 9), (6, 8, 10, 12))
        if bits(1):
            return _Flags(kinds, has_preview, animated=True)

    def skip_depth() -> None:
        is_float = bits(1)
        coded(0, 0, 0, 6)
        bits(4 * is_float)

    skip_depth()
    bits(1)
    if (extra_channels := bits(2)) > 1:  # more than alpha
        return _Flags(kinds, has_preview)
    if extra_channels and not bits(1):
        coded(0, 0, 4, 6)  # its kind
        skip_depth()
        coded(0, 0, 0, 3)
        bits(8 * coded(0, 4, 5, 10) + 1)  # its name, and whether it is premultiplied
    is_xyb = bits(1)  # the colour space of lossy files
    return _Flags(kinds, has_preview, lossless=not is_xyb and b"jbrd" not in kinds)


def _tags(profile: bytes) -> list[tuple[bytes, int, int]]:
    return list(struct.iter_unpack(">4sII", profile[132:][: 12 * int.from_bytes(profile[128:132])]))


def _code_points(profile: bytes) -> tuple[int, int]:
    """The primaries and the curve, which libjxl notes in the profiles that it makes up."""
    found = [profile[offset + 8 :] for name, offset, _ in _tags(profile) if name == b"cicp"]
    if found:
        return found[0][0], found[0][1]
    for ending, transfer in (("_SRG", _SRGB_CURVE), ("_Lin", _LINEAR)):
        if any(f"Gra_D65_{use}{ending}".encode("utf-16-be") in profile for use in ("Per", "Rel")):
            return 1, transfer
    return 2, 2


def _with_code_points(profile: bytes, points: bytes) -> bytes:
    """The profile with a `cicp` tag, from which libjxl takes an HDR curve."""
    tags = _tags(profile)
    if any(name == b"cicp" for name, _, _ in tags):
        return profile
    body = profile[132 + 12 * len(tags) :] + bytes(-len(profile) % 4)
    end = 144 + 12 * len(tags) + len(body)
    tags = [*((name, offset + 12, size) for name, offset, size in tags), (b"cicp", end, 12)]
    table = len(tags).to_bytes(4) + b"".join(struct.pack(">4sII", *tag) for tag in tags)
    return (end + 12).to_bytes(4) + profile[4:128] + table + body + b"cicp" + bytes(4) + points


def _with_srgb_curve(light: np.ndarray, dtype: np.dtype, notes: list[Note]) -> np.ndarray:
    colour = light[..., : 1 if light.shape[2] < 3 else 3]
    if colour.max() > 1.2 or colour.min() < -0.1:
        notes.append(Note("colours beyond white, or beyond its colour space, were cut off"))
    light.clip(0, 1, out=light)
    colour[...] = np.where(colour < 0.0031308, 12.92 * colour, 1.055 * colour ** (1 / 2.4) - 0.055)
    return np.rint(light * np.iinfo(dtype).max).astype(dtype)
