"""Gain maps, which say how much brighter each part of a photo is on an HDR screen.

Their numbers come in three forms: ISO 21496-1's bytes, Adobe's and Android's XMP, and Apple's.
"""

import io
import re
import struct
from dataclasses import replace

import numpy as np
from PIL import Image

from neural_enlarge.measures import Size
from neural_enlarge.pictures.metadata import exif, tiff_tags, xmp
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.picture import GainCurve, GainMap, Metadata, size_of

NAMESPACE = {"hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/"}
UNREADABLE = Note("its HDR gain map could not be read, so it shows at ordinary brightness")
ERRORS = (
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    ValueError,
    struct.error,
)

_THREE_CURVES, _BASE_COLOURS, _ONE_DENOMINATOR, _BACKWARD = 0x80, 0x40, 0x08, 0x04
_XMP_CURVE = {
    "GainMapMin": 0,
    "GainMapMax": np.nan,
    "Gamma": 1,
    "OffsetSDR": 1 / 64,
    "OffsetHDR": 1 / 64,
}
_UNIT = 10**6


def from_iso(pixels: np.ndarray, data: bytes) -> GainMap:
    version, flags = struct.unpack_from(">H2xB", data)
    if version or flags & _BACKWARD:
        raise ValueError("an unknown kind of gain map")
    count = 2 + (15 if flags & _THREE_CURVES else 5)
    codes = ("II" + "iiIii" * 3)[:count]
    if flags & _ONE_DENOMINATOR:
        unit, *parts = struct.unpack_from(f">I{codes}", data, 5)
        values = [part / unit for part in parts]
    else:
        parts = list(struct.unpack_from(">" + "".join(code + "I" for code in codes), data, 5))
        values = [part / unit for part, unit in zip(parts[::2], parts[1::2], strict=True)]
    curves = tuple(GainCurve(*values[at : at + 5]) for at in range(2, count, 5))
    return _checked(GainMap(pixels, curves, (values[0], values[1]), bool(flags & _BASE_COLOURS)))


def to_iso(gain_map: GainMap) -> bytes:
    flags = _THREE_CURVES * (len(gain_map.curves) > 1) | _BASE_COLOURS * gain_map.in_base_colours
    values = (*gain_map.headrooms, *(value for curve in gain_map.curves for value in curve))
    fractions = (struct.pack(">iI", round(value * _UNIT), _UNIT) for value in values)
    return struct.pack(">4xB", flags) + b"".join(fractions)


def from_xmp(pixels: np.ndarray, packet: bytes) -> GainMap:
    if re.search(rb"BaseRenditionIsHDR\W+True", packet):
        raise ValueError("an unknown kind of gain map")
    columns = [_numbers(packet, name) or [usual] for name, usual in _XMP_CURVE.items()]
    curves = tuple(GainCurve(*map(float, row)) for row in np.broadcast(*columns))
    least, most = (_numbers(packet, f"HDRCapacity{end}") for end in ("Min", "Max"))
    return _checked(GainMap(pixels, curves, (least[0] if least else 0, most[0])))


def to_xmp(gain_map: GainMap) -> bytes:
    least, most = gain_map.headrooms
    values = {"Version": "1.0", "BaseRenditionIsHDR": "False"}
    values |= {"HDRCapacityMin": f"{least:.6f}", "HDRCapacityMax": f"{most:.6f}"}
    lists = ""
    for name, column in zip(_XMP_CURVE, zip(*gain_map.curves, strict=True), strict=True):
        if len(set(column)) == 1:
            values[name] = f"{column[0]:.6f}"
        else:
            items = "".join(f"<rdf:li>{value:.6f}</rdf:li>" for value in column)
            lists += f"<hdrgm:{name}><rdf:Seq>{items}</rdf:Seq></hdrgm:{name}>"
    # Android reads single values only as attributes.
    attributes = "".join(f' hdrgm:{name}="{value}"' for name, value in values.items())
    return xmp.packet_of(NAMESPACE, lists).replace(b'about=""', b'about=""' + attributes.encode())


def from_apple(pixels: np.ndarray, packet: bytes, photo: Metadata) -> GainMap:
    """By Apple's "Applying Apple HDR effect to your photos": 1 + (headroom − 1) × light."""
    stated = _numbers(packet, "HDRGainMapHeadroom")
    stops = float(np.log2(max(stated[0], 1))) if stated else _stops_by_maker_note(photo.exif)
    stops = max(stops, 0.001)
    level = np.arange(256) / 255
    light = np.where(level < 0.081, level / 4.5, ((level + 0.099) / 1.099) ** (1 / 0.45))
    levels = np.rint(np.log2(1 + (2**stops - 1) * light) / stops * 255).astype(np.uint8)
    return _checked(
        GainMap(levels.take(pixels[..., :1]), (GainCurve(0, stops, 1, 0, 0),), (0, stops))
    )


def fitted(gain_map: GainMap, metadata: Metadata, size: Size) -> GainMap:
    """The map for a result of this size: enlarged, cropped and padded as its picture was."""
    pixels, view = gain_map.pixels, np.reshape(metadata.view, (2, 2))
    is_padded = view.min() < 0 or view.max() > 1
    # As fine as it was, relative to its picture. A coarse map would light up the padding's edge.
    share = 1 if is_padded else min(pixels.shape[1] / (metadata.source_size or size)[0], 1)
    width, height = (max(round(side * share), 1) for side in size)
    inside = view.clip(0, 1)
    place = np.rint((inside - view[0]) / (view[1] - view[0]) * (width, height)).astype(int)
    left, top, right, bottom = place.ravel().tolist()
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    box = tuple((inside * size_of(pixels)).ravel().tolist())
    image = image.resize(
        (max(right - left, 1), max(bottom - top, 1)), Image.Resampling.BICUBIC, box
    )
    if is_padded:
        gain_map, image = _padded(gain_map, image, (width, height), (left, top))
    return replace(gain_map, pixels=np.atleast_3d(np.asarray(image)))


def _padded(
    gain_map: GainMap, image: Image.Image, size: Size, corner: tuple[int, int]
) -> tuple[GainMap, Image.Image]:
    """Padding gets no gain. A curve that does not reach that is widened."""
    curves = tuple(c._replace(low=min(c.low, 0), high=max(c.high, 0)) for c in gain_map.curves)
    image = image.convert("RGB") if len(curves) > 1 else image
    table, neutral = [], []
    for band in range(len(image.getbands())):
        old, new = gain_map.curves[band % len(curves)], curves[band % len(curves)]
        stops = old.low + (old.high - old.low) * (np.arange(256) / 255) ** (1 / old.gamma)
        share = (np.append(stops, 0) - new.low) / (new.high - new.low or 1)
        *levels, none = np.rint(255 * share.clip(0, 1) ** new.gamma).astype(int).tolist()
        table += levels
        neutral.append(none)
    canvas = Image.new(image.mode, size, tuple(neutral))
    canvas.paste(image.point(table), corner)
    return replace(gain_map, curves=curves), canvas


def _checked(gain_map: GainMap) -> GainMap:
    (least, most), curves = gain_map.headrooms, gain_map.curves
    is_finite = (np.abs(curves) < 1000).all() and len(curves) in (1, 3)
    if not (is_finite and 0 <= least <= most < 1000 and min(c.gamma for c in curves) > 0):
        raise ValueError("an unknown kind of gain map")
    return gain_map


def _numbers(packet: bytes, name: str) -> list[float]:
    """A property's value, be it an attribute, an element or a list."""
    pattern = rf""":{name}\s*(?:=\s*["']([^"']*)|>(.*?)</\w+:{name}>)"""
    found = re.search(pattern, packet.decode("latin-1"), re.DOTALL)
    text = re.sub(r"<[^>]*>", " ", found[1] or found[2] or "") if found else ""
    return [float(word) for word in text.replace(",", " ").split()]


def _stops_by_maker_note(block: bytes | None) -> float:
    note = (
        (exif.parse(block) or tiff_tags.Directory())
        .child(tiff_tags.EXIF)
        .data(tiff_tags.MAKER_NOTE)
    )
    # Its offsets count from its own start, so with a TIFF header it reads as a TIFF directory.
    tags = tiff_tags.TagReader(io.BytesIO(b"MM\0*\0\0\0\0" + note[8:])).read(14)[0]
    (headroom,), (gain,) = tags.numbers(33), tags.numbers(48)
    if gain <= 0.01:
        return 1.8 - 20 * gain if headroom < 1 else 3 - 70 * gain
    return 1.601 - 0.101 * gain if headroom < 1 else 2.303 - 0.303 * gain
