"""A picture that keeps its size: its own file, less any preview hidden in it.

Editors often leave the thumbnail of the uncropped picture behind. It is blanked where it lies, so
that the pixels are not compressed again and no offset in the file changes.
"""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from neural_enlarge.pictures import notes
from neural_enlarge.pictures.codecs.jpeg import scans
from neural_enlarge.pictures.codecs.jpeg.segments import END, packed, read_segments
from neural_enlarge.pictures.formats import OutputFormat
from neural_enlarge.pictures.metadata import exif, photoshop, xmp
from neural_enlarge.pictures.picture import Metadata, Picture
from neural_enlarge.pictures.writing import write_picture_to
from neural_enlarge.settings import Settings

_GAIN_MAP = re.compile(rb"hdrgm:|HDRGainMap|urn:iso:std:iso:ts:21496")
_DAMAGE = {notes.PROFILE_DROPPED, notes.METADATA_DROPPED}
_PNG_END = b"IEND\xaeB`\x82"
_PHOTOSHOP = b"Photoshop 3.0\0"
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/"
_FIRST_APPLICATION_SEGMENT, _UNUSED_SEGMENT = 0xE0, 0xEF


def copy_picture(
    picture: Picture,
    source: Path,
    target: Path,
    format: OutputFormat,
    settings: Settings,
    check: Callable[[], object] = lambda: None,
) -> tuple[str, ...]:
    """Write to exactly `target`, and return the notes. `picture` is what `source` was read as."""
    with target.open("wb") as file:
        return copy_picture_to(picture, source.read_bytes(), file, format, settings, check)


def copy_picture_to(
    picture: Picture,
    original: bytes,
    file: BinaryIO,
    format: OutputFormat,
    settings: Settings,
    check: Callable[[], object] = lambda: None,
) -> tuple[str, ...]:
    """As `copy_picture`, from the source's bytes to an empty, seekable file."""
    data = _without_previews(original, picture, format)
    if data is None:
        return write_picture_to(picture, file, format, settings, check)
    check()
    file.write(data)
    is_signed = notes.CREDENTIALS_DROPPED in picture.notes
    return picture.notes if len(data) < len(original) or is_signed else ()


def _without_previews(data: bytes, picture: Picture, format: OutputFormat) -> bytes | None:
    """None where the picture has to be written anew."""
    if format.name == "jpeg":
        return _jpeg_without_previews(data, picture.metadata)
    # Credentials hold thumbnails of the picture as it was before each edit.
    if notes.CREDENTIALS_DROPPED in picture.notes:
        return None
    # Stricter programs refuse a PNG with a damaged part or without its end.
    if format.name == "png" and (_DAMAGE & {*picture.notes} or not data.endswith(_PNG_END)):
        return None
    if format.name == "avif" and b"thmb" in data.partition(b"mdat")[0]:
        return None
    for metadata in (picture.metadata, *picture.later_pages):
        if metadata.has_preview:
            return None
        for block, clean in ((metadata.exif, exif.without_previews), (metadata.xmp, _clean_xmp)):
            if block and (blanked := clean(block)) != block:
                if format.name == "png" or block not in data:  # under a checksum, or compressed
                    return None
                data = data.replace(block, blanked)
    holds_jpeg_pixels = format.name == "tiff" and picture.header and not picture.header.lossless
    return data if holds_jpeg_pixels or not exif.JPEG.search(data) else None


def _clean_xmp(packet: bytes, names: re.Pattern[str] = xmp.PREVIEWS) -> bytes:
    if not names.search(packet.decode("latin-1")):
        return packet
    kept = xmp.without(packet, names) or b""
    return (kept if len(kept) <= len(packet) else b"").ljust(len(packet))


def _jpeg_without_previews(data: bytes, metadata: Metadata) -> bytes:
    """All that follows the picture goes too, unless there is a gain map among it."""
    file = io.BytesIO(data)
    segments = read_segments(file)
    head = data[: file.tell() - 2]
    end = len(head) + scans.split(data[len(head) :])[0]
    if not data.startswith(END, end):  # stricter programs need it
        data = data[:end] + END
    end += len(END)
    keeps_rest = end >= len(data) or bool(_GAIN_MAP.search(data, end))
    has_long_preview = xmp.PREVIEWS.search((metadata.extended_xmp or b"").decode("latin-1"))
    # One of Photoshop's resources may run over several segments.
    parts = (
        content[len(_PHOTOSHOP) :] for _, content in segments if content.startswith(_PHOTOSHOP)
    )
    resources = io.BytesIO(photoshop.without_previews(b"".join(parts)))
    for marker, content in segments:
        if marker < _FIRST_APPLICATION_SEGMENT:
            continue
        clean = _clean_segment(marker, content, keeps_rest, resources)
        if clean is None or (has_long_preview and content.startswith(_EXTENDED_XMP)):
            head = head.replace(
                packed(marker, content), packed(_UNUSED_SEGMENT, bytes(len(content)))
            )
        elif clean != content:
            head = head.replace(content, clean)
    return head + data[len(head) : None if keeps_rest else end]


def _clean_segment(
    marker: int, content: bytes, keeps_rest: bool, resources: BinaryIO
) -> bytes | None:
    """Content of the same length, or None for a segment that has to go."""
    name, zero, body = content.partition(b"\0")
    if name == b"Exif":
        return content[:6] + exif.without_previews(content[6:])
    if name == b"http://ns.adobe.com/xap/1.0/":
        return name + zero + _clean_xmp(body, xmp.PREVIEWS if keeps_rest else xmp.ATTACHMENTS)
    if content.startswith(_PHOTOSHOP):
        return _PHOTOSHOP + resources.read(len(body))
    if name == b"JFIF":
        return content[:12].ljust(len(content), b"\0")
    if name == b"MPF":
        return content if keeps_rest else None
    is_preview = name in (b"JFXX", b"FPXR") or (marker == 0xEB and content.startswith(b"JP"))
    return None if is_preview or (name != b"ICC_PROFILE" and exif.JPEG.search(content)) else content
