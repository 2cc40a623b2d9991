"""The segments of a JPEG file before its pixels, and the metadata in them."""

import re
import struct
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from neural_enlarge.pictures.metadata import captions, exif, photoshop, xmp
from neural_enlarge.pictures.metadata.tiff_tags import EXIF, MAKER_NOTE
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.picture import Density, Metadata

Segment = tuple[int, bytes]
START_OF_SCAN = 0xDA
START, END = b"\xff\xd8", b"\xff\xd9"
MOST_SEGMENTS = 4096
MOST_STRAY_BYTES = 2**18

_JFIF = (0xE0, b"JFIF\0")
_EXIF = (0xE1, b"Exif\0\0")
_XMP = (0xE1, b"http://ns.adobe.com/xap/1.0/\0")
_EXTENDED_XMP = (0xE1, b"http://ns.adobe.com/xmp/extension/\0")
_ICC = (0xE2, b"ICC_PROFILE\0")
_PHOTOSHOP = (0xED, b"Photoshop 3.0\0")
_COMMENT = (0xFE, b"")
_MAX_DATA = 65533
_STANDALONE = (0x00, 0x01, *range(0xD0, 0xD9))


def read_segments(file: BinaryIO, start: int = 0) -> list[Segment]:
    """Every segment up to the first scan. Stray bytes between them are common, and passed over."""
    file.seek(start + 2)
    segments: list[Segment] = []
    previous = 0
    for _ in range(MOST_STRAY_BYTES):
        if not (byte := file.read(1)):
            raise EOFError
        if len(segments) > MOST_SEGMENTS:
            break
        marker = byte[0]
        if previous == 0xFF and marker != 0xFF and marker not in _STANDALONE:
            if marker == START_OF_SCAN:
                return segments
            segments.append((marker, file.read(max(0, int.from_bytes(file.read(2)) - 2))))
        previous = marker
    raise ValueError("no pixels follow its header")


def packed(marker: int, data: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def read_metadata(segments: list[Segment]) -> Metadata:
    parts = partial(_parts, segments)
    packet = next(iter(parts(_XMP)), None)
    # Editors leave old extensions behind; the packet names the one that belongs to it.
    name = re.search(rb"HasExtendedXMP\W{1,9}(\w{32})", packet or b"")
    extension = sorted(part[36:] for part in parts(_EXTENDED_XMP) if name and part[:32] == name[1])
    comments = (captions.decoded(part.rstrip(b"\0")) for part in parts(_COMMENT))
    metadata = Metadata(
        icc=b"".join(part[2:] for part in sorted(parts(_ICC), key=lambda p: p[:1])) or None,
        density=_density(next(iter(parts(_JFIF)), b"")),
        exif=exif.without_prefix(b"".join(parts(_EXIF))) or None,
        xmp=packet,
        extended_xmp=b"".join(part[4:] for part in extension) or None,
        text=tuple(("Comment", comment) for comment in comments if comment),
    )
    return photoshop.added_to(metadata, b"".join(parts(_PHOTOSHOP)))


def metadata_segments(
    metadata: Metadata, notes: list[str], leading_xmp: bytes | None = None
) -> Iterator[bytes]:
    """`leading_xmp` comes first in the main XMP packet, even if the rest overflows."""
    x, y, per_inch = metadata.density or Density(1, 1, per_inch=False)
    x, y = (min(max(round(value), 1), 65535) for value in (x, y))
    yield _segment(_JFIF, struct.pack(">BBBHHxx", 1, 1, per_inch, x, y))
    if metadata.exif and (block := _exif_that_fits(metadata.exif, notes)):
        yield _segment(_EXIF, block)
    yield from _xmp_segments(metadata.xmp, metadata.extended_xmp, leading_xmp)
    profile = _split(metadata.icc, _ICC, 2)
    for number, part in enumerate(profile, 1):
        yield _segment(_ICC, bytes([number, len(profile)]) + part)
    for part in _split(photoshop.resources_of(metadata), _PHOTOSHOP):
        yield _segment(_PHOTOSHOP, part)
    for key, value in metadata.text:
        if key == "Comment":
            yield from (_segment(_COMMENT, part) for part in _split(value.encode(), _COMMENT))


def _parts(segments: list[Segment], kind: Segment) -> list[bytes]:
    marker, prefix = kind
    return [data[len(prefix) :] for m, data in segments if m == marker and data.startswith(prefix)]


def _density(jfif: bytes) -> Density | None:
    unit, x, y = struct.unpack_from(">BHH", jfif.ljust(7, b"\0"), 2)
    if not (x and y):
        return None
    if unit in (1, 2):
        return Density(x, y) if unit == 1 else Density(round(x * 2.54), round(y * 2.54))
    return Density(x, y, per_inch=False) if x != y else None


def _exif_that_fits(block: bytes, notes: list[str]) -> bytes | None:
    room = _MAX_DATA - len(_EXIF[1])
    if len(block) > room and (tags := exif.parse(block)):
        notes.append(Note("the longest EXIF tags were left out: JPEG holds 64 KB of EXIF"))
        for directory in (tags, tags.child(EXIF)):
            directory.remove(*[tag for tag in directory.entries if len(directory.data(tag)) > 8192])
        if len(block := exif.to_bytes(tags)) > room:
            tags.child(EXIF).remove(MAKER_NOTE)
            block = exif.to_bytes(tags)
    return block if len(block) <= room else None


def _xmp_segments(
    packet: bytes | None, extension: bytes | None, leading: bytes | None
) -> Iterator[bytes]:
    room = _MAX_DATA - len(_XMP[1]) - (len(leading) + 1000 if leading else 0)
    if packet and len(packet) > (room - 1000 if extension else room):
        packet, extension = None, xmp.merged(packet, extension) if extension else packet
    if leading:
        packet = xmp.merged(leading, packet or b"")
    if extension:
        name, pointer = xmp.pointer_to(extension)
        yield _segment(_XMP, xmp.merged(packet, pointer))
        offset = 0
        for part in _split(extension, _EXTENDED_XMP, 40):
            yield _segment(_EXTENDED_XMP, name + struct.pack(">II", len(extension), offset) + part)
            offset += len(part)
    elif packet:
        yield _segment(_XMP, packet)


def _segment(kind: Segment, data: bytes) -> bytes:
    return packed(kind[0], kind[1] + data)


def _split(data: bytes | None, kind: Segment, head: int = 0) -> list[bytes]:
    size = _MAX_DATA - len(kind[1]) - head
    return [data[at : at + size] for at in range(0, len(data), size)] if data else []
