"""Pillow images to pictures and back, for the Python API and for pasted pictures."""

import struct
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.codecs import compression_damage, pillow_codecs
from neural_enlarge.pictures.codecs.table import READERS, reading_errors
from neural_enlarge.pictures.colour import conversion, profiles
from neural_enlarge.pictures.metadata import carrying, exif, upright
from neural_enlarge.pictures.picture import Picture, size_of
from neural_enlarge.settings import Settings

_MAYBE_LOSSY = {"WEBP": "webp", "AVIF": "avif", "HEIF": "heic", "DDS": "dds"}


def from_pillow(image: Image.Image) -> Picture:
    """The image's current frame, upright, with its profile and metadata."""
    if 0 in image.size:
        raise PictureError("the picture has no pixels")
    with reading_errors(image.format or "picture"):
        damage = _damage(image)  # before loading, which lets go of the file
        pixels = pillow_codecs.samples_of(image)
    described, notes = pillow_codecs.metadata_of(image.info), []
    no_data = exif.no_data(str(getattr(image, "tag_v2", {}).get(exif.NO_DATA)).encode())
    if image.mode in ("CMYK", "LAB"):
        is_ink = image.mode == "CMYK"
        pixels, note = (
            conversion.from_cmyk(pixels, described.icc)
            if is_ink
            else conversion.from_lab(pixels, 8)
        )
        described = replace(described, icc=profiles.srgb())
        notes.append(note)
    elif image.mode == "I" and pixels.min() >= 0 and pixels.max() <= 65535:
        pixels = pixels.astype(np.uint16)
    elif image.mode in ("I", "F"):
        pixels, note = conversion.from_wide_samples(pixels, no_data)
        notes.append(note)
    elif image.info.get("gamma") and not described.icc and "srgb" not in image.info:
        primaries = tuple(image.info.get("chromaticity", profiles.SRGB_PRIMARIES))
        profile = profiles.of_gamma(1 / image.info["gamma"], primaries, pixels.shape[2] < 3)
        described = replace(described, icc=profile)
    orientation = 1
    with suppress(SyntaxError, ValueError, struct.error):  # damaged EXIF
        orientation = image.getexif().get(exif.ORIENTATION, 1)
    picture = Picture((pixels,), damage, tuple(notes), described)
    return upright.finished(picture, orientation, dcf=image.format in ("JPEG", "MPO", "TIFF"))


def to_pillow(picture: Picture, settings: Settings | None = None) -> Image.Image:
    """The first frame, with its metadata in `info`. Pillow has 16 bits only for plain grey."""
    frame = picture.frames[0]
    image = pillow_codecs.to_image(frame if frame.shape[2] == 1 else conversion.to_8_bits(frame))
    described, _ = carrying.for_result(picture.metadata, size_of(frame), settings or Settings())
    density = described.density
    info = {
        "icc_profile": described.icc,
        "exif": described.exif and b"Exif\0\0" + described.exif,
        "xmp": described.xmp,
        "dpi": density and density.per_inch and (density.x, density.y),
    }
    image.info.update({key: value for key, value in info.items() if value})
    return image


def _damage(image: Image.Image) -> float:
    if tables := getattr(image, "quantization", None):
        return compression_damage.of_jpeg_table(tables[min(tables)])
    is_lossy = image.info.get("compression") in ("jpeg", "tiff_jpeg")
    if format := _MAYBE_LOSSY.get(image.format or ""):
        is_lossy = True
        with suppress(PictureError), reading_errors():
            is_lossy = not _is_lossless(image, format)
    return compression_damage.LOSSY if is_lossy else 0.0


def _is_lossless(image: Image.Image, format: str) -> bool:
    if name := getattr(image, "filename", None):
        with Path(name).open("rb") as file:
            return READERS[format].read_header(file).lossless
    if (stream := getattr(image, "fp", None)) is None:
        return False
    position = stream.tell()
    try:
        stream.seek(0)
        return READERS[format].read_header(stream).lossless
    finally:
        stream.seek(position)
