"""Reading JPEG. Of a multi-picture file, the first picture is the photograph."""

import struct
import weakref
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import Image

from neural_enlarge.pictures import compression_damage
from neural_enlarge.pictures.codecs.jpeg import segments as jpeg_segments
from neural_enlarge.pictures.codecs.jpeg.segments import END, Segment, packed
from neural_enlarge.pictures.colour import conversion as colour
from neural_enlarge.pictures.colour import profiles
from neural_enlarge.pictures.metadata import iptc, upright
from neural_enlarge.pictures.picture import Header, Picture, Size

_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_TABLES = 0xDB
_MODES = {1: "L", 3: "RGB", 4: "CMYK"}


def read_header(file: BinaryIO) -> Header:
    segments = jpeg_segments.read_segments(file)
    size, components, _ = _frame(segments)
    orientation = upright.orientation_of(jpeg_segments.read_metadata(segments))
    size = upright.upright_size(size, orientation)
    return Header("jpeg", (size,), min(components, 3), lossless=False)


def read(file: BinaryIO) -> Picture:
    segments = jpeg_segments.read_segments(file)
    first_scan = file.tell() - 2
    size, components, table = _frame(segments)
    metadata = jpeg_segments.read_metadata(segments)
    mode = _MODES[components]
    file.seek(0)
    data, trailer = _without_samsung_trailer(file.read())
    # Every writer of CMYK follows Photoshop, which stores it inverted.
    image = Image.frombytes(mode, size, data, "jpeg", mode.replace("K", "K;I"), "")
    pixels = np.frombuffer(image.tobytes(), np.uint8).reshape(size[1], size[0], components)
    notes = iptc.notes_on_resources(jpeg_segments.photoshop_resources(segments))
    if mode == "CMYK":
        pixels, note = colour.from_cmyk(pixels, metadata.icc)
        metadata = replace(metadata, icc=profiles.srgb())
        notes.append(note)
    if any(marker == 0xE2 and content.startswith(b"MPF\0") for marker, content in segments):
        notes.append("the attached pictures (a gain map, preview or second view) were dropped")
    if any(
        name in block
        for block in (metadata.xmp or b"", trailer)
        for name in (b"MotionPhoto", b"MicroVideo")
    ):
        notes.append("the attached video was dropped")
    picture = Picture((pixels,), _damage(segments, table), tuple(notes), metadata)
    end = data.find(END, first_scan)
    if end > 0 and _is_jfif(segments):
        tables = b"".join(packed(*segment) for segment in segments if segment[0] < 0xE0)
        picture = replace(picture, compressed=(weakref.ref(pixels), tables + data[first_scan:end]))
    return upright.finished(picture, dcf=True)


def _frame(segments: list[Segment]) -> tuple[Size, int, int]:
    """The size, the number of components, and the first one's quantisation table."""
    for marker, data in segments:
        if marker in _FRAME_MARKERS:
            bits, height, width, components, table = struct.unpack_from(">BHHBxxB", data)
            if bits != 8 or components not in _MODES:
                raise NotImplementedError(f"{bits}-bit JPEG with {components} channels")
            return (width, height), components, table
    raise ValueError("it does not give its size")


def _without_samsung_trailer(data: bytes) -> tuple[bytes, bytes]:
    """Samsung's phones append their own blocks, and in a panorama leave out the end marker."""
    table = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    if not (data.endswith(b"SEFT") and table > 0 and data.startswith(b"SEFH", table)):
        return data, b""
    entries = range(table + 12, len(data) - 19, 12)
    distances = (int.from_bytes(data[at + 4 : at + 8], "little") for at in entries)
    start = table - max((distance for distance in distances if distance < table), default=0)
    return data[:start] + END, data[start:]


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
