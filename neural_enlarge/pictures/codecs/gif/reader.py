"""Reading GIF through libvips, which puts frames together as browsers do."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from neural_enlarge.pictures.metadata import captions, upright
from neural_enlarge.pictures.notes import CREDENTIALS_DROPPED, Note
from neural_enlarge.pictures.picture import Header, Metadata, Picture, has_alpha

FRAME, END = b",", b";"
CONTROL, COMMENT, XMP = b"!\xf9", b"!\xfe", b"!\xff\x0bXMP DataXMP"
LOOPS = b"!\xff\x0bNETSCAPE2.0"
# XMP is not split into parts. Wherever a reader that skips parts lands in this, it finds the end.
XMP_END = b"\1" + bytes(range(255, -1, -1)) + b"\0"
_PROFILE, _CREDENTIALS = b"!\xff\x0bICCRGBG1012", b"!\xff\x0bC2PA_GIF"
_STRAY_ZEROS = 16  # some writers leave a few between blocks
_UNFINISHED = Note("the file has no end marker, so any frames after the first are missing")


def read_header(file: BinaryIO) -> Header:
    """From the blocks alone. libvips would take a file that ends within a frame for whole."""
    screen, *blocks = _blocks(file)
    frames = [block for block in blocks if block.startswith(FRAME)]
    width, height = struct.unpack_from("<HH", screen, 6)
    left, top, across, down = struct.unpack_from("<HHHH", frames[0], 1)
    size = max(width, left + across), max(height, top + down)
    has_clear_colour = any(block.startswith(CONTROL) and block[3] & 1 for block in blocks)
    return Header("gif", (size,) * len(frames), 3 + has_clear_colour, animated=len(frames) > 1)


def read(file: BinaryIO) -> Picture:
    from neural_enlarge.pictures import vips

    blocks = _blocks(file)
    with vips.errors():  # a frame whose data ends early is only a warning
        data = b"".join((*blocks, END))
        image = vips.Image.gifload_buffer(data, n=-1, access="sequential", fail_on="warning")
        pixels = vips.to_array(image)
    channels = [0, 1, 2, 3] if has_alpha(pixels) and pixels[..., 3].min() < 255 else [0, 1, 2]
    if all((rows[..., :2] == rows[..., 1:3]).all() for rows in (pixels[::16], pixels)):
        channels = channels[2:]
    if len(channels) < pixels.shape[2]:
        pixels = np.dstack([pixels[..., channel] for channel in channels])
    frames = tuple(np.split(pixels, image.get("n-pages")))
    is_signed = any(block.startswith(_CREDENTIALS) for block in blocks)
    picture = Picture(
        frames,
        notes=(CREDENTIALS_DROPPED,) * is_signed + (_UNFINISHED,) * (blocks[-1] != END),
        metadata=_metadata(blocks),
        durations=tuple(image.get("delay")) if len(frames) > 1 else (),
        plays=image.get("loop"),
    )
    return upright.finished(picture, 1)


def _blocks(file: BinaryIO) -> list[bytes]:
    """The start of the file, each extension and frame, and the end marker if there is one."""
    try:
        start = file.read(13)
        blocks = [start + file.read(_palette_size(start[10]))]
        while (rest := file.read(_STRAY_ZEROS)).lstrip(b"\0").startswith((b"!", FRAME)):
            file.seek(-len(rest.lstrip(b"\0")), os.SEEK_CUR)
            parts = [head := file.read(2)]
            if head.startswith(FRAME):
                parts += (head := file.read(8), file.read(_palette_size(head[7]) + 1))
            parts.append(file.read(1))
            while size := parts[-1][-1]:  # each part is read with the size of the next
                parts.append(file.read(size + 1))
                if len(parts[-1]) <= size:
                    raise EOFError
            blocks.append(b"".join(parts))
    except IndexError:
        raise EOFError from None
    frames = sum(block.startswith(FRAME) for block in blocks)
    # Nothing counts the frames, so only the end marker shows that an animation is whole.
    may_go_on = frames > 1 or rest or any(map(_is_for_animation, blocks))
    has_end = rest.lstrip(b"\0").startswith(END)
    if not frames or (may_go_on and not has_end):
        raise EOFError
    return blocks + [END] * has_end


def _is_for_animation(block: bytes) -> bool:
    return block.startswith(LOOPS) or (block.startswith(CONTROL) and any(block[4:6]))


def _metadata(blocks: list[bytes]) -> Metadata:
    text, packet, profile = [], None, None
    for block in blocks:
        if block.startswith(COMMENT):
            text.append(("Comment", captions.decoded(b"".join(_parts(block, len(COMMENT))))))
        elif block.startswith(_PROFILE):
            profile = b"".join(_parts(block, len(_PROFILE)))
        elif block.startswith(XMP) and block.endswith(XMP_END):
            packet = block[len(XMP) : -len(XMP_END)]
    return Metadata(profile, xmp=packet, text=tuple(text))


def _parts(block: bytes, at: int) -> Iterator[bytes]:
    while size := block[at]:
        yield block[at + 1 : at + 1 + size]
        at += 1 + size


def _palette_size(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0
