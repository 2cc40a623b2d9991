"""EXIF blocks: what they say about the pixels, and the removal of previews and places."""

import io
import re
import struct
from contextlib import suppress

from neural_enlarge.pictures.metadata import tiff_tags
from neural_enlarge.pictures.metadata.tiff_tags import (
    EXIF,
    GPS,
    INTEROPERABILITY,
    MAKER_NOTE,
    Directory,
)
from neural_enlarge.pictures.picture import Density

WIDTH, HEIGHT, ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = (
    256, 257, 274, 282, 283, 296,
)  # fmt: skip
COLOUR_SPACE, PIXEL_WIDTH, PIXEL_HEIGHT = 40961, 40962, 40963
XMP, IPTC, PHOTOSHOP, ICC = 700, 33723, 34377, 34675
GEOTIFF = (33550, 33922, 34264, 34735, 34736, 34737, 50844)
NO_DATA, CREDENTIALS = 42113, 52545
JPEG = re.compile(
    rb"\xff\xd8\xff(?:[\xc0\xc4\xdb\xe0\xee\xfe][\0-\2]|\xe1..Exif).*?(?:\xff\xd9|\Z)", re.DOTALL
)
# How the source's pixels were stored, where its previews are, and blocks that we carry apart.
STORAGE = (
    *(254, 255, 258, 259, 262, 263, 266, 273, 277, 278, 279, 280, 281, 284, 288, 289, 292, 293),
    *(317, 320, 322, 323, 324, 325, 330, 332, 333, 334, 336, 338, 339, 340, 341, 347, 400),
    *(*range(512, 522), 529, 530, 532, XMP, IPTC, PHOTOSHOP, ICC, 42112, CREDENTIALS),
    tiff_tags.PHOTOSHOP_LAYERS,
)
_PRIVATE_DATA = (50740, 59932)  # a copy of the maker note; padding, which may hold old tags


def parse(block: bytes | None) -> Directory | None:
    """The main directory, without the thumbnail's. None if there is none that can be read."""
    if not block:
        return None
    try:
        reader = tiff_tags.TagReader(io.BytesIO(block))
        return reader.read(reader.first)[0]
    except struct.error:
        return None


def to_bytes(tags: Directory) -> bytes:
    packed, offset = tiff_tags.pack(tags, 8)
    return tiff_tags.file_start(tags.order, offset) + packed


def without_prefix(block: bytes) -> bytes:
    while block.startswith(b"Exif\0"):
        block = block[6:]
    return block


def density(tags: Directory) -> Density | None:
    x, y = tags.number(X_RESOLUTION), tags.number(Y_RESOLUTION)
    if not (0 < x < 1e6 and 0 < y < 1e6):
        return None
    unit = tags.number(RESOLUTION_UNIT, 2)
    if unit == 1:
        return Density(x, y, per_inch=False) if x != y else None
    return Density(x * 2.54, y * 2.54) if unit == 3 else Density(x, y)


def set_density(tags: Directory, value: Density) -> None:
    if density(tags) == value:  # perhaps in centimetres, which a microscope's scale relies on
        return
    tags.set_ratio(X_RESOLUTION, value.x)
    tags.set_ratio(Y_RESOLUTION, value.y)
    tags.set(RESOLUTION_UNIT, tiff_tags.SHORT, 2 if value.per_inch else 1)


def says_adobe_rgb(tags: Directory) -> bool:
    """Cameras set to Adobe RGB embed no profile; they mark the file as a DCF option file."""
    details = tags.child(EXIF)
    option_file = details.child(INTEROPERABILITY).data(1).startswith(b"R03")
    return details.number(COLOUR_SPACE) == 2 or (option_file and details.number(COLOUR_SPACE) != 1)


def no_data(text: bytes) -> float | None:
    """The sample value that stands for "nothing was measured", from GDAL's tag."""
    try:
        return float(text.strip(b"\0"))
    except ValueError:
        return None


def has_map(tags: Directory) -> bool:
    return not tags.entries.keys().isdisjoint(GEOTIFF)


def without_previews(block: bytes) -> bytes:
    """With zeros in their place, so that every offset holds.

    The thumbnail has the second directory, and some makers put a larger one in their note.
    """
    file = io.BytesIO(JPEG.sub(lambda match: bytes(len(match[0])), block))
    with suppress(struct.error, TypeError):
        reader = tiff_tags.TagReader(file)
        if following := reader.read(reader.first)[1]:
            file.seek(-4, io.SEEK_CUR)
            file.write(bytes(4))
            tags = reader.read(following)[0]
            starts, sizes = (
                tags.numbers(513) + tags.numbers(273),
                tags.numbers(514) + tags.numbers(279),
            )
            for start, size in zip(starts, sizes, strict=False):
                if start >= 8 and 0 < size <= len(block) - start:
                    file.seek(start)
                    file.write(bytes(size))
    return file.getvalue()


def remove_location(tags: Directory) -> None:
    """Remove GPS and map tags, and maker notes, in which several makers also record the place."""
    tags.child(EXIF).remove(GPS, MAKER_NOTE, XMP, IPTC, *_PRIVATE_DATA)
    tags.remove(GPS, MAKER_NOTE, *GEOTIFF, *_PRIVATE_DATA)
