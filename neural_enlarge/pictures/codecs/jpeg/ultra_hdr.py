"""A gain map as the second picture of a JPEG file, listed in its multi-picture (MPF) index.

libvips can do this too, but it misses Lightroom's maps and rewrites the photo's own metadata.
"""

import io
import struct
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from neural_enlarge.pictures.codecs.jpeg import segments
from neural_enlarge.pictures.codecs.jpeg.segments import START, Segment, packed
from neural_enlarge.pictures.metadata import gain_maps, tiff_tags, xmp
from neural_enlarge.pictures.picture import GainMap, Metadata

INDEX = b"MPF\0"
ISO = b"urn:iso:std:iso:ts:21496:-1\0"

_VERSION, _COUNT, _ENTRIES = 0xB000, 0xB001, 0xB002
_MOST_PICTURES = 16
_CONTAINER = {
    "Container": "http://ns.google.com/photos/1.0/container/",
    "Item": "http://ns.google.com/photos/1.0/container/item/",
}


def attached(file: BinaryIO, index: bytes) -> Iterator[list[Segment]]:
    """The segments of each further picture, with the file at its first scan.

    The file has to be at the photo's first scan.
    """
    length = file.tell()
    file.seek(0)
    origin = file.read(length).rindex(index) + len(INDEX)
    reader = tiff_tags.TagReader(io.BytesIO(index[len(INDEX) :]))
    entries = reader.read(reader.first)[0].data(_ENTRIES)[16 : 16 * _MOST_PICTURES]
    for (offset,) in struct.iter_unpack(reader.order + "8xI4x", entries):
        file.seek(origin + offset)
        if file.read(2) == START:
            yield segments.read_segments(file, origin + offset)


def gain_map_of(
    found: list[Segment], decode: Callable[[], np.ndarray], photo: Metadata
) -> GainMap | None:
    """None if the picture with these segments is something else."""
    own = segments.read_metadata(found)
    packet = own.xmp or b""
    if iso := [data[len(ISO) :] for _, data in found if data.startswith(ISO)]:
        return replace(gain_maps.from_iso(decode(), iso[0]), icc=own.icc)
    if b"hdr-gain-map" in packet:
        return gain_maps.from_xmp(decode(), packet)
    return gain_maps.from_apple(decode(), packet, photo) if b"hdrgainmap" in packet else None


def joined(
    metadata: Metadata,
    pixels: bytes | memoryview,
    gain_map: GainMap,
    map_pixels: memoryview,
    notes: list[str],
) -> list[bytes | memoryview]:
    """The file's parts, described both for Android's Ultra HDR and for ISO 21496-1."""
    about_map = Metadata(icc=gain_map.icc, xmp=gain_maps.to_xmp(gain_map))
    iso = packed(0xE2, ISO + gain_maps.to_iso(gain_map))
    second = b"".join([START, *segments.metadata_segments(about_map, notes), iso, map_pixels])
    described = segments.metadata_segments(metadata, notes, _directory(len(second)))
    head = b"".join([START, *described, packed(0xE2, ISO + bytes(4))])
    length = len(head) + len(_index(0, 0, 0)) + len(pixels)
    return [head, _index(length, len(second), length - len(head) - 8), pixels, second]


def _directory(map_bytes: int) -> bytes:
    items = "".join(
        f'<rdf:li rdf:parseType="Resource"><Container:Item {item} Item:Mime="image/jpeg"/></rdf:li>'
        for item in (
            'Item:Semantic="Primary"',
            f'Item:Semantic="GainMap" Item:Length="{map_bytes}"',
        )
    )
    listing = f"<Container:Directory><rdf:Seq>{items}</rdf:Seq></Container:Directory>"
    packet = xmp.packet_of(gain_maps.NAMESPACE | _CONTAINER, listing)
    return packet.replace(b'about=""', b'about="" hdrgm:Version="1.0"')


def _index(photo_bytes: int, map_bytes: int, map_offset: int) -> bytes:
    entries = struct.pack(">II8x4xII4x", 0x30000, photo_bytes, map_bytes, map_offset)
    tags = [(_VERSION, 7, 4, int.from_bytes(b"0100")), (_COUNT, 4, 1, 2), (_ENTRIES, 7, 32, 50)]
    table = b"".join(struct.pack(">HHII", *tag) for tag in tags)
    return packed(0xE2, INDEX + b"MM\0*\0\0\0\x08\0\3" + table + bytes(4) + entries)
