"""The chunks of a PNG file, and the metadata in them."""

import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

from isal import isal_zlib

from neural_enlarge.measures import Size
from neural_enlarge.pictures.colour import png_gamma, profiles
from neural_enlarge.pictures.metadata import captions, exif, photoshop
from neural_enlarge.pictures.metadata.placement import Placement
from neural_enlarge.pictures.notes import (
    CREDENTIALS_DROPPED,
    METADATA_DROPPED,
    PROFILE_DROPPED,
    Note,
)
from neural_enlarge.pictures.picture import INCH, Density, Metadata

SIGNATURE = b"\x89PNG\r\n\x1a\n"
PIXEL_CHUNKS = (b"IDAT", b"fdAT")
Chunk = tuple[bytes, bytes]

_ESSENTIAL = (b"IHDR", b"PLTE", b"tRNS", b"acTL", b"fcTL", *PIXEL_CHUNKS)
_COLOUR = (b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"mDCV", b"cLLI")
_TEXT = (b"tEXt", b"zTXt", b"iTXt")
# No chunk has these names. The first holds the name of one that is damaged.
_DAMAGED, _TRAILER = b"?", b"..."
_CHECKSUM_BYTES = 8  # of the pixel data, and of its last chunk
_UNREADABLE = (ValueError, IndexError, struct.error, zlib.error)
_XMP_KEY = "XML:com.adobe.xmp"
_MAX_INFLATED = 64 << 20


def read_chunks(file: BinaryIO, pixels: bool = True) -> list[Chunk]:
    """Every chunk up to the end marker; without `pixels`, those of pixel data come empty."""
    end = file.seek(0, os.SEEK_END)
    at = file.seek(len(SIGNATURE))
    chunks: list[Chunk] = []
    while at + 8 <= end:
        size, kind = struct.unpack(">I4s", file.read(8))
        at += size + 12
        if kind in (b"IEND", bytes(4)):  # zeros are what a broken copy ends in
            return chunks + [(_TRAILER, b"")] * (at < end)
        if kind in _ESSENTIAL and at > end + _CHECKSUM_BYTES * (kind in PIXEL_CHUNKS):
            raise EOFError
        if kind in PIXEL_CHUNKS and not pixels:
            file.seek(at)
            chunks.append((kind, b""))
            continue
        data = file.read(min(size, end))
        if file.read(4) == _checksum(kind, data) or (kind in PIXEL_CHUNKS and at > end):
            chunks.append((kind, data))
        elif kind in _ESSENTIAL:
            raise ValueError(f"the checksum of its {kind.decode()} chunk is wrong")
        else:
            chunks.append((_DAMAGED, kind))
    return chunks


def packed(kind: bytes, data: bytes) -> bytes:
    return b"".join((len(data).to_bytes(4), kind, data, _checksum(kind, data)))


def read_metadata(chunks: list[Chunk]) -> tuple[Metadata, list[Note]]:
    """Everything but colour. A chunk that cannot be read is left out, as viewers do."""
    metadata, text, damaged, notes = Metadata(), [], set(), []
    budget = _MAX_INFLATED
    for kind, data in chunks:
        try:
            if kind == b"pHYs":
                metadata = replace(metadata, density=_density(*struct.unpack(">IIB", data)))
            elif kind == b"eXIf":
                metadata = replace(metadata, exif=exif.without_prefix(data))
            elif kind in (b"oFFs", b"sCAL"):
                geometry = dict(metadata.png_geometry) | {kind: data}
                metadata = replace(metadata, png_geometry=tuple(geometry.items()))
            elif kind in _TEXT:
                key, value = _read_text(kind, data, max(budget, 1))
                budget -= len(value)
                if (with_block := _with_block(metadata, key, value)) is None:
                    text.append((key, captions.decoded(value)))
                metadata = with_block or metadata
            elif kind == b"caBX":
                notes.append(CREDENTIALS_DROPPED)
            elif kind == _DAMAGED:
                damaged.add(data)
            elif kind == _TRAILER:  # some screenshot editors leave the uncropped picture there
                metadata = replace(metadata, has_preview=True)
        except _UNREADABLE:
            damaged.add(kind)
    if damaged.intersection(_COLOUR):
        notes.append(PROFILE_DROPPED)
    if damaged.intersection((b"pHYs", b"eXIf", b"caBX", *_TEXT)):
        notes.append(METADATA_DROPPED)
    return replace(metadata, text=tuple(text)) if text else metadata, notes


def with_colour(metadata: Metadata, chunks: list[Chunk], grey: bool) -> Metadata:
    """Add the colour chunks, and a profile for whichever of them takes precedence."""
    found = {kind: data for kind, data in chunks if kind in _COLOUR}
    if not found:
        return metadata
    profile, points = metadata.icc, found.pop(b"cICP", b"")
    has_other = bool(profile or found.keys() & {b"iCCP", b"sRGB", b"gAMA", b"cHRM"})
    try:
        if _is_rgb(points) and (profiles.is_specified(*points[:2]) or not has_other):
            found = {b"cICP": points[:3] + b"\1"} | found  # the reader widens a narrow range
            profile = profiles.of_code_points(points[0], points[1], grey)
        elif b"iCCP" in found:
            profile = _inflated(found[b"iCCP"].partition(b"\0")[2][1:], _MAX_INFLATED)
        elif not profile:
            profile = profiles.of_gamma(*png_gamma.declared(found), grey)
    except _UNREADABLE:
        profile = b"unreadable"  # is dropped with a note, like any other damaged profile
    return replace(metadata, icc=profile, png_colour=tuple(found.items()))


def has_narrow_range(chunks: list[Chunk]) -> bool:
    return any(kind == b"cICP" and _is_rgb(data) and not data[3] for kind, data in chunks)


def profile_chunk(profile: bytes) -> Chunk:
    return b"iCCP", b"ICC profile\0\0" + zlib.compress(profile)


def metadata_chunks(metadata: Metadata, size: Size) -> Iterator[Chunk]:
    if metadata.png_colour:
        yield from metadata.png_colour
    elif metadata.icc:
        yield profile_chunk(metadata.icc)
    if density := metadata.density:
        unit = INCH if density.per_inch else 1
        x, y = (max(1, round(value / unit)) for value in density[:2])
        yield b"pHYs", struct.pack(">IIB", x, y, density.per_inch)
    for kind, data in metadata.png_geometry:
        with suppress(*_UNREADABLE):
            yield (
                kind,
                _moved(kind, data, Placement(metadata.source_size or size, 1, metadata.view, size)),
            )
    if metadata.exif:
        yield b"eXIf", metadata.exif
    if metadata.xmp:
        yield b"iTXt", _XMP_KEY.encode() + bytes(5) + metadata.xmp
    if block := photoshop.resources_of(metadata):
        digits = block.hex("\n", -36)
        yield _text_chunk("Raw profile type iptc", f"\nIPTC profile\n{len(block):8}\n{digits}\n")
    for key, value in metadata.text:
        yield _text_chunk(key, value)


def _is_rgb(code_points: bytes) -> bool:
    return len(code_points) == 4 and code_points[2] == 0


def _moved(kind: bytes, data: bytes, placement: Placement) -> bytes:
    """The size of a pixel, or the picture's place on a page."""
    across, down = placement.scale
    if kind == b"sCAL":
        width, height = map(float, data[1:].split(b"\0"))
        return b"%c%.12g\0%.12g" % (data[0], width / across, height / down)
    x, y, in_micrometres = struct.unpack(">iiB", data)
    left, top = placement.point(0, 0)
    moved = round(x * across - left), round(y * down - top)
    return data if in_micrometres else struct.pack(">iix", *moved)


def _checksum(kind: bytes, data: bytes) -> bytes:
    return isal_zlib.crc32(data, isal_zlib.crc32(kind)).to_bytes(4)


def _inflated(data: bytes, limit: int) -> bytes:
    inflater = zlib.decompressobj()
    result = inflater.decompress(data, limit)
    if not inflater.eof:
        raise ValueError("compressed text is cut off or too long")
    return result


def _density(x: int, y: int, unit: int) -> Density | None:
    if not (0 < x < 10**7 and 0 < y < 10**7):
        return None
    if unit != 1:
        return Density(x, y, per_inch=False) if x != y else None
    return Density.of_metres(x, y)


def _read_text(kind: bytes, data: bytes, limit: int) -> tuple[str, bytes]:
    key, value = data.split(b"\0", 1)
    if kind == b"zTXt":
        value = _inflated(value[1:], limit)
    elif kind == b"iTXt":
        is_compressed, value = value[0], value[2:].split(b"\0", 2)[2]
        value = _inflated(value, limit) if is_compressed else value
    return key.decode("latin-1"), value


def _with_block(metadata: Metadata, key: str, value: bytes) -> Metadata | None:
    """Add XMP, or a block that ImageMagick or ExifTool wrote in hexadecimal. None for text."""
    if key == _XMP_KEY:
        return replace(metadata, xmp=value)
    name = key.lower().removeprefix("raw profile type ")
    if name == key.lower() or name not in ("exif", "app1", "xmp", "iptc", "8bim", "icc", "icm"):
        return None
    block = bytes.fromhex(value.split(b"\n", 3)[3].decode())
    if name in ("iptc", "8bim"):
        is_bare = block.startswith(b"\x1c")
        return replace(metadata, iptc=block) if is_bare else photoshop.added_to(metadata, block)
    if name in ("icc", "icm"):
        return replace(metadata, icc=block)
    if name == "xmp" or block.startswith(b"http:"):
        return replace(metadata, xmp=metadata.xmp or block[block.index(b"<") :])
    block = exif.without_prefix(block)
    has_preview = metadata.has_preview or exif.without_previews(block) != block
    return replace(metadata, exif=metadata.exif or block, has_preview=has_preview)


def _text_chunk(key: str, value: str) -> Chunk:
    name = key.encode("latin-1")
    if value.isascii():
        return b"tEXt", name + b"\0" + value.encode()
    return b"iTXt", name + bytes(5) + value.encode()
