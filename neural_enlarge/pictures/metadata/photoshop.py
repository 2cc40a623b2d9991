"""Photoshop's resources, in which JPEG, PNG and TIFF keep IPTC records and clipping paths."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from neural_enlarge.pictures.metadata.placement import Placement
from neural_enlarge.pictures.picture import Metadata

_RECORDS, _PATHS, _CLIPPING_PATH_NAME = 1028, range(2000, 2998), 2999
_PREVIEWS = (1033, 1036, 1058)  # two kinds of thumbnail, and a copy of EXIF
_UNUSED = 4999
_KNOTS = (1, 2, 4, 5)
_PATH_RECORD = struct.Struct(">H6i")  # a knot is three points, each as y and x
_ONE = 2**24


def added_to(metadata: Metadata, resources: bytes) -> Metadata:
    """With the IPTC records and the paths among the resources."""
    if not resources:
        return metadata
    found = {number: (head, data) for number, head, data in _split(resources)}
    paths = (_packed(*found[n]) for n in found if n in _PATHS or n == _CLIPPING_PATH_NAME)
    return replace(
        metadata,
        iptc=metadata.iptc or (found[_RECORDS][1] if _RECORDS in found else None),
        paths=metadata.paths or b"".join(paths),
        has_preview=metadata.has_preview or not found.keys().isdisjoint(_PREVIEWS),
    )


def resources_of(metadata: Metadata) -> bytes:
    head = struct.pack(">4sH2x", b"8BIM", _RECORDS)
    return (_packed(head, metadata.iptc) if metadata.iptc else b"") + metadata.paths


def without_previews(resources: bytes) -> bytes:
    """Of the same length: each becomes zeros, under a number that means nothing."""
    for number, head, data in _split(resources):
        if number in _PREVIEWS:
            size = resources[resources.index(head) + len(head) :][:4]
            unused = head[:4] + _UNUSED.to_bytes(2) + head[6:]
            resources = resources.replace(head + size + data, unused + size + bytes(len(data)))
    return resources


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
