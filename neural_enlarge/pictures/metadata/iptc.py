"""IPTC records."""

import struct
from collections.abc import Iterator

# Content location code and name, city, sub-location, state, country code and country.
_PLACES = {(2, number) for number in (26, 27, 90, 92, 95, 100, 101)}
_PREVIEWS = {(2, number) for number in (200, 201, 202)}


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
