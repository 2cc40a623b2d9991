"""The EXIF and TIFF tags that count in pixels, and their correction after enlarging."""

import re
from contextlib import suppress

from neural_enlarge.pictures.metadata import exif
from neural_enlarge.pictures.metadata.placement import Placement
from neural_enlarge.pictures.metadata.tiff_tags import (
    ASCII,
    DOUBLE,
    EXIF,
    INTEROPERABILITY,
    LONG,
    SHORT,
    Directory,
    Entry,
)

_SIZES = ((exif.WIDTH, exif.HEIGHT), (exif.PIXEL_WIDTH, exif.PIXEL_HEIGHT), (4097, 4098))
_FOCAL_PLANE_RESOLUTIONS = ((41486, 41487), (37390, 37391))
_SUBJECT = (37396, 41492)  # its area and its location
_DESCRIPTION = 270
_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _GEO_KEYS, _CAMERA_MODEL = (
    33550, 33922, 34264, 34735, 50844,
)  # fmt: skip
_PIXEL_IS_POINT = (1025, 0, 1, 2)


def correct(tags: Directory, placement: Placement) -> None:
    """Make the tags true of the result."""
    details = tags.child(EXIF)
    declared = placement.as_declared(*map(details.number, _SIZES[1]))
    if is_calibrated(tags):
        _scale_pair(tags, (exif.X_RESOLUTION, exif.Y_RESOLUTION), placement)
    for directory in (tags, details, details.child(INTEROPERABILITY)):
        if exif.ORIENTATION in directory:
            directory.set(exif.ORIENTATION, SHORT, 1)
        for pair in _SIZES:
            for tag, length in zip(pair, placement.size, strict=True):
                if tag in directory:
                    directory.set(tag, LONG, length)
        for pair in _FOCAL_PLANE_RESOLUTIONS:
            _scale_pair(directory, pair, declared)
        for tag in _SUBJECT:
            if tag in directory and (area := declared.subject(list(directory.numbers(tag)))):
                directory.set(tag, SHORT, *area)
            else:
                directory.remove(tag)
    _correct_description(tags, placement)
    if exif.has_map(tags):
        _correct_map(tags, placement)


def is_calibrated(tags: Directory) -> bool:
    """ImageJ's resolution measures the specimen, not a print, so it grows with the picture."""
    description = tags.data(_DESCRIPTION)
    return description.startswith(b"ImageJ=") and b"\nunit=" in description


def _scale_pair(tags: Directory, pair: tuple[int, int], placement: Placement) -> None:
    if across := tags.number(pair[0]) or tags.number(pair[1]):
        values = placement.lengths(across, tags.number(pair[1]) or across)
        for tag, value in zip(pair, values, strict=True):
            tags.set_ratio(tag, value)


def _correct_description(tags: Directory, placement: Placement) -> None:
    """Microscopes and scientific libraries describe the pixels in text."""
    text = tags.data(_DESCRIPTION)
    if text.startswith(b'{"shape":'):
        tags.remove(_DESCRIPTION)
    elif b"<OME" in text or text.startswith(b"Aperio"):
        for axis, side, scale in zip(b"XY", placement.size, placement.scale, strict=True):
            text = re.sub(rb'(?<=\bSize%c=")\d+' % axis, b"%d" % side, text)
            text = _divided(rb'\bPhysicalSize%c="' % axis, scale, text)
        tags.entries[_DESCRIPTION] = Entry(ASCII, _divided(b"MPP = ", placement.scale[0], text))


def _divided(lead: bytes, divisor: float, text: bytes) -> bytes:
    number = rb"(?<=%b)\d+(?:\.\d*)?(?:[eE][-+]?\d+)?" % lead
    return re.sub(number, lambda match: b"%.12g" % (float(match[0]) / divisor), text)


def _correct_map(tags: Directory, placement: Placement) -> None:
    """GeoTIFF: every spot stays where it is on the ground."""
    (across, down), (left, top) = placement.scale, placement.point(0, 0)
    # Counted from the centre of the first pixel, which is half a pixel in at either size.
    centred = left + (across - 1) / 2, top + (down - 1) / 2
    keys = tags.numbers(_GEO_KEYS)
    if any(keys[at : at + 4] == _PIXEL_IS_POINT for at in range(4, len(keys), 4)):
        left, top = centred
    for tag in (_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _CAMERA_MODEL):
        values = list(tags.numbers(tag))
        tags.remove(tag)
        with suppress(IndexError):  # one that is too short is left out
            if tag == _PIXEL_SCALE:
                values[:2] = values[0] / across, values[1] / down
            elif tag == _TIE_POINTS:
                for at in range(0, len(values) or 1, 6):
                    values[at : at + 2] = values[at] * across + left, values[at + 1] * down + top
            elif tag == _TRANSFORMATION:
                for at in (0, 4, 8):
                    values[at : at + 2] = values[at] / across, values[at + 1] / down
                    values[at + 3] -= values[at] * left + values[at + 1] * top
            else:  # the offsets and scales of rows and columns
                values[2:4] = values[2] * down + centred[1], values[3] * across + centred[0]
                values[7:9] = values[7] * down, values[8] * across
            tags.set(tag, DOUBLE, *values)
