"""The boxes of AVIF, HEIC and JPEG XL, for what the libraries do not pass on."""

import io
import os
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

Boxes = Mapping[bytes, bytes | memoryview]  # the children of a `meta` box

_C2PA = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
# HEVC cannot hold three zeros in a row, and AV1's encoders make hardly more.
_ZEROS = bytes(32)


class Coding(NamedTuple):
    """Code points of ITU-T H.273, where 2 is "unspecified", and the bits of a sample."""

    primaries: int = 2
    transfer: int = 2
    matrix: int = 2
    bits: int = 8
    has_gain_map: bool = False
    has_credentials: bool = False

    @property
    def lossless(self) -> bool:
        """Encoders keep RGB as it is, with no matrix, only to be lossless."""
        return self.matrix == 0


@dataclass
class Item:
    kind: bytes
    entry: memoryview  # in the list of items
    parts: list[tuple[int, int]] = field(default_factory=list)  # the start and length of each
    in_meta: bool = False  # they lie in the `idat` box, not in the file


def read_coding(file: BinaryIO) -> Coding:
    """How the primary picture is coded."""
    boxes, has_credentials = {}, False
    for kind, size in top_boxes(file):
        if kind == b"meta":
            boxes = dict(children(file.read(size)[4:]))
        elif kind == b"uuid":
            has_credentials |= file.read(16) == _C2PA
    coding = coding_of(boxes, int.from_bytes(boxes.get(b"pitm", b"")[4:]))
    has_gain_map = b"tmap" in boxes.get(b"iinf", b"")
    return coding._replace(has_gain_map=has_gain_map, has_credentials=has_credentials)


def coding_of(boxes: Boxes, item: int) -> Coding:
    coding = Coding()
    groups = dict(children(bytes(boxes.get(b"iprp", b""))))
    properties = list(children(groups.get(b"ipco", b"")))
    for index in _associations(groups.get(b"ipma", bytes(8)), item):
        kind, data = properties[index]
        if kind == b"colr" and data.startswith(b"nclx"):
            primaries, transfer, matrix = struct.unpack_from(">HHH", data, 4)
            coding = coding._replace(primaries=primaries, transfer=transfer, matrix=matrix)
        elif kind == b"pixi":
            coding = coding._replace(bits=data[5])
        elif kind == b"av1C" and data[2] & 0x40:
            coding = coding._replace(bits=12 if data[2] & 0x20 else 10)
    return coding


def check_coded_data(file: BinaryIO) -> None:
    """Refuse pixels that a broken copy has left as zeros, which the decoders paint as noise."""
    coded: list[tuple[int, int]] = []
    others: list[tuple[int, int]] = []
    stores, has_track = [], False
    for kind, size in top_boxes(file):
        if kind == b"meta":
            for item in items(dict(children(file.read(size)[4:]))).values():
                if not item.in_meta:
                    (coded if item.kind in (b"av01", b"hvc1") else others).extend(item.parts)
        elif kind == b"mdat":
            stores.append((file.tell(), file.tell() + size))
        has_track |= kind == b"moov"
    if has_track:  # an animation's frames follow the metadata, which may well hold zeros
        after = max((start + length for start, length in others), default=0)
        coded += [(max(start, after), end - max(start, after)) for start, end in stores]
    for start, length in coded:
        file.seek(start)
        while length > 0 and (data := file.read(min(length, 2**20))):
            if _ZEROS in data:
                raise ValueError("some of its pixels were overwritten with zeros")
            length -= len(data)
    file.seek(0)


def without_trailer(file: BinaryIO) -> BinaryIO:
    """The decoders read a whole file, even if gigabytes of junk follow its last box."""
    end = max((file.tell() + size for _, size in top_boxes(file)), default=0)
    has_trailer = file.seek(0, os.SEEK_END) > end + 2**20
    file.seek(0)
    return io.BytesIO(file.read(end)) if has_trailer else file


def top_boxes(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each box's kind and size, with the file at its content. Then the file is rewound."""
    at, end = 0, file.seek(0, os.SEEK_END)
    while at + 16 <= end:
        file.seek(at)
        size, kind, long_size = struct.unpack(">I4sQ", file.read(16))
        head, size = (16, long_size) if size == 1 else (8, size or end - at)
        if size < head or at + size > end or not any(kind):
            if kind in (b"meta", b"mdat", b"moov", b"jxlc", b"jxlp"):
                raise EOFError
            break  # phones append their own data
        file.seek(at + head)
        yield kind, size - head
        at += size
    file.seek(0)


def items(boxes: Boxes) -> dict[int, Item]:
    """The pictures and other items of a file, by their numbers."""
    listing, found = memoryview(boxes.get(b"iinf", b"\0")), {}
    for _, entry in children(listing[8 if listing[0] else 6 :]):
        width = 4 if entry[0] == 3 else 2
        found[int.from_bytes(entry[4 : 4 + width])] = Item(bytes(entry[6 + width :][:4]), entry)
    table = io.BytesIO(boxes.get(b"iloc", bytes(8)))

    def number(width: int) -> int:
        if len(digits := table.read(width)) < width:
            raise EOFError
        return int.from_bytes(digits)

    version, widths = number(4) >> 24, number(2)
    offset, length, base, index = (widths >> shift & 15 for shift in (12, 8, 4, 0))
    for _ in range(number(4 if version == 2 else 2)):
        item = found.get(number(4 if version == 2 else 2))
        in_meta = bool(version and number(2) & 15)
        number(2)
        start = number(base)
        for _ in range(number(2) if length else min(number(2), 1)):
            number(index if version else 0)
            part = start + number(offset), number(length)
            if item:
                item.in_meta = in_meta
                item.parts.append(part)
    return found


def find(data: memoryview, path: bytes) -> list[memoryview]:
    """The contents of every box at a path such as `moov/trak`."""
    found = [data]
    for name in path.split(b"/"):
        found = [box for parent in found for kind, box in children(parent) if kind == name]
    return found


def children[Data: (bytes, memoryview)](data: Data) -> Iterator[tuple[bytes, Data]]:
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
