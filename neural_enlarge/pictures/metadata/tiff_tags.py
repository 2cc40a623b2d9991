"""The tag directories of TIFF files and EXIF blocks.

Values stay the bytes that were read. Pillow and libexif guess at their types when they write
them again, and move maker notes, which breaks the offsets inside them.
"""

import os
import struct
from contextlib import suppress
from fractions import Fraction
from typing import BinaryIO, NamedTuple

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, DOUBLE, LONG8 = 1, 2, 3, 4, 5, 7, 12, 16
EXIF, GPS, INTEROPERABILITY, MAKER_NOTE, PHOTOSHOP_LAYERS = 34665, 34853, 40965, 37500, 37724

_CODES = dict(enumerate(("B", "B", "H", "I", "II", "b", "B", "h", "i", "ii", "f", "d", "I"), 1))
_CODES |= {16: "Q", 17: "q", 18: "Q", 129: "B"}
_SIZES = {kind: struct.calcsize("<" + code) for kind, code in _CODES.items()}
_LARGEST = 2**31
_CHILDREN = {0: (EXIF, GPS), EXIF: (INTEROPERABILITY,)}


class Entry(NamedTuple):
    kind: int
    data: bytes
    offset: int = 0  # where a maker note has to stay


type Entries = "dict[int, Entry | Directory]"


class Directory:
    """Tags and their values, in one byte order."""

    def __init__(self, order: str = "<", entries: Entries | None = None) -> None:
        self.order = order
        self.entries: Entries = entries or {}
        self.unreadable: list[int] = []  # tags whose values lie outside the file

    def __contains__(self, tag: int) -> bool:
        return tag in self.entries

    def data(self, tag: int) -> bytes:
        entry = self.entries.get(tag)
        return entry.data if isinstance(entry, Entry) else b""

    def numbers(self, tag: int) -> tuple:
        entry = self.entries.get(tag)
        if not isinstance(entry, Entry):
            return ()
        values = struct.iter_unpack(self.order + _CODES[entry.kind], entry.data)
        return tuple(v[0] if len(v) == 1 else v[0] / v[1] if v[1] else 0 for v in values)

    def number(self, tag: int, default: int = 0) -> int:
        return next(iter(self.numbers(tag)), default)

    def child(self, tag: int) -> Directory:
        entry = self.entries.get(tag)
        return entry if isinstance(entry, Directory) else Directory(self.order)

    def set(self, tag: int, kind: int, *values: float) -> None:
        """A rational takes two values."""
        code = f"{self.order}{len(values)}{_CODES[kind][0]}"
        self.entries[tag] = Entry(kind, struct.pack(code, *values))

    def set_ratio(self, tag: int, value: float) -> None:
        value = min(abs(value), _LARGEST) if value == value else 0  # NaN differs from itself
        ratio = Fraction(value).limit_denominator(int(min(10**6, _LARGEST / max(value, 1))))
        self.set(tag, RATIONAL, *ratio.as_integer_ratio())

    def remove(self, *tags: int) -> None:
        for tag in tags:
            self.entries.pop(tag, None)


class TagReader:
    """Reads directories. A cut-off directory raises `struct.error`; a bad value is left out."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = file.seek(0, os.SEEK_END)
        file.seek(0)
        start = file.read(16)
        if start[:2] not in (b"II", b"MM"):
            raise struct.error("no byte order mark")
        self.order = "<" if start[:2] == b"II" else ">"
        self.is_big = struct.unpack_from(self.order + "H", start, 2)[0] == 43
        self._count, self._pointer, self._entry = _layout(self.order, self.is_big)
        self.first: int = self._pointer.unpack_from(start, self._pointer.size)[0]

    def read(self, offset: int, parent: int = 0) -> tuple[Directory, int]:
        """The directory at an offset, and the offset of the next one."""
        count = self._count.unpack(self._read(offset, self._count.size))[0]
        offset += self._count.size
        table = self._read(offset, count * self._entry.size)
        if len(table) < count * self._entry.size:
            raise struct.error("the directory is cut off")
        directory = Directory(self.order)
        unread = 2 * self.size  # values that overlap must not multiply in memory
        for tag, kind, length, field in self._entry.iter_unpack(table):
            size = length * _SIZES.get(kind, 0)
            where = self._pointer.unpack(field)[0]
            if not size:
                continue
            if tag == PHOTOSHOP_LAYERS:  # huge, and it only matters that they are there
                directory.entries[tag] = Entry(kind, b"")
            elif size <= len(field):
                directory.entries[tag] = Entry(kind, field[:size])
            elif where + size <= self.size and size <= unread:
                unread -= size
                directory.entries[tag] = Entry(kind, self._read(where, size), where)
            else:
                directory.unreadable.append(tag)
        for tag in _CHILDREN.get(parent, ()):
            where = directory.number(tag)
            directory.remove(tag)
            if isinstance(where, int) and where > 0:
                with suppress(struct.error):
                    directory.entries[tag] = self.read(where, tag)[0]
        following = self._read(offset + len(table), self._pointer.size)
        return directory, int.from_bytes(following, "little" if self.order == "<" else "big")

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(min(offset, self.size))
        return self._file.read(min(size, self.size))


def file_start(order: str, first: int, big: bool = False) -> bytes:
    mark = b"II" if order == "<" else b"MM"
    if big:
        return mark + struct.pack(order + "HHHQ", 43, 8, 0, first)
    return mark + struct.pack(order + "HI", 42, first)


def maker_note(directory: Directory) -> Entry | None:
    """The maker note, if it can stay where it was: its contents refer to that place."""
    note = directory.child(EXIF).entries.get(MAKER_NOTE)
    return note if isinstance(note, Entry) and 16 <= note.offset < 2**16 else None


def pack(
    directory: Directory, start: int, following: int = 0, big: bool = False
) -> tuple[bytes, int]:
    """The bytes to write at `start`, and the offset that the directory has among them."""
    count, pointer, entry_layout = _layout(directory.order, big)
    note = maker_note(directory)
    if note and note.offset < start:
        note = None
    reserved = range(note.offset, note.offset + len(note.data)) if note else range(0)
    packed = bytearray(max(0, reserved.stop - start))
    free = start

    def put(offset: int, data: bytes) -> int:
        packed.extend(bytes(max(0, offset - start + len(data) - len(packed))))
        packed[offset - start : offset - start + len(data)] = data
        return offset

    def allocate(size: int) -> int:
        nonlocal free
        if free < reserved.stop and free + size + 1 > reserved.start:
            free = reserved.stop
        offset = free + free % 2
        free = offset + size
        return offset

    def put_directory(tags: Directory, following: int = 0) -> int:
        offset = allocate(count.size + len(tags.entries) * entry_layout.size + pointer.size)
        table = [count.pack(len(tags.entries))]
        for tag, value in sorted(tags.entries.items()):
            if isinstance(value, Directory):
                value = Entry(LONG8 if big else LONG, pointer.pack(put_directory(value)))
            field = value.data
            if len(field) > pointer.size:
                where = value.offset if value is note else allocate(len(field))
                field = pointer.pack(put(where, field))
            length = len(value.data) // _SIZES[value.kind]
            table.append(entry_layout.pack(tag, value.kind, length, field))
        return put(offset, b"".join(table) + pointer.pack(following))

    offset = put_directory(directory, following)
    return bytes(packed), offset


def _layout(order: str, big: bool) -> tuple[struct.Struct, ...]:
    """How a directory's length, an offset and an entry are stored."""
    codes = ("Q", "Q", "HHQ8s") if big else ("H", "I", "HHI4s")
    return tuple(struct.Struct(order + code) for code in codes)
