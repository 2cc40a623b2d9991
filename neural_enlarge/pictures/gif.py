"""Reading and writing GIF through libvips, which puts frames together as browsers do."""

import struct
from typing import BinaryIO

import numpy as np

from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import Header, Metadata, Picture, has_alpha

_EXTENSION, _FRAME, _FRAME_CONTROL = b"!", b",", 0xF9


def read_header(file: BinaryIO) -> Header:
    """From the blocks alone. libvips would take a file that ends within a frame for whole."""
    data = file.read()
    width, height, flags = struct.unpack_from("<HHB", data, 6)
    at, count, has_clear_colour = 13 + _palette_size(flags), 0, False
    try:
        while data[at : at + 1] in (_EXTENSION, _FRAME):
            if data[at : at + 1] == _FRAME:
                left, top, across, down, flags = struct.unpack_from("<HHHHB", data, at + 1)
                if count == 0:
                    width, height = max(width, left + across), max(height, top + down)
                count += 1
                at += 11 + _palette_size(flags)
            else:
                has_clear_colour |= data[at + 1] == _FRAME_CONTROL and bool(data[at + 3] & 1)
                at += 2
            while data[at]:
                at += 1 + data[at]
            at += 1
    except IndexError:
        raise EOFError from None
    if not count:
        raise EOFError
    return Header("gif", ((width, height),) * count, 3 + has_clear_colour, animated=count > 1)


def read(file: BinaryIO) -> Picture:
    from neural_enlarge.pictures import vips

    with vips.errors():
        image = vips.Image.gifload_buffer(file.read(), n=-1, access="sequential", fail_on="error")
        pixels = vips.to_array(image)
    if has_alpha(pixels) and pixels[..., 3].min() == 255:
        pixels = pixels[..., :3]
    if all(np.array_equal(pixels[..., 0], pixels[..., other]) for other in (1, 2)):
        pixels = pixels[..., 2:]
    frames = tuple(np.split(np.ascontiguousarray(pixels), image.get("n-pages")))
    text = (("Comment", image.get("gif-comment")),) if image.get_typeof("gif-comment") else ()
    durations = tuple(image.get("delay")) if len(frames) > 1 else ()
    return Picture(
        frames, metadata=Metadata(text=text), durations=durations, plays=image.get("loop")
    )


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
    comments = (value.encode() for key, value in picture.metadata.text if key == "Comment")
    file.writelines((data[:-1], *map(_comment_block, comments), data[-1:]))
    output.notes.append("GIF holds 256 colours a frame, and no partial transparency")


def _palette_size(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0


def _comment_block(text: bytes) -> bytes:
    parts = (text[at : at + 255] for at in range(0, len(text), 255))
    return b"\x21\xfe" + b"".join(bytes([len(part)]) + part for part in parts) + b"\0"
