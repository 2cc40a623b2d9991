"""Reading WebP, still or animated."""

import os
import struct
from typing import BinaryIO

from neural_enlarge.pictures import compression_damage
from neural_enlarge.pictures.codecs import pillow_codecs
from neural_enlarge.pictures.metadata import exif, upright
from neural_enlarge.pictures.picture import Header, Metadata, Picture

ALPHA_FLAG = 0x10


def read_header(file: BinaryIO) -> Header:
    """From the chunks alone: opening a decoder would allocate the whole picture."""
    length = file.seek(0, os.SEEK_END)
    file.seek(4)
    end = 8 + int.from_bytes(file.read(4), "little")
    if end > length + 1:
        raise EOFError
    found: dict[bytes, bytes] = {}
    at, frames = 12, 0
    while at + 8 <= end:
        file.seek(at)
        kind, size = struct.unpack("<4sI", file.read(8))
        found.setdefault(kind, file.read(min(size, length if kind in (b"EXIF", b"XMP ") else 10)))
        frames += kind == b"ANMF"
        at += 24 if kind == b"ANMF" else 8 + size + size % 2  # a frame's own chunks are inside it
    if canvas := found.get(b"VP8X"):
        width, height = (1 + int.from_bytes(canvas[i : i + 3], "little") for i in (4, 7))
        alpha = canvas[0] & ALPHA_FLAG
    elif b"VP8L" in found:
        bits = int.from_bytes(found[b"VP8L"][1:5], "little")
        width, height, alpha = 1 + (bits & 0x3FFF), 1 + (bits >> 14 & 0x3FFF), bits >> 28 & 1
    else:
        width, height = (side & 0x3FFF for side in struct.unpack("<6xHH", found[b"VP8 "]))
        alpha = 0
    metadata = Metadata(exif=exif.without_prefix(found.get(b"EXIF", b"")), xmp=found.get(b"XMP "))
    sizes = (upright.upright_size((width, height), upright.orientation_of(metadata)),)
    lossless = b"VP8 " not in found
    return Header("webp", sizes * max(1, frames), 4 if alpha else 3, 8, lossless, frames > 1)


def read(file: BinaryIO) -> Picture:
    from PIL.WebPImagePlugin import WebPImageFile

    damage = 0.0 if read_header(file).lossless else compression_damage.LOSSY
    file.seek(0)
    return upright.finished(pillow_codecs.decoded(WebPImageFile(file), damage))
