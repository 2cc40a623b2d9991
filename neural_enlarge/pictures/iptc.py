"""IPTC records, and the Photoshop resources that JPEG and PNG wrap them in."""

import struct
from collections.abc import Iterator

_RESOURCE = b"8BIM\x04\x04"
# Content location code and name, city, sub-location, state, country code and country.
_PLACES = {(2, number) for number in (26, 27, 90, 92, 95, 100, 101)}
_PREVIEWS = {(2, number) for number in (200, 201, 202)}


def from_resources(resources: bytes) -> bytes | None:
    """The IPTC records among Photoshop's resources, which also hold previews and copies of EXIF."""
    at = 0
    while resources[at : at + 4] == b"8BIM" and at + 12 <= len(resources):
        size_at = at + 6 + (resources[at + 6] + 2) // 2 * 2
        size = int.from_bytes(resources[size_at : size_at + 4])
        if resources.startswith(_RESOURCE, at):
            return resources[size_at + 4 : size_at + 4 + size]
        at = size_at + 4 + size + size % 2
    return None


def to_resources(records: bytes) -> bytes:
    return _RESOURCE + struct.pack(">HI", 0, len(records)) + records + bytes(len(records) % 2)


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
