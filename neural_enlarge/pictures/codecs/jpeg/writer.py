"""Writing JPEG, a strip at a time."""

import io
import tempfile
from typing import IO, BinaryIO

import numpy as np

from neural_enlarge.pictures.codecs import pillow_codecs
from neural_enlarge.pictures.codecs.jpeg import segments as jpeg_segments
from neural_enlarge.pictures.codecs.jpeg.segments import END, START_OF_SCAN, Segment, packed
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import size_of

DEFAULT_QUALITY = 95

_BASELINE, _RESTART_INTERVAL = 0xC0, 0xDD
_BLOCKS_PER_STRIP = 8192


def write(output: Output, file: BinaryIO) -> None:
    picture = output.picture
    file.write(b"\xff\xd8")
    file.writelines(jpeg_segments.metadata_segments(picture.metadata, output.notes))
    is_unchanged = picture.compressed and picture.compressed[0]() is picture.frames[0]
    if picture.compressed and is_unchanged and output.settings.quality is None:
        file.write(picture.compressed[1])
    else:
        _write_pixels(output, picture.frames[0], file)
    file.write(END)


def _write_pixels(output: Output, frame: np.ndarray, file: BinaryIO) -> None:
    """Encode strips as JPEGs of their own, and join their scans with restart markers.

    A restart resets the only state that passes from block to block, so the pixels are those of
    encoding all at once, while memory stays flat and the write can be cancelled.
    """
    width, height = size_of(frame)
    blocks_across = -(-width // 8)
    block_rows = _BLOCKS_PER_STRIP // blocks_across
    quality = output.settings.quality or DEFAULT_QUALITY
    has_strips = height > 8 * block_rows
    # Pillow lets other threads run only while it encodes to a real file.
    with tempfile.TemporaryFile(buffering=0) if has_strips else io.BytesIO() as scratch:
        for index, strip in enumerate(output.strips(frame, 8 * block_rows)):
            segments, scan_head, scan = _encoded(strip, quality, scratch)
            if index > 0:
                file.writelines((bytes([0xFF, 0xD0 + (index - 1) % 8]), scan))
                continue
            for marker, content in segments:
                if marker == _BASELINE:
                    content = content[:1] + height.to_bytes(2) + content[3:]
                if marker < 0xE0:
                    file.write(packed(marker, content))
            if has_strips:
                file.write(packed(_RESTART_INTERVAL, (block_rows * blocks_across).to_bytes(2)))
            file.writelines((packed(START_OF_SCAN, scan_head), scan))


def _encoded(
    pixels: np.ndarray, quality: int, scratch: IO[bytes]
) -> tuple[list[Segment], bytes, bytes]:
    """The segments of a JPEG of these pixels, the head of its scan, and the scan."""
    scratch.seek(0)
    scratch.truncate()
    pillow_codecs.to_image(pixels).save(scratch, "JPEG", quality=quality, subsampling="4:4:4")
    scratch.seek(0)
    stream = io.BytesIO(scratch.read())
    segments = jpeg_segments.read_segments(stream)
    return segments, stream.read(int.from_bytes(stream.read(2)) - 2), stream.read()[:-2]
