"""Reading WebP, still or animated."""

import io
import os
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

from neural_enlarge.pictures.codecs import compression_damage, pillow_codecs
from neural_enlarge.pictures.metadata import exif, upright
from neural_enlarge.pictures.notes import CREDENTIALS_DROPPED
from neural_enlarge.pictures.picture import Header, Metadata, Picture

ALPHA_FLAG = 0x10


def read_header(file: BinaryIO) -> Header:
    """From the chunks alone: opening a decoder would allocate the whole picture."""
    found: dict[bytes, bytes] = {}
    frames = 0
    for kind, size in _chunks(file):
        found.setdefault(kind, file.read(size if kind in (b"EXIF", b"XMP ") else min(size, 10)))
        frames += kind == b"ANMF"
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

    kinds, alpha = set(), b""
    for kind, size in _chunks(file):
        kinds.add(kind)
        if kind == b"ALPH":
            alpha = file.read(size)
        elif kind in (b"VP8 ", b"VP8L"):
            frame = file.read(size)
            if _is_overwritten(kind, frame) or _is_overwritten(b"VP8L", _as_frame(alpha, frame)):
                raise ValueError("some of its pixels were overwritten with zeros")
            alpha = b""
    file.seek(0)
    start = file.read(8)  # the decoder would also read whatever follows the file's stated end
    data = io.BytesIO(start + file.read(int.from_bytes(start[4:], "little")))
    damage = compression_damage.LOSSY if b"VP8 " in kinds else 0.0
    picture = pillow_codecs.decoded(WebPImageFile(data), damage)
    return upright.finished(replace(picture, notes=(CREDENTIALS_DROPPED,) * (b"C2PA" in kinds)))


def chunk(kind: bytes, data: bytes) -> bytes:
    return kind + len(data).to_bytes(4, "little") + data + bytes(len(data) % 2)


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each chunk's kind and size, with the file at its content."""
    length = file.seek(0, os.SEEK_END)
    file.seek(4)
    at, end = 12, 8 + int.from_bytes(file.read(4), "little")
    if end > length + 1:
        raise EOFError
    while at + 8 <= end:
        file.seek(at)
        kind, size = struct.unpack("<4sI", file.read(8))
        if not any(kind):
            raise ValueError("a part of it was overwritten with zeros")
        yield kind, min(size, end - at - 8)
        at += 24 if kind == b"ANMF" else 8 + size + size % 2  # a frame's own chunks are inside it


def _as_frame(alpha: bytes, lossy_frame: bytes) -> bytes:
    """Compressed alpha is a lossless frame without its header."""
    if not (alpha and alpha[0] & 3):
        return b""
    width, height = (side - 1 & 0x3FFF for side in struct.unpack_from("<6xHH", lossy_frame))
    return struct.pack("<BI", 0x2F, width | height << 14) + alpha[1:]


def _is_overwritten(kind: bytes, data: bytes) -> bool:
    """WebP has no checksum, and a flat area is a run of zeros too.

    But a sound frame needs all of its bytes, while a damaged one runs out or has some to spare.
    """
    from PIL.WebPImagePlugin import WebPImageFile

    if bytes(32) not in data:
        return False
    try:
        WebPImageFile(io.BytesIO(chunk(b"RIFF", b"WEBP" + chunk(kind, data[:-8])))).load()
    except OSError, EOFError:
        return False
    return True
