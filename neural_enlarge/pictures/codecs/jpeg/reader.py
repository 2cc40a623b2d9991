"""Reading JPEG. Of a multi-picture file, the first picture is the photograph."""

import math
import os
import struct
import weakref
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import numpy as np

from neural_enlarge.measures import Size
from neural_enlarge.pictures.codecs import compression_damage
from neural_enlarge.pictures.codecs.jpeg import scans, ultra_hdr
from neural_enlarge.pictures.codecs.jpeg.segments import (
    END,
    Segment,
    packed,
    read_metadata,
    read_segments,
)
from neural_enlarge.pictures.colour import conversion, profiles
from neural_enlarge.pictures.metadata import gain_maps, upright
from neural_enlarge.pictures.notes import CREDENTIALS_DROPPED, Note
from neural_enlarge.pictures.picture import GainMap, Header, Metadata, Picture

_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE = {0xC2, 0xCA}
_TABLES = 0xDB
_COLOUR_MARKERS = {0xE0, 0xEE}  # JFIF's and Adobe's, which say what the components are
_MOST_BYTES_PER_SAMPLE = 4  # noise at quality 100 takes under 2


def read_header(file: BinaryIO) -> Header:
    segments = read_segments(file)
    size, components, _ = _frame(segments)
    size = upright.upright_size(size, upright.orientation_of(read_metadata(segments)))
    return Header("jpeg", (size,), min(components, 3), lossless=False)


def read(file: BinaryIO) -> Picture:
    segments = read_segments(file)
    first_scan = file.tell()
    pixels, compressed = _read_pixels(file, segments)
    metadata = read_metadata(segments)
    notes: list[str] = []
    file.seek(first_scan)
    gain_map = _gain_map(file, segments, metadata, notes)
    if pixels.shape[2] == 4:
        # Every writer of CMYK follows Photoshop, which stores it inverted.
        pixels, note = conversion.from_cmyk(~pixels, metadata.icc)
        metadata = replace(metadata, icc=profiles.srgb())
        notes.append(note)
    notes += _left_out(file, segments, metadata)
    picture = Picture(
        (pixels,),
        _damage(segments, _frame(segments)[2]),
        tuple(dict.fromkeys(notes)),
        metadata,
        gain_map=gain_map,
    )
    if compressed and _is_jfif(segments):
        picture = replace(picture, compressed=(weakref.ref(pixels), compressed))
    return upright.finished(picture, dcf=True)


def _read_pixels(file: BinaryIO, segments: list[Segment]) -> tuple[np.ndarray, bytes | None]:
    """The samples, and the tables and scans that they come from, if those end properly."""
    size, components, _ = _frame(segments)
    start = file.tell() - 2
    most = 2**20 + size[0] * size[1] * components * _MOST_BYTES_PER_SAMPLE
    length = min(file.seek(0, os.SEEK_END) - start, most)
    file.seek(start)
    data = file.read(length)
    end, headers = scans.split(data)
    has_end = data.startswith(END, end)
    progressive = any(marker in _PROGRESSIVE for marker, _ in segments)
    if not (has_end or scans.are_all_there(headers, components, progressive)):
        raise EOFError
    tables = b"".join(packed(*segment) for segment in segments if segment[0] < 0xE0)
    colour = b"".join(packed(*segment) for segment in segments if segment[0] in _COLOUR_MARKERS)
    body = b"".join((colour, tables, memoryview(data)[:end]))
    pixels = scans.decoded(body, has_end, size, components)
    return pixels, body[len(colour) :] + END if has_end else None


def _gain_map(
    file: BinaryIO, segments: list[Segment], metadata: Metadata, notes: list[str]
) -> GainMap | None:
    """Upright. A bad map must not cost the photo, and other attached pictures are left out."""
    index = next((data for _, data in segments if data.startswith(ultra_hdr.INDEX)), None)
    if index is None:
        return None

    def decode(found: list[Segment]) -> np.ndarray:
        if math.prod(_frame(found)[0]) > 4 * math.prod(_frame(segments)[0]):
            raise ValueError("the map is far larger than its picture")
        pixels = _read_pixels(file, found)[0][..., :3]
        return upright.finished(Picture((pixels,)), upright.orientation_of(metadata)).frames[0]

    gain_map = None
    try:
        for found in ultra_hdr.attached(file, index):
            if not gain_map and (
                gain_map := ultra_hdr.gain_map_of(found, partial(decode, found), metadata)
            ):
                continue
            notes.append(Note("the attached pictures (previews or other views) were left out"))
    except gain_maps.ERRORS:
        notes.append(Note("an attached picture, such as an HDR gain map, could not be read"))
        return gain_map
    is_expected = any(data.startswith(ultra_hdr.ISO) or b"hdrgm:" in data for _, data in segments)
    if is_expected and not gain_map:
        notes.append(gain_maps.UNREADABLE)
    return gain_map


def _left_out(file: BinaryIO, segments: list[Segment], metadata: Metadata) -> Iterator[Note]:
    if any(marker == 0xEB and b"c2pa" in data[:64] for marker, data in segments):
        yield CREDENTIALS_DROPPED
    # Samsung lists the blocks that it appends in a table at the very end.
    file.seek(max(file.seek(0, os.SEEK_END) - 512, 0))
    tail, packet = file.read(), metadata.xmp or b""
    in_trailer = tail.endswith(b"SEFT") and b"\0\0\x30\x0a" in tail.rpartition(b"SEFH")[2]
    if in_trailer or b"MotionPhoto" in packet or b"MicroVideo" in packet:
        yield Note("the attached video was left out")


def _frame(segments: list[Segment]) -> tuple[Size, int, int]:
    """The size, the number of components, and the first one's quantisation table."""
    for marker, data in segments:
        if marker in _FRAME_MARKERS:
            bits, height, width, components, table = struct.unpack_from(">BHHBxxB", data)
            if bits != 8 or components not in (1, 3, 4):
                raise NotImplementedError(f"{bits}-bit JPEG with {components} channels")
            return (width, height), components, table
    raise ValueError("it does not give its size")


def _is_jfif(segments: list[Segment]) -> bool:
    """Whether the pixels are grey or YCbCr, as the JFIF segment that we write will say."""
    return not any(
        (marker == 0xEE and data.startswith(b"Adobe") and data[11:12] != b"\1")
        or (marker in _FRAME_MARKERS and (data[5] == 4 or data[6:7] == b"R"))
        for marker, data in segments
    )


def _damage(segments: list[Segment], wanted: int) -> float:
    level = 0.0  # lossless JPEG has no tables
    for marker, data in segments:
        while marker == _TABLES and data:
            layout = struct.Struct(">64H" if data[0] >> 4 else "64B")
            if data[0] & 15 == wanted:
                level = compression_damage.of_jpeg_table(layout.unpack_from(data, 1), zigzag=True)
            data = data[1 + layout.size :]
    return level
