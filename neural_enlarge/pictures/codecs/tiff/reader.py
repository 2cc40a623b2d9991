"""Reading TIFF: every page, in whatever way its samples are stored."""

import io
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from neural_enlarge.pictures import notes
from neural_enlarge.pictures.codecs import compression_damage
from neural_enlarge.pictures.codecs.tiff import decoding, pages
from neural_enlarge.pictures.codecs.tiff.pages import (
    BITS,
    CMYK,
    COMPRESSION,
    LAB,
    LOSSY,
    PHOTOMETRIC,
)
from neural_enlarge.pictures.colour import conversion, profiles
from neural_enlarge.pictures.metadata import exif, photoshop, upright
from neural_enlarge.pictures.metadata.tiff_tags import (
    ASCII,
    PHOTOSHOP_LAYERS,
    Directory,
    Entry,
    TagReader,
)
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.picture import Header, Metadata, Picture


def read_header(file: BinaryIO) -> Header:
    found = pages.find(TagReader(file))[0]
    sizes = tuple(
        upright.upright_size(
            (page.number(exif.WIDTH), page.number(exif.HEIGHT)), page.number(exif.ORIENTATION)
        )
        for page in found
    )
    channels = max(
        min(pages.colours(page), 3) + (pages.alpha_sample(page) is not None) for page in found
    )
    bits = 16 if any(page.number(BITS, 1) > 8 for page in found) else 8
    lossless = not any(page.number(COMPRESSION) in LOSSY for page in found)
    return Header("tiff", sizes, channels, bits, lossless)


def read(file: BinaryIO) -> Picture:
    directories, has_others = pages.find(TagReader(file))
    length = min(file.seek(0, io.SEEK_END), max(map(_end_of_pixels, directories)))
    file.seek(0)
    buffer = io.BytesIO(file.read(length))
    reader = TagReader(buffer)
    every = [_page(buffer, reader, tags) for tags in directories]
    return Picture(
        tuple(page.frames[0] for page in every),
        max(page.damage for page in every),
        tuple(dict.fromkeys(note for page in every for note in page.notes)),
        replace(every[0].metadata, has_preview=True) if has_others else every[0].metadata,
        tuple(page.metadata for page in every[1:]),
    )


def _end_of_pixels(tags: Directory) -> int:
    """Generously, since some writers give wrong sizes for their strips, or none."""
    offsets, sizes = pages.strips_of(tags)
    raw = 4 * tags.number(exif.WIDTH) * tags.number(exif.HEIGHT) * tags.number(pages.SAMPLES, 1)
    return max(offsets) + max(sizes, default=0) + raw + 2**20


def _page(file: io.BytesIO, reader: TagReader, tags: Directory) -> Picture:
    model, compression = tags.number(PHOTOMETRIC), tags.number(COMPRESSION)
    told = _losses(tags)
    samples = decoding.decoded(file, reader, tags, told)
    alpha = pages.alpha_sample(tags)
    if pages.extra_samples(tags) > (alpha is not None):
        kept = [
            *range(pages.colours(tags)),
            *([] if alpha is None else [pages.colours(tags) + alpha]),
        ]
        samples = samples.take(kept, axis=2)
        told.append(Note("its extra channels, which are not transparency, were left out"))
    is_wide = model != LAB and samples.dtype not in (np.uint8, np.uint16)
    no_data = exif.no_data(tags.data(exif.NO_DATA))
    if is_wide and no_data is not None:
        tags.entries[exif.NO_DATA] = Entry(ASCII, b"0\0")
    metadata = _metadata(tags)
    if model in (CMYK, LAB):
        if model == CMYK:
            samples, note = conversion.from_cmyk(samples, metadata.icc)
        else:
            samples, note = conversion.from_lab(samples, min(tags.number(BITS), 16))
        metadata = replace(metadata, icc=profiles.srgb())
        told.append(note)
    elif is_wide:
        samples, note = conversion.from_wide_samples(samples, no_data)
        told.append(note)
    damage = compression_damage.LOSSY if compression in LOSSY else 0.0
    picture = Picture((samples,), damage, tuple(told), metadata)
    return upright.finished(picture, tags.number(exif.ORIENTATION, 1), dcf=True)


def _losses(tags: Directory) -> list[Note]:
    lost = {
        Note("its Photoshop layers were merged into one picture"): PHOTOSHOP_LAYERS in tags,
        notes.CREDENTIALS_DROPPED: exif.CREDENTIALS in tags,
        notes.PROFILE_DROPPED: exif.ICC in tags.unreadable,
        notes.METADATA_DROPPED: set(tags.unreadable) - {exif.ICC, *decoding.CODING},
    }
    return [note for note, applies in lost.items() if applies]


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
