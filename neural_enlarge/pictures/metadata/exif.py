"""EXIF blocks: what they say about the pixels, and their correction after enlarging."""

import io
import struct
from fractions import Fraction

from neural_enlarge.pictures.metadata import tiff_tags
from neural_enlarge.pictures.metadata.tiff_tags import (
    EXIF,
    GPS,
    INTEROPERABILITY,
    MAKER_NOTE,
    Directory,
)
from neural_enlarge.pictures.picture import Density, Size

WIDTH, HEIGHT, ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = (
    256, 257, 274, 282, 283, 296,
)  # fmt: skip
COLOUR_SPACE, PIXEL_WIDTH, PIXEL_HEIGHT = 40961, 40962, 40963
XMP, IPTC, PHOTOSHOP, ICC = 700, 33723, 34377, 34675
GEOTIFF = (33550, 33922, 34264, 34735, 34736, 34737, 42112, 50844)
# How the source's pixels were stored, where its previews are, and blocks that we carry apart.
STORAGE = (
    *(254, 255, 258, 259, 262, 263, 266, 273, 277, 278, 279, 280, 281, 284, 288, 289, 292, 293),
    *(317, 320, 322, 323, 324, 325, 330, 332, 333, 334, 336, 338, 339, 340, 341, 347, 400),
    *(*range(512, 522), 529, 530, 532, XMP, IPTC, PHOTOSHOP, ICC, *GEOTIFF),
    tiff_tags.PHOTOSHOP_LAYERS,
)
_PIXEL_POSITIONS = (37396, 41492)  # the subject's area and location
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
    for tag, number in ((X_RESOLUTION, value.x), (Y_RESOLUTION, value.y)):
        ratio = Fraction(number).limit_denominator(1000)
        tags.set(tag, tiff_tags.RATIONAL, ratio.numerator, ratio.denominator)
    tags.set(RESOLUTION_UNIT, tiff_tags.SHORT, 2 if value.per_inch else 1)


def says_adobe_rgb(tags: Directory) -> bool:
    """Cameras set to Adobe RGB embed no profile; they mark the file as a DCF option file."""
    details = tags.child(EXIF)
    option_file = details.child(INTEROPERABILITY).data(1).startswith(b"R03")
    return details.number(COLOUR_SPACE) == 2 or (option_file and details.number(COLOUR_SPACE) != 1)


def correct(tags: Directory, size: Size) -> None:
    """Make the tags true of upright pixels of this size."""
    tags.remove(*STORAGE)
    details = tags.child(EXIF)
    details.remove(*_PIXEL_POSITIONS)
    for directory in (tags, details, details.child(INTEROPERABILITY)):
        if ORIENTATION in directory:
            directory.set(ORIENTATION, tiff_tags.SHORT, 1)
        for pair in ((WIDTH, HEIGHT), (PIXEL_WIDTH, PIXEL_HEIGHT), (4097, 4098)):
            for tag, length in zip(pair, size, strict=True):
                if tag in directory:
                    directory.set(tag, tiff_tags.LONG, length)


def remove_location(tags: Directory) -> None:
    """Remove GPS tags, and maker notes, in which several makers also record the place."""
    tags.child(EXIF).remove(GPS, MAKER_NOTE, XMP, IPTC, *_PRIVATE_DATA)
    tags.remove(GPS, MAKER_NOTE, *_PRIVATE_DATA)
