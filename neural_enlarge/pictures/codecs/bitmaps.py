"""Reading and writing BMP and TGA."""

import io
import struct
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import ImageFile

from neural_enlarge.pictures.codecs import pillow_codecs
from neural_enlarge.pictures.colour import conversion
from neural_enlarge.pictures.metadata import captions, upright
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import (
    INCH,
    Density,
    Header,
    Metadata,
    Picture,
    has_alpha,
    size_of,
)

TGA_SIGNATURE = b"TRUEVISION-XFILE.\0"

_TGA_EXTENSION = struct.Struct("<2x41s324s119xI")
_BLUE_FIRST = {1: "L", 2: "LA", 3: "BGR", 4: "BGRA"}


def read_header(file: BinaryIO) -> Header:
    image = _opened(file)
    channels = 4 if image.mode in ("P", "PA") else len(image.getbands())
    if image.mode == "P" and not image.has_transparency_data:
        channels = 3
    return Header(str(image.format).lower(), (image.size,), channels)


def read(file: BinaryIO) -> Picture:
    start = file.read(138)
    if len(start) < 138:  # Pillow would look for a footer before the start of a tiny TGA
        file, start = io.BytesIO(start), start.ljust(138, b"\0")
    image = _opened(file)
    pixels, metadata = pillow_codecs.to_array(image), pillow_codecs.metadata_of(image.info)
    notes: list[str] = []
    if has_alpha(pixels):
        pixels = _with_true_alpha(pixels, start if image.format == "TGA" else None)
    if image.format == "BMP" and start[14] == 124 and start[70:74] == b"DEBM":
        offset, size = struct.unpack_from("<II", start, 126)
        file.seek(14 + offset)
        metadata = replace(metadata, icc=file.read(min(size, 1 << 24)))
    elif image.format == "BMP" and start[14] == 124 and start[70:74] == b"KNIL":
        notes.append(Note("its colour profile is in another file, so it was left out"))
    if image.format == "TGA":
        metadata = _with_tga_extension(metadata, file)
    return upright.finished(Picture((pixels,), 0, tuple(notes), metadata))


def write_bmp(output: Output, file: BinaryIO) -> None:
    """Alpha needs the version 4 header; viewers ignore it under the one that Pillow writes."""
    frame = output.picture.frames[0]
    width, height = size_of(frame)
    channels = 4 if has_alpha(frame) else frame.shape[2]
    extra = b""
    if channels == 4:
        extra = struct.pack("<4I4s48x", 0xFF0000, 0xFF00, 0xFF, 0xFF000000, b"BGRs")
    palette = b"".join(bytes([v, v, v, 0]) for v in range(256)) if channels == 1 else b""
    density = output.picture.metadata.density or Density(0, 0)
    per_metre = (round(value / INCH) for value in density[:2])
    start, padding = 54 + len(extra) + len(palette), -width * channels % 4
    size = (width * channels + padding) * height
    layout = (40 + len(extra), width, height, 1, 8 * channels, 3 if extra else 0, size, *per_metre)
    file.write(struct.pack("<2sI4xIIiiHHIIii8x", b"BM", start + size, start, *layout))
    file.write(extra + palette)
    for strip in output.strips(frame[::-1]):
        pixels = conversion.as_rgb(strip) if channels == 4 else strip
        file.write(_packed(pixels, width * channels + padding))


def write_tga(output: Output, file: BinaryIO) -> None:
    """Uncompressed and bottom row first, which is what every game engine reads."""
    frame = output.picture.frames[0]
    channels = frame.shape[2]
    kind, alpha_bits = 3 if channels < 3 else 2, 8 * has_alpha(frame)
    file.write(struct.pack("<xxB9xHHBB", kind, *size_of(frame), 8 * channels, alpha_bits))
    for strip in output.strips(frame[::-1]):
        file.write(_packed(strip))
    file.write(bytes(8) + TGA_SIGNATURE)


def _packed(strip: np.ndarray, row_bytes: int = 0) -> bytes:
    """Pillow's own writers would need a copy of the whole picture."""
    return pillow_codecs.to_image(strip).tobytes("raw", _BLUE_FIRST[strip.shape[2]], row_bytes)


def _with_tga_extension(metadata: Metadata, file: BinaryIO) -> Metadata:
    """The footer may point to an author, a comment and a thumbnail."""
    end = file.seek(0, io.SEEK_END)
    file.seek(max(0, end - 26))
    footer = file.read()
    at = int.from_bytes(footer[:4], "little")
    if not (footer.endswith(TGA_SIGNATURE) and 0 < at <= end - _TGA_EXTENSION.size):
        return metadata
    file.seek(at)
    author, comment, thumbnail = _TGA_EXTENSION.unpack(file.read(_TGA_EXTENSION.size))
    text = tuple(
        (key, captions.decoded(words))
        for key, field in (("Author", author), ("Comment", comment))
        if (words := b" ".join(field.replace(b"\0", b" ").split()))
    )
    return replace(metadata, text=text, has_preview=thumbnail > 0)


def _with_true_alpha(pixels: np.ndarray, tga_header: bytes | None) -> np.ndarray:
    """Many writers fill the spare bits of a pixel with zeros and mean nothing by it."""
    colours, alpha = pixels[..., :-1], pixels[..., -1:]
    if tga_header:
        has_palette, kind, palette_bits, bits, flags = struct.unpack_from("<xBB4xB8xBB", tga_header)
        is_declared = flags & 15
        if kind & 7 != 3 and (palette_bits if has_palette else bits) == 16:
            # Pillow takes a set top bit for clear, but editors write it for opaque.
            is_used = is_declared and alpha.min() != alpha.max()
            return np.dstack([colours, ~alpha]) if is_used else colours
        if is_declared:
            return pixels
    return pixels if alpha.any() else colours


def _opened(file: BinaryIO) -> ImageFile.ImageFile:
    from PIL.BmpImagePlugin import BmpImageFile
    from PIL.TgaImagePlugin import TgaImageFile

    file.seek(0)
    decoder = BmpImageFile if file.read(2) == b"BM" else TgaImageFile
    file.seek(0)
    return decoder(file)
