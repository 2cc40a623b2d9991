"""The pages of a TIFF file, and how each says that its samples are stored."""

import struct

from neural_enlarge.pictures.metadata import exif
from neural_enlarge.pictures.metadata.tiff_tags import PHOTOSHOP_LAYERS, Directory, TagReader

BITS, COMPRESSION, PHOTOMETRIC, SAMPLES, PLANAR, EXTRA_SAMPLES = 258, 259, 262, 277, 284, 338
STRIP_OFFSETS, ROWS_PER_STRIP, STRIP_SIZES = 273, 278, 279
TILE_WIDTH, TILE_HEIGHT, TILE_OFFSETS, TILE_SIZES = 322, 323, 324, 325
_SUBFILE_TYPE, _SUBDIRECTORIES, _DNG_VERSION = 254, 330, 50706

WHITE_IS_ZERO, GREY, RGB, PALETTE, CMYK, YCBCR, LAB = 0, 1, 2, 3, 5, 6, 8
_COLOURS = {WHITE_IS_ZERO: 1, GREY: 1, RGB: 3, PALETTE: 3, CMYK: 4, YCBCR: 3, LAB: 3}
_SENSOR_DATA = (32803, 34892)
_REDUCED_OR_MASK = 0b101

LOSSY = (6, 7)
NOT_IN_LIBVIPS = (6, 34925, 50000)  # old-style JPEG, LZMA, Zstandard
_IN_LIBVIPS = (1, 2, 3, 4, 5, 7, 8, 32771, 32773, 32946, 50001)


def find(reader: TagReader) -> tuple[list[Directory], bool]:
    """The full-size pictures, and whether the file holds others too."""
    chain: dict[int, Directory] = {}
    offset = reader.first
    while offset and offset not in chain:
        chain[offset], following = reader.read(offset)
        _refuse_raw(reader, chain[offset])
        offset = following
    every = list(chain.values())
    pages = [tags for tags in every if not tags.number(_SUBFILE_TYPE) & _REDUCED_OR_MASK]
    if not pages and _SUBDIRECTORIES in every[0]:
        raise NotImplementedError("camera or scanner RAW")
    pages = pages or every[:1]
    for tags in pages:
        if _is_cut_off(tags, reader.size):
            raise EOFError
        if tags.number(PHOTOMETRIC) not in _COLOURS:
            raise NotImplementedError(f"TIFF in colour model {tags.number(PHOTOMETRIC)}")
        if tags.number(COMPRESSION, 1) not in _IN_LIBVIPS + NOT_IN_LIBVIPS:
            raise NotImplementedError(f"TIFF with compression {tags.number(COMPRESSION)}")
        if tags.number(BITS) > 32:
            raise NotImplementedError(f"{tags.number(BITS)}-bit TIFF")
    has_layers = any(_SUBDIRECTORIES in tags or PHOTOSHOP_LAYERS in tags for tags in pages)
    return pages, has_layers or len(pages) < len(every)


def strips_of(tags: Directory) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The offsets and the sizes of the strips or tiles."""
    offsets = tags.numbers(STRIP_OFFSETS) or tags.numbers(TILE_OFFSETS)
    return offsets, tags.numbers(STRIP_SIZES) or tags.numbers(TILE_SIZES)


def colours(tags: Directory) -> int:
    return _COLOURS[tags.number(PHOTOMETRIC)]


def extra_samples(tags: Directory) -> int:
    return tags.number(SAMPLES, 1) - (1 if tags.number(PHOTOMETRIC) == PALETTE else colours(tags))


def alpha_sample(tags: Directory) -> int | None:
    """Which extra sample is transparency. Photoshop's saved selections are marked as not."""
    kinds = (tags.numbers(EXTRA_SAMPLES) or (2,))[: max(0, extra_samples(tags))]
    return next((index for index, kind in enumerate(kinds) if kind), None)


def _is_cut_off(tags: Directory, file_size: int) -> bool:
    offsets, sizes = strips_of(tags)
    if len(sizes) == 1 and tags.number(COMPRESSION, 1) == 1:
        # Some writers count more rows in a lone strip than the picture has.
        row = -(-tags.number(exif.WIDTH) * tags.number(BITS, 1) * tags.number(SAMPLES, 1) // 8)
        sizes = (min(sizes[0], row * tags.number(exif.HEIGHT)),)
    return not offsets or any(a + b > file_size for a, b in zip(offsets, sizes, strict=False))


def _refuse_raw(reader: TagReader, tags: Directory) -> None:
    """Most RAW files are TIFFs whose first picture is a thumbnail, with the sensor's data aside."""
    family = [tags]
    for offset in tags.numbers(_SUBDIRECTORIES)[:16]:
        try:
            family.append(reader.read(offset)[0])
        except struct.error:
            continue
    if _DNG_VERSION in tags or any(other.number(PHOTOMETRIC) in _SENSOR_DATA for other in family):
        raise NotImplementedError("camera RAW")
