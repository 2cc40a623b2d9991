"""Reading TIFF: every page, in whatever way its samples are stored."""

import io
import struct
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from neural_enlarge.pictures import compression_damage, notes
from neural_enlarge.pictures.codecs.pillow_codecs import samples_of
from neural_enlarge.pictures.colour import conversion as colour
from neural_enlarge.pictures.colour import profiles
from neural_enlarge.pictures.metadata import exif, photoshop, tiff_tags, upright
from neural_enlarge.pictures.metadata.tiff_tags import (
    ASCII,
    PHOTOSHOP_LAYERS,
    Directory,
    Entry,
    TagReader,
)
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.picture import Header, Metadata, Picture

SUBFILE_TYPE, BITS, COMPRESSION, PHOTOMETRIC, STRIP_OFFSETS = 254, 258, 259, 262, 273
SAMPLES, STRIP_SIZES, EXTRA_SAMPLES = 277, 279, 338
_TILE_OFFSETS, _TILE_SIZES, _SUBDIRECTORIES = 324, 325, 330
_SAMPLE_FORMAT, _DNG_VERSION, _FILL_ORDER = 339, 50706, 266
# All that a decoder needs to know.
_CODING = (
    *(256, 257, 258, 259, 262, 266, 273, 277, 278, 279, 284, 292, 293, 317, 320, 322, 323, 324),
    *(325, 332, 338, 339, 347, *range(512, 522), 529, 530, 531, 532),
)

_WHITE_IS_ZERO, _RGB, _PALETTE, _CMYK, _YCBCR, _LAB = 0, 2, 3, 5, 6, 8
_COLOURS = {_WHITE_IS_ZERO: 1, 1: 1, _RGB: 3, _PALETTE: 3, _CMYK: 4, _YCBCR: 3, _LAB: 3}
_SENSOR_DATA = (32803, 34892)
_REDUCED_OR_MASK = 0b101
_LOSSY = (6, 7)
_DEFLATE = (8, 32946)
_MENDED_BY_DECODER = (2, 3, 4, 7, 32771, 32773)  # fax, JPEG and PackBits, where it only warns
_NOT_IN_LIBVIPS = (6, 34925, 50000)  # old-style JPEG, LZMA, Zstandard
_IN_LIBVIPS = (1, 2, 3, 4, 5, 7, 8, 32771, 32773, 32946, 50001)


def read_header(file: BinaryIO) -> Header:
    pages = _pages(TagReader(file))[0]
    sizes = tuple(
        upright.upright_size(
            (page.number(exif.WIDTH), page.number(exif.HEIGHT)), page.number(exif.ORIENTATION)
        )
        for page in pages
    )
    channels = max(min(_colours(page), 3) + (_alpha_sample(page) is not None) for page in pages)
    bits = 16 if any(page.number(BITS, 1) > 8 for page in pages) else 8
    lossless = not any(page.number(COMPRESSION) in _LOSSY for page in pages)
    return Header("tiff", sizes, channels, bits, lossless)


def read(file: BinaryIO) -> Picture:
    buffer = io.BytesIO(file.read())
    reader = TagReader(buffer)
    directories, has_others = _pages(reader)
    pages = [_page(_single_page(buffer, reader, tags), tags) for tags in directories]
    return Picture(
        tuple(page.frames[0] for page in pages),
        max(page.damage for page in pages),
        tuple(dict.fromkeys(note for page in pages for note in page.notes)),
        replace(pages[0].metadata, has_preview=True) if has_others else pages[0].metadata,
        tuple(page.metadata for page in pages[1:]),
    )


def _pages(reader: TagReader) -> tuple[list[Directory], bool]:
    """The full-size pictures, and whether the file holds others too."""
    chain: dict[int, Directory] = {}
    offset = reader.first
    while offset and offset not in chain:
        chain[offset], following = reader.read(offset)
        _refuse_raw(reader, chain[offset])
        offset = following
    every = list(chain.values())
    pages = [tags for tags in every if not tags.number(SUBFILE_TYPE) & _REDUCED_OR_MASK]
    if not pages and _SUBDIRECTORIES in every[0]:
        raise NotImplementedError("camera or scanner RAW")
    pages = pages or every[:1]
    for tags in pages:
        if _is_cut_off(tags, reader.size):
            raise EOFError
        if tags.number(PHOTOMETRIC) not in _COLOURS:
            raise NotImplementedError(f"TIFF in colour model {tags.number(PHOTOMETRIC)}")
        if tags.number(COMPRESSION, 1) not in _IN_LIBVIPS + _NOT_IN_LIBVIPS:
            raise NotImplementedError(f"TIFF with compression {tags.number(COMPRESSION)}")
        if tags.number(BITS) > 32:
            raise NotImplementedError(f"{tags.number(BITS)}-bit TIFF")
    has_layers = any(_SUBDIRECTORIES in tags or PHOTOSHOP_LAYERS in tags for tags in pages)
    return pages, has_layers or len(pages) < len(every)


def _single_page(buffer: io.BytesIO, reader: TagReader, tags: Directory) -> io.BytesIO:
    """Make the file begin and end with this page, and hide its metadata.

    A decoder walks through all the pages whenever it opens a file, and warns of unknown tags.
    """
    coding = Directory(tags.order, {tag: tags.entries[tag] for tag in _CODING if tag in tags})
    packed, first = tiff_tags.pack(coding, reader.size, big=reader.is_big)
    buffer.seek(reader.size)
    buffer.write(packed)
    buffer.seek(0)
    buffer.write(tiff_tags.file_start(tags.order, first, reader.is_big))
    return buffer


def _strips(tags: Directory) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The offsets and the sizes of the strips or tiles."""
    offsets = tags.numbers(STRIP_OFFSETS) or tags.numbers(_TILE_OFFSETS)
    return offsets, tags.numbers(STRIP_SIZES) or tags.numbers(_TILE_SIZES)


def _is_cut_off(tags: Directory, file_size: int) -> bool:
    offsets, sizes = _strips(tags)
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


def _colours(tags: Directory) -> int:
    return _COLOURS[tags.number(PHOTOMETRIC)]


def _extra_samples(tags: Directory) -> int:
    return tags.number(SAMPLES, 1) - (1 if tags.number(PHOTOMETRIC) == _PALETTE else _colours(tags))


def _alpha_sample(tags: Directory) -> int | None:
    """Which extra sample is transparency. Photoshop's saved selections are marked as not."""
    kinds = (tags.numbers(EXTRA_SAMPLES) or (2,))[: max(0, _extra_samples(tags))]
    return next((index for index, kind in enumerate(kinds) if kind), None)


def _page(file: io.BytesIO, tags: Directory) -> Picture:
    model, compression = tags.number(PHOTOMETRIC), tags.number(COMPRESSION)
    told = _losses(tags)
    if compression in _DEFLATE and tags.number(_FILL_ORDER) != 2:
        _check_deflate(file.getvalue(), tags)
    if _needs_pillow(tags):
        samples = _decoded_by_pillow(file, tags)
    elif compression in _MENDED_BY_DECODER:
        samples = _decoded_with_care(file.getvalue(), tags, told)
    else:
        samples = _decoded_by_libvips(file.getvalue(), tags, "error")
    alpha = _alpha_sample(tags)
    if _extra_samples(tags) > (alpha is not None):
        kept = [*range(_colours(tags)), *([] if alpha is None else [_colours(tags) + alpha])]
        samples = samples.take(kept, axis=2)
        told.append(Note("its extra channels, which are not transparency, were left out"))
    is_wide = model != _LAB and samples.dtype not in (np.uint8, np.uint16)
    no_data = exif.no_data(tags.data(exif.NO_DATA))
    if is_wide and no_data is not None:
        tags.entries[exif.NO_DATA] = Entry(ASCII, b"0\0")
    metadata = _metadata(tags)
    if model in (_CMYK, _LAB):
        if model == _CMYK:
            samples, note = colour.from_cmyk(samples, metadata.icc)
        else:
            samples, note = colour.from_lab(samples, min(tags.number(BITS), 16))
        metadata = replace(metadata, icc=profiles.srgb())
        told.append(note)
    elif is_wide:
        samples, note = colour.from_wide_samples(samples, no_data)
        told.append(note)
    damage = compression_damage.LOSSY if compression in _LOSSY else 0.0
    picture = Picture((samples,), damage, tuple(told), metadata)
    return upright.finished(picture, tags.number(exif.ORIENTATION, 1), dcf=True)


def _losses(tags: Directory) -> list[Note]:
    lost = {
        Note("its Photoshop layers were merged into one picture"): PHOTOSHOP_LAYERS in tags,
        notes.CREDENTIALS_DROPPED: exif.CREDENTIALS in tags,
        notes.PROFILE_DROPPED: exif.ICC in tags.unreadable,
        notes.METADATA_DROPPED: set(tags.unreadable) - {exif.ICC, *_CODING},
    }
    return [note for note, applies in lost.items() if applies]


def _check_deflate(data: bytes, tags: Directory) -> None:
    """libtiff stops when it has enough bytes, right or wrong, before it gets to the checksum."""
    width = tags.number(322) or tags.number(exif.WIDTH)
    height = tags.number(323) or max(tags.number(exif.HEIGHT), min(tags.number(278), 2**16))
    most = width * height * tags.number(SAMPLES, 1) * -(-tags.number(BITS, 1) // 8)
    for offset, size in set(zip(*_strips(tags), strict=False)):
        inflater = isal_zlib.decompressobj()
        with suppress(isal_zlib.error):  # type: ignore[arg-type]  # its stub declares an instance
            inflater.decompress(memoryview(data)[offset : offset + size], most + 1)
        if size and not inflater.eof:
            raise ValueError("its pixel data cannot be unpacked")


def _decoded_with_care(data: bytes, tags: Directory, told: list[Note]) -> np.ndarray:
    """A warning may mean a lost line of a fax, or only an odd writer. Zeros mean a broken copy."""
    with suppress(ValueError):
        return _decoded_by_libvips(data, tags, "warning")
    strips = zip(*_strips(tags), strict=False)
    if any(data.endswith(bytes(32), offset, offset + size) for offset, size in strips):
        raise ValueError("part of its pixel data is missing")
    told.append(Note("the file has faults, so parts of the picture may be wrong: please check it"))
    return _decoded_by_libvips(data, tags, "error")


def _needs_pillow(tags: Directory) -> bool:
    """libvips refuses these, or in the case of YCbCr outside JPEG, takes it for RGB."""
    model, bits = tags.number(PHOTOMETRIC), tags.number(BITS)
    return (
        tags.number(COMPRESSION) in _NOT_IN_LIBVIPS
        or (tags.number(SAMPLES, 1) == 1 and bits in (12, 32))
        or (model == _LAB and bits == 8 and not _extra_samples(tags))
        or (model == _YCBCR and tags.number(COMPRESSION) not in _LOSSY)
    )


def _decoded_by_libvips(data: bytes, tags: Directory, fail_on: str) -> np.ndarray:
    """libvips inverts white-is-zero, looks up palettes and undoes premultiplied alpha."""
    from neural_enlarge.pictures import vips

    with vips.errors():
        source = vips.Source.new_from_memory(data)  # a buffer would be copied for every page
        image = vips.Image.tiffload_source(
            source, access="sequential", fail_on=fail_on, unlimited=True
        )
        samples = vips.to_array(image)
    if tags.number(PHOTOMETRIC) != _LAB:
        return samples
    # Lab comes as signed 16-bit numbers, and so do further samples, which have no sign.
    lab = samples[..., :3] * np.array([100 / 32767, 1 / 256, 1 / 256], np.float32)
    return np.dstack([lab, samples[..., 3:].view(np.uint16) / np.float32(65535)])


def _decoded_by_pillow(file: BinaryIO, tags: Directory) -> np.ndarray:
    from PIL.TiffImagePlugin import TiffImageFile

    if tags.number(BITS) > 8 and tags.number(SAMPLES, 1) > 1:
        raise NotImplementedError(f"16-bit colour TIFF with compression {tags.number(COMPRESSION)}")
    file.seek(0)
    samples = samples_of(TiffImageFile(file))
    if tags.number(BITS) == 12:
        return colour.stretched(samples << 4, 12)
    is_unsigned = tags.number(BITS) == 32 and tags.number(_SAMPLE_FORMAT, 1) == 1
    return samples.view(np.uint32) if is_unsigned else samples


def _metadata(tags: Directory) -> Metadata:
    described = Directory(tags.order, dict(tags.entries))
    described.remove(*exif.STORAGE, exif.WIDTH, exif.HEIGHT)
    layout = {exif.X_RESOLUTION, exif.Y_RESOLUTION, exif.RESOLUTION_UNIT}
    if tags.number(exif.ORIENTATION) == 1:
        layout.add(exif.ORIENTATION)
    metadata = Metadata(
        icc=tags.data(exif.ICC) or None,
        density=exif.density(tags),
        exif=exif.to_bytes(described) if described.entries.keys() - layout else None,
        xmp=tags.data(exif.XMP) or None,
        iptc=tags.data(exif.IPTC) or None,
    )
    return photoshop.added_to(metadata, tags.data(exif.PHOTOSHOP))
