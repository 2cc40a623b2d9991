"""Writing TIFF with deflate, a strip at a time.

libvips writes neither EXIF nor pages of different sizes, and Pillow no 16-bit colour.
"""

from functools import partial
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from neural_enlarge.pictures.codecs.tiff import pages
from neural_enlarge.pictures.metadata import exif, tiff_tags
from neural_enlarge.pictures.metadata.tiff_tags import (
    BYTE,
    LONG,
    LONG8,
    SHORT,
    UNDEFINED,
    Directory,
    Entry,
)
from neural_enlarge.pictures.output import Output, strip_rows
from neural_enlarge.pictures.picture import Metadata, has_alpha, size_of

# Classic TIFF ends at 4 GB. Noise grows a little under deflate.
CLASSIC_BYTES = 3_500_000_000

_PREDICTOR, _YCBCR_POSITIONING = 317, 531
_DEFLATE, _DIFFERENCES, _STRAIGHT_ALPHA = 8, 2, 2


def write(output: Output, file: BinaryIO) -> None:
    picture = output.picture
    big = sum(frame.nbytes for frame in picture.frames) > CLASSIC_BYTES
    described = [picture.metadata, *picture.later_pages]
    plain = Metadata(picture.metadata.icc, density=picture.metadata.density)
    described += [plain] * (len(picture.frames) - len(described))
    parsed = [exif.parse(metadata.exif) for metadata in described]
    order = next((tags.order for tags in parsed if tags), "<")
    directories = [
        _page_tags(tags or Directory(order), frame, metadata)
        for tags, frame, metadata in zip(parsed, picture.frames, described, strict=True)
    ]
    # The first directory comes first, where its maker note can keep its place. Its length does
    # not depend on the offsets in it, which are known only at the end.
    start = len(tiff_tags.file_start(order, 0, big))
    offset_type = LONG8 if big else LONG
    for tag in (pages.STRIP_OFFSETS, pages.STRIP_SIZES):
        strips = -(-len(picture.frames[0]) // strip_rows(picture.frames[0]))
        directories[0].set(tag, offset_type, *[0] * strips)
    file.write(bytes(start + len(tiff_tags.pack(directories[0], start, big=big)[0])))
    for tags, frame in zip(directories, picture.frames, strict=True):
        offsets, sizes = [], []
        for band in output.by_bands(frame, partial(_band, output, frame, order)):
            for strip in band:
                offsets.append(file.tell())
                sizes.append(file.write(strip))
        tags.set(pages.STRIP_OFFSETS, offset_type, *offsets)
        tags.set(pages.STRIP_SIZES, offset_type, *sizes)
    following = 0
    for tags in reversed(directories[1:]):
        packed, following = tiff_tags.pack(tags, file.tell(), following, big)
        file.write(packed)
    packed, first = tiff_tags.pack(directories[0], start, following, big)
    file.seek(0)
    file.write(tiff_tags.file_start(order, first, big) + packed)


def _page_tags(tags: Directory, frame: np.ndarray, metadata: Metadata) -> Directory:
    width, height = size_of(frame)
    channels = frame.shape[2]
    tags.remove(_YCBCR_POSITIONING)
    tags.set(exif.WIDTH, LONG, width)
    tags.set(exif.HEIGHT, LONG, height)
    tags.set(pages.ROWS_PER_STRIP, LONG, min(height, strip_rows(frame)))
    tags.set(pages.BITS, SHORT, *[8 * frame.itemsize] * channels)
    tags.set(pages.SAMPLES, SHORT, channels)
    tags.set(pages.PHOTOMETRIC, SHORT, 1 if channels < 3 else 2)
    tags.set(pages.COMPRESSION, SHORT, _DEFLATE)
    tags.set(_PREDICTOR, SHORT, _DIFFERENCES)
    tags.set(pages.PLANAR, SHORT, 1)
    if has_alpha(frame):
        tags.set(pages.EXTRA_SAMPLES, SHORT, _STRAIGHT_ALPHA)
    if metadata.density:
        exif.set_density(tags, metadata.density)
    records = metadata.iptc and metadata.iptc + bytes(-len(metadata.iptc) % 4)
    blocks = ((exif.ICC, UNDEFINED, metadata.icc), (exif.XMP, BYTE, metadata.xmp))
    for tag, kind, data in (
        *blocks,
        (exif.IPTC, LONG, records),
        (exif.PHOTOSHOP, BYTE, metadata.paths),
    ):
        if data:
            tags.entries[tag] = Entry(kind, data)
    return tags


def _band(output: Output, frame: np.ndarray, order: str, rows: slice) -> list[bytes]:
    return [_compressed(strip, order) for strip in output.strips(frame[rows])]


def _compressed(strip: np.ndarray, order: str) -> bytes:
    differences = np.empty(strip.shape, strip.dtype.newbyteorder("<" if order == "<" else ">"))
    differences[:, 0] = strip[:, 0]
    np.subtract(strip[:, 1:], strip[:, :-1], out=differences[:, 1:])
    return isal_zlib.compress(differences.view(np.uint8).data, 1)
