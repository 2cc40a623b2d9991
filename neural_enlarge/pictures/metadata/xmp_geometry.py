"""What XMP says of the pixels' size and orientation, and its correction after enlarging."""

import re
from contextlib import suppress
from functools import partial

from neural_enlarge.pictures.picture import Size


def _property(name: bytes, value: bytes = rb"[0-9]+(?:\.[0-9]+)?") -> re.Pattern[bytes]:
    """As an attribute or an element. The groups are what leads up to the value, and the value."""
    return re.compile(rb"((?:%b)(?:\s*=\s*[\"']|>)\s*)(%b)" % (name, value))


def _structure(name: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"<%b\b.{0,2000}?(?:/>|</%b>)" % (name, name), re.DOTALL)


_ORIENTATION = _property(b"tiff:Orientation", b"[0-9]+")
_SIDES = (
    _property(rb"(?:tiff|exif):(?:ImageWidth|PixelXDimension)"),
    _property(rb"(?:tiff|exif):(?:Image(?:Length|Height)|PixelYDimension)"),
)
_RESOLUTIONS = tuple(_property(b"tiff:%cResolution" % axis, b"[0-9./]+") for axis in b"XY")
_RESOLUTION_UNIT = _property(b"tiff:ResolutionUnit")

_REGION, _REGION_CANVAS = _structure(b"mwg-rs:Area"), _structure(b"mwg-rs:AppliedToDimensions")
_TRANSPOSED = bytes.maketrans(b"xywh", b"yxhw")


def orientation(packet: bytes | None) -> int:
    match = _ORIENTATION.search(packet or b"")
    return int(match[2][:2]) if match else 1


def correct(packet: bytes, size: Size, dpi: tuple[float, float] | None, turn: int) -> bytes:
    """Make the packet true of pixels of this size and resolution, after orientation `turn`."""
    packet = _set(_ORIENTATION, b"1", packet)
    for pattern, length in zip(_SIDES, size, strict=True):
        packet = _set(pattern, b"%d" % length, packet)
    if dpi:
        for pattern, dots in zip(_RESOLUTIONS, dpi, strict=True):
            packet = _set(pattern, b"%d/100" % round(dots * 100), packet)
        packet = _set(_RESOLUTION_UNIT, b"2", packet)
    packet = _REGION.sub(lambda area: _turned_region(area[0], turn), packet)
    packet = _REGION_CANVAS.sub(lambda canvas: _resized_canvas(canvas[0], size), packet)
    if b"GPano:" in packet:
        packet = _scaled_panorama(packet, b"Width", b"Left", size[0])
        packet = _scaled_panorama(packet, b"Height", b"Top", size[1])
    return packet


def _set(pattern: re.Pattern[bytes], value: bytes, packet: bytes) -> bytes:
    return pattern.sub(rb"\g<1>" + value, packet)


def _turned_region(area: bytes, turn: int) -> bytes:
    """A face's centre and size are fractions of the picture as it was stored."""
    if turn in (5, 6, 7, 8):
        area = re.sub(rb"(?<=stArea:)[xywh]\b", lambda m: m[0].translate(_TRANSPOSED), area)
    for axis, turns in ((b"x", (2, 3, 6, 7)), (b"y", (3, 4, 7, 8))):
        if turn in turns:
            centre = _property(b"stArea:" + axis)
            area = centre.sub(lambda m: b"%b%.6f" % (m[1], 1 - float(m[2])), area)
    return area


def _resized_canvas(canvas: bytes, size: Size) -> bytes:
    for name, length in zip((b"stDim:w", b"stDim:h"), size, strict=True):
        canvas = _set(_property(name), b"%d" % length, canvas)
    return canvas


def _scaled_panorama(packet: bytes, side: bytes, edge: bytes, length: int) -> bytes:
    """A photo sphere gives its place in the whole view in pixels."""
    if own := _property(b"GPano:CroppedAreaImage%bPixels" % side).search(packet):
        names = b"GPano:(?:CroppedAreaImage%b|FullPano%b|CroppedArea%b)Pixels" % (side, side, edge)
        with suppress(ArithmeticError, ValueError):
            return _property(names).sub(partial(_scaled, length / float(own[2])), packet)
    return packet


def _scaled(factor: float, match: re.Match[bytes]) -> bytes:
    return b"%b%d" % (match[1], round(float(match[2]) * factor))
