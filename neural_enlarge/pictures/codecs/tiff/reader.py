"""Reading TIFF: every page, in whatever way its samples are stored."""

import struct
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from neural_enlarge.pictures import compression_damage
from neural_enlarge.pictures.colour import conversion as colour
from neural_enlarge.pictures.colour import profiles
from neural_enlarge.pictures.metadata import exif, iptc, upright
from neural_enlarge.pictures.metadata.tiff_tags import PHOTOSHOP_LAYERS, Directory, TagReader
from neural_enlarge.pictures.picture import Header, Metadata, Picture

SUBFILE_TYPE, BITS, COMPRESSION, PHOTOMETRIC, STRIP_OFFSETS = 254, 258, 259, 262, 273
SAMPLES, STRIP_SIZES, EXTRA_SAMPLES = 277, 279, 338
_TILE_OFFSETS, _TILE_SIZES, _SUBDIRECTORIES, _SAMPLE_FORMAT, _DNG_VERSION = (
    324,
    325,
    330,
    339,
    50706,
)

_WHITE_IS_ZERO, _RGB, _PALETTE, _CMYK, _YCBCR, _LAB = 0, 2, 3, 5, 6, 8
_COLOURS = {_WHITE_IS_ZERO: 1, 1: 1, _RGB: 3, _PALETTE: 3, _CMYK: 4, _YCBCR: 3, _LAB: 3}
_SENSOR_DATA = (32803, 34892)
_REDUCED_OR_MASK = 0b101
_LOSSY = (6, 7)
_NOT_IN_LIBVIPS = (6, 34925, 50000)  # old-style JPEG, LZMA, Zstandard
_IN_LIBVIPS = (1, 2, 3, 4, 5, 7, 8, 32771, 32773, 32946, 50001)


def read_header(file: BinaryIO) -> Header:
    pages = list(_pages(file).values())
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
    directories = _pages(file)
    file.seek(0)
    data = file.read()
    pages = [_page(file, data, index, tags) for index, tags in directories.items()]
    return Picture(
        tuple(page.frames[0] for page in pages),
        max(page.damage for page in pages),
        tuple(dict.fromkeys(note for page in pages for note in page.notes)),
        pages[0].metadata,
        tuple(page.metadata for page in pages[1:]),
    )


def _pages(file: BinaryIO) -> dict[int, Directory]:
    """The full-size pictures, by their position among all of the file's directories."""
    reader = TagReader(file)
    chain: dict[int, Directory] = {}
    offset = reader.first
    while offset and offset not in chain:
        chain[offset], following = reader.read(offset)
        _refuse_raw(reader, chain[offset])
        offset = following
    every = dict(enumerate(chain.values()))
    pages = {
        i: tags for i, tags in every.items() if not tags.number(SUBFILE_TYPE) & _REDUCED_OR_MASK
    }
    if not pages and _SUBDIRECTORIES in every[0]:
        raise NotImplementedError("camera or scanner RAW")
    pages = pages or {0: every[0]}
    for tags in pages.values():
        if _is_cut_off(tags, reader.size):
            raise EOFError
        if tags.number(PHOTOMETRIC) not in _COLOURS:
            raise NotImplementedError(f"TIFF in colour model {tags.number(PHOTOMETRIC)}")
        if tags.number(COMPRESSION, 1) not in _IN_LIBVIPS + _NOT_IN_LIBVIPS:
            raise NotImplementedError(f"TIFF with compression {tags.number(COMPRESSION)}")
        if tags.number(BITS) > 32:
            raise NotImplementedError(f"{tags.number(BITS)}-bit TIFF")
    return pages


def _is_cut_off(tags: Directory, file_size: int) -> bool:
    offsets = tags.numbers(STRIP_OFFSETS) or tags.numbers(_TILE_OFFSETS)
    sizes = tags.numbers(STRIP_SIZES) or tags.numbers(_TILE_SIZES)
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


def _page(file: BinaryIO, data: bytes, index: int, tags: Directory) -> Picture:
    orientation, model = tags.number(exif.ORIENTATION, 1), tags.number(PHOTOMETRIC)
    if _needs_pillow(tags):
        samples, orientation = _decoded_by_pillow(file, index, tags), 1
    else:
        samples = _decoded_by_libvips(data, index, tags)
    alpha, notes = _alpha_sample(tags), iptc.notes_on_resources(tags.data(exif.PHOTOSHOP))
    if PHOTOSHOP_LAYERS in tags:
        notes.append("Photoshop's layers were flattened")
    if _extra_samples(tags) > (alpha is not None):
        kept = [*range(_colours(tags)), *([] if alpha is None else [_colours(tags) + alpha])]
        samples = samples.take(kept, axis=2)
        notes.append("extra channels that are not transparency were dropped")
    metadata = _metadata(tags)
    if model in (_CMYK, _LAB):
        if model == _CMYK:
            samples, note = colour.from_cmyk(samples, metadata.icc)
        else:
            samples, note = colour.from_lab(samples, min(tags.number(BITS), 16))
        metadata = replace(metadata, icc=profiles.srgb())
        notes.append(note)
    elif samples.dtype not in (np.uint8, np.uint16):
        samples, note = colour.from_wide_samples(samples)
        notes.append(note)
    if any(tag in tags for tag in exif.GEOTIFF):
        notes.append("the map coordinates (GeoTIFF) were dropped")
    damage = compression_damage.LOSSY if tags.number(COMPRESSION) in _LOSSY else 0.0
    picture = Picture((samples,), damage, tuple(notes), metadata)
    return upright.finished(picture, orientation, dcf=True)


def _needs_pillow(tags: Directory) -> bool:
    """libvips refuses these, or in the case of YCbCr outside JPEG, takes it for RGB."""
    model, bits = tags.number(PHOTOMETRIC), tags.number(BITS)
    return (
        tags.number(COMPRESSION) in _NOT_IN_LIBVIPS
        or (tags.number(SAMPLES, 1) == 1 and bits in (12, 32))
        or (model == _LAB and bits == 8 and not _extra_samples(tags))
        or (model == _YCBCR and tags.number(COMPRESSION) not in _LOSSY)
    )


def _decoded_by_libvips(data: bytes, index: int, tags: Directory) -> np.ndarray:
    """libvips inverts white-is-zero, looks up palettes and undoes premultiplied alpha."""
    from neural_enlarge.pictures import vips

    with vips.errors():
        image = vips.Image.tiffload_buffer(
            data, page=index, access="sequential", fail_on="error", unlimited=True
        )
        samples = vips.to_array(image)
    if tags.number(PHOTOMETRIC) != _LAB:
        return samples
    # Lab comes as signed 16-bit numbers, and so do further samples, which have no sign.
    lab = samples[..., :3] * np.array([100 / 32767, 1 / 256, 1 / 256], np.float32)
    return np.dstack([lab, samples[..., 3:].view(np.uint16) / np.float32(65535)])


def _decoded_by_pillow(file: BinaryIO, index: int, tags: Directory) -> np.ndarray:
    """Pillow also applies the orientation."""
    from PIL.TiffImagePlugin import TiffImageFile

    from neural_enlarge.pictures.pillow_images import samples_of

    if tags.number(BITS) > 8 and tags.number(SAMPLES, 1) > 1:
        raise NotImplementedError(f"16-bit colour TIFF with compression {tags.number(COMPRESSION)}")
    file.seek(0)
    image = TiffImageFile(file)
    image.seek(index)
    samples = samples_of(image)
    if tags.number(BITS) == 12:
        return colour.stretched(samples << 4, 12)
    is_unsigned = tags.number(BITS) == 32 and tags.number(_SAMPLE_FORMAT, 1) == 1
    return samples.view(np.uint32) if is_unsigned else samples


def _metadata(tags: Directory) -> Metadata:
    described = Directory(tags.order, dict(tags.entries))
    described.remove(*exif.STORAGE, exif.WIDTH, exif.HEIGHT)
    layout = {exif.ORIENTATION, exif.X_RESOLUTION, exif.Y_RESOLUTION, exif.RESOLUTION_UNIT}
    return Metadata(
        icc=tags.data(exif.ICC) or None,
        density=exif.density(tags),
        exif=exif.to_bytes(described) if described.entries.keys() - layout else None,
        xmp=tags.data(exif.XMP) or None,
        iptc=tags.data(exif.IPTC) or iptc.from_resources(tags.data(exif.PHOTOSHOP)),
    )
