"""Writing WebP. Frames are encoded one by one and put in the container here.

libwebp's animation encoder merges equal frames, discards colour under clear pixels, and in
Pillow holds the GIL.
"""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from neural_enlarge.pictures.codecs import pillow_codecs
from neural_enlarge.pictures.codecs.webp.reader import ALPHA_FLAG, chunk
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import has_alpha, size_of

_ANIMATION_FLAG = 0x02
_BLOCK_FLAGS = {b"ICCP": 0x20, b"EXIF": 0x08, b"XMP ": 0x04}
_REPLACES_PIXELS = b"\x02"


def write(output: Output, file: BinaryIO) -> None:
    picture, metadata = output.picture, output.picture.metadata
    first = picture.frames[0]
    blocks = {b"ICCP": metadata.icc, b"EXIF": metadata.exif, b"XMP ": metadata.xmp}
    extras = {kind: chunk(kind, data) for kind, data in blocks.items() if data}
    flags = sum(_BLOCK_FLAGS[kind] for kind in extras) + ALPHA_FLAG * has_alpha(first)
    if picture.durations:
        flags += _ANIMATION_FLAG
        parts = [chunk(b"ANIM", struct.pack("<4xH", min(picture.plays, 65535))), *_frames(output)]
    else:
        parts = [_encoded(output, first)]
    if flags:
        canvas = bytes([flags, 0, 0, 0]) + _triples(*(side - 1 for side in size_of(first)))
        parts = [chunk(b"VP8X", canvas), extras.pop(b"ICCP", b""), *parts, *extras.values()]
    file.write(struct.pack("<4sI4s", b"RIFF", 4 + sum(map(len, parts)), b"WEBP"))
    file.writelines(parts)


def _frames(output: Output) -> Iterator[bytes]:
    """Each frame replaces the rectangle in which it differs from the one before."""
    previous = None
    for frame, duration in zip(output.picture.frames, output.picture.whole_durations, strict=True):
        left, top, (right, bottom) = 0, 0, size_of(frame)
        if previous is not None:
            changed = frame != previous
            top, bottom = _span(changed.any(axis=(1, 2)))
            left, right = _span(changed.any(axis=0).any(axis=1))
        place = _triples(left // 2, top // 2, right - left - 1, bottom - top - 1, duration)
        pixels = _encoded(output, frame[top:bottom, left:right])
        yield chunk(b"ANMF", place + _REPLACES_PIXELS + pixels)
        previous = frame


def _span(changed: np.ndarray) -> tuple[int, int]:
    """Frames start on even pixels, and have at least one."""
    where = np.flatnonzero(changed)
    return (int(where[0]) // 2 * 2, int(where[-1]) + 1) if where.size else (0, 1)


def _encoded(output: Output, frame: np.ndarray) -> bytes:
    """The chunks that hold the pixels."""
    lossless = output.format.lossless
    data = pillow_codecs.encoded(
        output,
        [frame],
        "WEBP",
        lossless=lossless,
        # For lossless WebP, quality is effort, and more of it saves little. The next method takes
        # five times as long, to save 5% on a photo and 20% on a drawing.
        quality=25 if lossless else output.quality,
        method=0 if lossless else 2,
        exact=True,
    )
    return data[30:] if data[12:16] == b"VP8X" else data[12:]


def _triples(*values: int) -> bytes:
    return b"".join(min(value, 2**24 - 1).to_bytes(3, "little") for value in values)
