"""Writing GIF. Each frame has a palette of its own, and Pillow compresses its colour numbers."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image

from neural_enlarge.pictures.codecs.gif import palette
from neural_enlarge.pictures.codecs.gif.reader import COMMENT, END, LOOPS, XMP, XMP_END
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import Picture, has_alpha, size_of

_KEEP, _CLEAR = 1, 2  # what becomes of a frame when the next one is drawn
_REDUCED = Note("its colours were reduced to the 256 that GIF holds; PNG or WebP keeps them all")
_HARDENED = Note("its soft edges were made hard: GIF has no partial transparency")


def write(output: Output, file: BinaryIO) -> None:
    picture = output.picture
    # No frame uses the two colours of the file's own palette, but some programs expect one.
    file.write(struct.pack("<6sHHB8x", b"GIF89a", *size_of(picture.frames[0]), 0xF0))
    file.writelines(_extensions(picture))
    previous = None
    for frame, duration in zip(picture.frames, picture.whole_durations or [0], strict=True):
        output.check()
        colours = palette.packed(output.whole(frame))
        options = {"duration": duration, "disposal": _KEEP if picture.durations else 0}
        if has_alpha(frame):
            alpha = frame[..., -1]
            if ((alpha > 0) & (alpha < 255)).any():
                output.notes.append(_HARDENED)
            shown = alpha >= 128
            options["disposal"] = _CLEAR if picture.durations else 0
            file.writelines(_frame(output, colours, shown, (0, 0), options))
        elif previous is None:
            file.writelines(_frame(output, colours, None, (0, 0), options))
        else:
            file.writelines(_changes(output, colours, colours != previous, options))
        previous = colours
    file.write(END)


def _extensions(picture: Picture) -> Iterator[bytes]:
    if picture.durations and picture.plays != 1:
        yield LOOPS + struct.pack("<BBHx", 3, 1, min(max(picture.plays - 1, 0), 65535))
    for text in (value.encode() for key, value in picture.metadata.text if key == "Comment"):
        parts = (text[at : at + 255] for at in range(0, len(text), 255))
        yield COMMENT + b"".join(bytes([len(part)]) + part for part in parts) + b"\0"
    if picture.metadata.xmp:
        yield XMP + picture.metadata.xmp + XMP_END


def _changes(
    output: Output, colours: np.ndarray, changed: np.ndarray, options: dict
) -> list[bytes]:
    """Only what differs from the frame before, so that the rest cannot shimmer."""
    rows, columns = (np.flatnonzero(changed.any(axis)).tolist() or [0] for axis in (1, 0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    is_patchy = np.count_nonzero(changed) < 0.9 * changed[box].size
    shown = changed[box] if is_patchy else None
    return _frame(output, colours[box], shown, (columns[0], rows[0]), options)


def _frame(
    output: Output,
    colours: np.ndarray,
    shown: np.ndarray | None,
    corner: tuple[int, int],
    options: dict,
) -> list[bytes]:
    from PIL import GifImagePlugin

    if shown is None:
        entries, numbers, is_exact = palette.reduced(colours.ravel(), 256, output.check)
    else:
        entries, chosen, is_exact = palette.reduced(colours[shown], 255, output.check)
        numbers = np.full(colours.shape, len(entries), np.uint8)
        numbers[shown] = chosen
        options = options | {"transparency": len(entries)}
        entries = np.vstack([entries, np.zeros((1, 3), np.uint8)])
    if not is_exact:
        output.notes.append(_REDUCED)
    image = Image.fromarray(numbers.reshape(colours.shape))
    image.putpalette(entries.tobytes())
    return GifImagePlugin.getdata(image, corner, include_color_table=True, **options)
