"""Reading and writing GIF through libvips, which puts frames together as browsers do."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from neural_enlarge.pictures.metadata import captions
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import Header, Metadata, Picture, has_alpha

_EXTENSION, _FRAME = b"!", b","
_CONTROL, _COMMENT, _XMP = b"!\xf9", b"!\xfe", b"!\xff\x0bXMP DataXMP"
# XMP is not split into parts. Wherever a reader that skips parts lands in this, it finds the end.
_XMP_END = b"\1" + bytes(range(255, -1, -1)) + b"\0"


def read_header(file: BinaryIO) -> Header:
    """From the blocks alone. libvips would take a file that ends within a frame for whole."""
    data = file.read()
    starts = [block.start for block in _blocks(data)]
    frames = [at for at in starts if data.startswith(_FRAME, at)]
    if not frames:
        raise EOFError
    width, height = struct.unpack_from("<HH", data, 6)
    left, top, across, down = struct.unpack_from("<HHHH", data, frames[0] + 1)
    size = max(width, left + across), max(height, top + down)
    has_clear_colour = any(data.startswith(_CONTROL, at) and data[at + 3] & 1 for at in starts)
    return Header("gif", (size,) * len(frames), 3 + has_clear_colour, animated=len(frames) > 1)


def read(file: BinaryIO) -> Picture:
    from neural_enlarge.pictures import vips

    data = file.read()
    with vips.errors():
        image = vips.Image.gifload_buffer(data, n=-1, access="sequential", fail_on="error")
        pixels = vips.to_array(image)
    if has_alpha(pixels) and pixels[..., 3].min() == 255:
        pixels = pixels[..., :3]
    if all(np.array_equal(pixels[..., 0], pixels[..., other]) for other in (1, 2)):
        pixels = pixels[..., 2:]
    frames = tuple(np.split(np.ascontiguousarray(pixels), image.get("n-pages")))
    durations = tuple(image.get("delay")) if len(frames) > 1 else ()
    return Picture(frames, metadata=_metadata(data), durations=durations, plays=image.get("loop"))


def write(output: Output, file: BinaryIO) -> None:
    from neural_enlarge.pictures import vips

    picture = output.picture
    frames = [vips.from_array(output.whole(frame), "srgb") for frame in picture.frames]

    def encode() -> bytes:
        with vips.errors():
            image = vips.Image.arrayjoin(frames, across=1).copy()
            if picture.durations:
                image.set_type(vips.GValue.array_int_type, "delay", picture.whole_durations)
            image.set_type(vips.GValue.gint_type, "loop", picture.plays if picture.durations else 1)
            # Dither would shimmer from frame to frame.
            dither = 0.0 if picture.durations else 0.5
            return image.gifsave_buffer(
                page_height=frames[0].height,
                dither=dither,
                effort=4,
                interpalette_maxerror=0,
                keep_duplicate_frames=True,
            )

    data = output.interruptibly(encode)
    blocks = [_comment_block(v.encode()) for key, v in picture.metadata.text if key == "Comment"]
    if picture.metadata.xmp:
        blocks.append(_XMP + picture.metadata.xmp + _XMP_END)
    first = next(b.start for b in _blocks(data) if data.startswith((_CONTROL, _FRAME), b.start))
    file.writelines((data[:first], *blocks, data[first:]))
    output.notes.append("GIF holds 256 colours a frame, and no partial transparency")


def _blocks(data: bytes) -> Iterator[slice]:
    """Where each extension and frame lies."""
    try:
        at = 13 + _palette_size(data[10])
        while data.startswith((_EXTENSION, _FRAME), at):
            start = at
            at += 11 + _palette_size(data[at + 9]) if data.startswith(_FRAME, at) else 2
            while data[at]:
                at += 1 + data[at]
            at += 1
            yield slice(start, at)
    except IndexError:
        raise EOFError from None


def _metadata(data: bytes) -> Metadata:
    text, packet = [], None
    for block in _blocks(data):
        if data.startswith(_COMMENT, block.start):
            parts, at = [], block.start + 2
            while size := data[at]:
                parts.append(data[at + 1 : at + 1 + size])
                at += 1 + size
            text.append(("Comment", captions.decoded(b"".join(parts))))
        elif data.startswith(_XMP, block.start) and data.endswith(_XMP_END, 0, block.stop):
            packet = data[block][len(_XMP) : -len(_XMP_END)]
    return Metadata(xmp=packet, text=tuple(text))


def _palette_size(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0


def _comment_block(text: bytes) -> bytes:
    parts = (text[at : at + 255] for at in range(0, len(text), 255))
    return _COMMENT + b"".join(bytes([len(part)]) + part for part in parts) + b"\0"
