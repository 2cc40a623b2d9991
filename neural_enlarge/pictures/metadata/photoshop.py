"""Photoshop's resources, in which JPEG, PNG and TIFF keep IPTC records and clipping paths."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from neural_enlarge.pictures.metadata.placement import Placement
from neural_enlarge.pictures.picture import Metadata

_RECORDS, _PATHS, _CLIPPING_PATH_NAME = 1028, range(2000, 2998), 2999
_PREVIEWS = (1033, 1036, 1058)  # two kinds of thumbnail, and a copy of EXIF
_KNOTS = (1, 2, 4, 5)
_PATH_RECORD = struct.Struct(">H6i")  # a knot is three points, each as y and x
_ONE = 2**24


def added_to(metadata: Metadata, resources: bytes) -> Metadata:
    """With the IPTC records and the paths among the resources."""
    for number, head, data in _split(resources):
        if number == _RECORDS:
            metadata = replace(metadata, iptc=metadata.iptc or data)
        elif number in _PATHS or number == _CLIPPING_PATH_NAME:
            metadata = replace(metadata, paths=metadata.paths + _packed(head, data))
        elif number in _PREVIEWS:
            metadata = replace(metadata, has_preview=True)
    return metadata


def resources_of(metadata: Metadata) -> bytes:
    head = struct.pack(">4sH2x", b"8BIM", _RECORDS)
    return (_packed(head, metadata.iptc) if metadata.iptc else b"") + metadata.paths


def without_previews(resources: bytes) -> bytes:
    return b"".join(
        _packed(*rest) for number, *rest in _split(resources) if number not in _PREVIEWS
    )


def moved_paths(paths: bytes, placement: Placement) -> bytes:
    """Their points are fractions of the picture, so only turning and cropping move them."""
    result = []
    for number, head, data in _split(paths):
        if number in _PATHS and len(data) % _PATH_RECORD.size == 0:
            data = b"".join(_moved(record, placement) for record in _PATH_RECORD.iter_unpack(data))
        result.append(_packed(head, data))
    return b"".join(result)


def _moved(record: tuple[int, ...], placement: Placement) -> bytes:
    kind, *values = record
    for at in (0, 2, 4) if kind in _KNOTS else ():
        x, y = placement.fractions(values[at + 1] / _ONE, values[at] / _ONE)
        values[at : at + 2] = (round(min(max(value, -16), 16) * _ONE) for value in (y, x))
    return _PATH_RECORD.pack(kind, *values)


def _split(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """The number of each resource, its head with its name, and its content."""
    at = 0
    while data[at : at + 4] == b"8BIM" and at + 12 <= len(data):
        start = at + 10 + (data[at + 6] + 2) // 2 * 2
        size = int.from_bytes(data[start - 4 : start])
        yield (
            int.from_bytes(data[at + 4 : at + 6]),
            data[at : start - 4],
            data[start : start + size],
        )
        at = start + size + size % 2


def _packed(head: bytes, data: bytes) -> bytes:
    return head + len(data).to_bytes(4) + data + bytes(len(data) % 2)
