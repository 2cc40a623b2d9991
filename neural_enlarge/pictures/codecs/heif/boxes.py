"""The boxes of AVIF and HEIC, for what Pillow and libvips do not pass on."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple, TypeVar

Data = TypeVar("Data", bytes, memoryview)


class Coding(NamedTuple):
    """Code points of ITU-T H.273, where 2 is "unspecified", and the bits of a sample."""

    primaries: int = 2
    transfer: int = 2
    matrix: int = 2
    bits: int = 8
    has_gain_map: bool = False

    @property
    def lossless(self) -> bool:
        """Encoders keep RGB as it is, with no matrix, only to be lossless."""
        return self.matrix == 0


def read_coding(file: BinaryIO) -> Coding:
    """How the primary picture is coded. A file whose boxes run past its end is truncated."""
    end = file.seek(0, os.SEEK_END)
    at, meta = 0, b""
    while at + 16 <= end:
        file.seek(at)
        size, kind, long_size = struct.unpack(">I4sQ", file.read(16))
        size = long_size if size == 1 else size or end - at
        if size < 8 or at + size > end:
            if kind in (b"meta", b"mdat", b"moov"):
                raise EOFError
            break  # phones append their own data
        if kind == b"meta":
            file.seek(at + 12)
            meta = file.read(max(0, size - 12))
        at += size
    file.seek(0)
    boxes = dict(_boxes(meta))
    coding = Coding(has_gain_map=b"tmap" in boxes.get(b"iinf", b""))
    groups = dict(_boxes(boxes.get(b"iprp", b"")))
    properties = list(_boxes(groups.get(b"ipco", b"")))
    primary = int.from_bytes(boxes.get(b"pitm", b"")[4:])
    for index in _associations(groups.get(b"ipma", bytes(8)), primary):
        kind, data = properties[index]
        if kind == b"colr" and data.startswith(b"nclx"):
            primaries, transfer, matrix = struct.unpack_from(">HHH", data, 4)
            coding = coding._replace(primaries=primaries, transfer=transfer, matrix=matrix)
        elif kind == b"pixi":
            coding = coding._replace(bits=data[5])
        elif kind == b"av1C" and data[2] & 0x40:
            coding = coding._replace(bits=12 if data[2] & 0x20 else 10)
    return coding


def find(data: memoryview, path: bytes) -> list[memoryview]:
    """The contents of every box at a path such as `moov/trak`."""
    found = [data]
    for name in path.split(b"/"):
        found = [box for parent in found for kind, box in _boxes(parent) if kind == name]
    return found


def _boxes(data: Data) -> Iterator[tuple[bytes, Data]]:
    at = 0
    while at + 8 <= len(data) and (size := int.from_bytes(data[at : at + 4])) >= 8:
        yield bytes(data[at + 4 : at + 8]), data[at + 8 : at + size]
        at += size


def _associations(table: bytes, wanted: int) -> list[int]:
    """The positions of one item's properties."""
    item_size, index_size = 4 if table[0] else 2, 2 if table[3] & 1 else 1
    at = 8
    while at + item_size < len(table):
        item = int.from_bytes(table[at : at + item_size])
        start = at + item_size + 1
        at = start + table[start - 1] * index_size
        if item == wanted:
            entries = (table[i : i + index_size] for i in range(start, at, index_size))
            numbers = (int.from_bytes(entry) % 2 ** (8 * index_size - 1) for entry in entries)
            return [number - 1 for number in numbers if number]
    return []
