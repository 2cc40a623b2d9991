"""IPTC records, and the Photoshop resources that JPEG and PNG wrap them in."""

import struct
from collections.abc import Iterator

_RECORDS, _PATHS = 1028, range(2000, 2998)
# Content location code and name, city, sub-location, state, country code and country.
_PLACES = {(2, number) for number in (26, 27, 90, 92, 95, 100, 101)}
_PREVIEWS = {(2, number) for number in (200, 201, 202)}


def from_resources(resources: bytes) -> bytes | None:
    """The IPTC records among Photoshop's resources, which also hold previews and copies of EXIF."""
    return _resources(resources).get(_RECORDS)


def notes_on_resources(resources: bytes) -> list[str]:
    has_paths = any(number in _PATHS for number in _resources(resources))
    return ["Photoshop's paths, such as a clipping path, were dropped"] if has_paths else []


def _resources(data: bytes) -> dict[int, bytes]:
    found: dict[int, bytes] = {}
    at = 0
    while data[at : at + 4] == b"8BIM" and at + 12 <= len(data):
        start = at + 10 + (data[at + 6] + 2) // 2 * 2
        size = int.from_bytes(data[start - 4 : start])
        found.setdefault(int.from_bytes(data[at + 4 : at + 6]), data[start : start + size])
        at = start + size + size % 2
    return found


def to_resources(records: bytes) -> bytes:
    head = struct.pack(">4sH2xI", b"8BIM", _RECORDS, len(records))
    return head + records + bytes(len(records) % 2)


def cleaned(records: bytes, keep_location: bool) -> bytes | None:
    unwanted = _PREVIEWS if keep_location else _PREVIEWS | _PLACES
    kept = (head + value for key, head, value in datasets(records) if key not in unwanted)
    return b"".join(kept) or None


def datasets(records: bytes) -> Iterator[tuple[tuple[int, int], bytes, bytes]]:
    """The (record, number), head and value of each dataset, up to the first damaged one."""
    at = 0
    while at + 5 <= len(records) and records[at] == 0x1C:
        record, number, size = struct.unpack_from(">BBH", records, at + 1)
        start = at + 5
        if size & 0x8000:
            start += size & 0x7FFF
            size = int.from_bytes(records[at + 5 : start])
        if start + size > len(records):
            return
        yield (record, number), records[at:start], records[start : start + size]
        at = start + size
