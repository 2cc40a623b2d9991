"""The samples of one TIFF page: by libvips where it can, else by Pillow."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from neural_enlarge.pictures.codecs.pillow_codecs import samples_of
from neural_enlarge.pictures.codecs.tiff import pages
from neural_enlarge.pictures.codecs.tiff.pages import (
    BITS,
    CMYK,
    COMPRESSION,
    EXTRA_SAMPLES,
    GREY,
    LAB,
    LOSSY,
    NOT_IN_LIBVIPS,
    PHOTOMETRIC,
    PLANAR,
    RGB,
    ROWS_PER_STRIP,
    SAMPLES,
    STRIP_OFFSETS,
    STRIP_SIZES,
    TILE_HEIGHT,
    TILE_OFFSETS,
    TILE_SIZES,
    TILE_WIDTH,
    YCBCR,
)
from neural_enlarge.pictures.colour import conversion
from neural_enlarge.pictures.metadata import exif, tiff_tags
from neural_enlarge.pictures.metadata.tiff_tags import (
    SHORT,
    Directory,
    Entry,
    TagReader,
)
from neural_enlarge.pictures.notes import Note

# All that a decoder needs to know.
CODING = (
    *(256, 257, 258, 259, 262, 266, 273, 277, 278, 279, 284, 292, 293, 317, 320, 322, 323, 324),
    *(325, 332, 338, 339, 347, *range(512, 522), 529, 530, 531, 532),
)
_FILL_ORDER, _SAMPLE_FORMAT = 266, 339
_DEFLATE = (8, 32946)
_MENDED_BY_DECODER = (2, 3, 4, 7, 32771, 32773)  # fax, JPEG and PackBits, where it only warns


def decoded(file: io.BytesIO, reader: TagReader, tags: Directory, told: list[Note]) -> np.ndarray:
    """H×W×C samples. `file` is a copy, which is written to, and `told` may gain a note."""
    if _has_awkward_planes(tags):
        samples = np.dstack([decoded(file, reader, plane, told) for plane in _planes(tags)])
        is_premultiplied = tags.numbers(EXTRA_SAMPLES) == (1,) and samples.dtype.kind == "u"
        return conversion.unpremultiplied(samples) if is_premultiplied else samples
    _keep_only(tags, file, reader)
    if tags.number(COMPRESSION) in _DEFLATE and tags.number(_FILL_ORDER) != 2:
        _check_deflate(file.getvalue(), tags)
    if _needs_pillow(tags):
        return _decoded_by_pillow(file, tags)
    if tags.number(COMPRESSION) in _MENDED_BY_DECODER:
        return _decoded_with_care(file.getvalue(), tags, told)
    return _decoded_by_libvips(file.getvalue(), tags, "error")


def _keep_only(tags: Directory, file: io.BytesIO, reader: TagReader) -> None:
    """Make the file begin and end with this page, and hide its metadata.

    A decoder walks through all the pages whenever it opens a file, and warns of unknown tags.
    """
    coding = Directory(tags.order, {tag: tags.entries[tag] for tag in CODING if tag in tags})
    packed, first = tiff_tags.pack(coding, reader.size, big=reader.is_big)
    file.seek(reader.size)
    file.write(packed)
    file.seek(0)
    file.write(tiff_tags.file_start(tags.order, first, reader.is_big))


def _has_awkward_planes(tags: Directory) -> bool:
    """Channels that are stored apart: libvips refuses them in tiles, and garbles half floats."""
    is_planar = tags.number(PLANAR) == 2 and tags.number(SAMPLES) > 1
    is_plain = tags.number(PHOTOMETRIC) in (GREY, RGB, CMYK)
    return is_planar and is_plain and (TILE_OFFSETS in tags or tags.number(_SAMPLE_FORMAT) == 3)


def _planes(tags: Directory) -> Iterator[Directory]:
    """Each channel as a grey page of its own."""
    count = tags.number(SAMPLES)
    for index in range(count):
        plane = Directory(tags.order, dict(tags.entries))
        plane.remove(EXTRA_SAMPLES, PLANAR, SAMPLES)
        plane.set(PHOTOMETRIC, SHORT, GREY)
        for tag in (BITS, _SAMPLE_FORMAT):
            plane.set(tag, SHORT, tags.number(tag, 1))
        for tag in (STRIP_OFFSETS, STRIP_SIZES, TILE_OFFSETS, TILE_SIZES):
            if isinstance(entry := tags.entries.get(tag), Entry):
                share = len(entry.data) // count
                plane.entries[tag] = Entry(entry.kind, entry.data[index * share :][:share])
        yield plane


def _check_deflate(data: bytes, tags: Directory) -> None:
    """libtiff stops when it has enough bytes, right or wrong, before it gets to the checksum."""
    width = tags.number(TILE_WIDTH) or tags.number(exif.WIDTH)
    height = tags.number(TILE_HEIGHT) or max(
        tags.number(exif.HEIGHT), min(tags.number(ROWS_PER_STRIP), 2**16)
    )
    most = width * height * tags.number(SAMPLES, 1) * -(-tags.number(BITS, 1) // 8)
    for offset, size in set(zip(*pages.strips_of(tags), strict=False)):
        inflater = isal_zlib.decompressobj()
        with suppress(isal_zlib.error):  # type: ignore[arg-type]  # its stub declares an instance
            inflater.decompress(memoryview(data)[offset : offset + size], most + 1)
        if size and not inflater.eof:
            raise ValueError("its pixel data cannot be unpacked")


def _decoded_with_care(data: bytes, tags: Directory, told: list[Note]) -> np.ndarray:
    """A warning may mean a lost line of a fax, or only an odd writer. Zeros mean a broken copy."""
    with suppress(ValueError):
        return _decoded_by_libvips(data, tags, "warning")
    strips = zip(*pages.strips_of(tags), strict=False)
    if any(data.endswith(bytes(32), offset, offset + size) for offset, size in strips):
        raise ValueError("part of its pixel data is missing")
    told.append(Note("the file has faults, so parts of the picture may be wrong: please check it"))
    return _decoded_by_libvips(data, tags, "error")


def _needs_pillow(tags: Directory) -> bool:
    """libvips refuses these, or in the case of YCbCr outside JPEG, takes it for RGB."""
    model, bits = tags.number(PHOTOMETRIC), tags.number(BITS)
    return (
        tags.number(COMPRESSION) in NOT_IN_LIBVIPS
        or (tags.number(SAMPLES, 1) == 1 and bits in (12, 32))
        or (model == LAB and bits == 8 and not pages.extra_samples(tags))
        or (model == YCBCR and tags.number(COMPRESSION) not in LOSSY)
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
    if tags.number(PHOTOMETRIC) != LAB:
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
        return conversion.stretched(samples << 4, 12)
    is_unsigned = tags.number(BITS) == 32 and tags.number(_SAMPLE_FORMAT, 1) == 1
    return samples.view(np.uint32) if is_unsigned else samples
