"""What a file is, without decoding it."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures import file_types
from neural_enlarge.pictures.codecs.table import READERS, reading_errors, unsupported
from neural_enlarge.pictures.picture import Header

# Not ZIP, gzip or Ogg, which documents and sounds are packed in too.
_NO_PICTURES = {
    "video": rb"....(?:ftyp(?!M4[AB])|moov|mdat)|RIFF....AVI |\x1aE\xdf\xa3|FLV\x01"
    rb"|\0\0\x01[\xb3\xba]|G[\0@].{186}G.{187}G",
    "archive": rb"Rar!\x1a|7z\xbc\xaf|\xfd7zXZ|.{257}ustar",
}


def read_header(path: Path) -> Header | None:
    """The header of a picture, or None for a file that is no picture.

    A picture that we cannot read, or a file that is only named like one, raises PictureError.
    """
    with reading_errors(), path.open("rb") as file:
        return read_header_from(file, path.suffix)


def read_header_from(file: BinaryIO, extension: str) -> Header | None:
    """As `read_header`, from the start of a seekable file with an extension such as ".png"."""
    start = file.read(file_types.START_BYTES)
    kind = file_types.identify(start, extension)
    if kind is None:
        if extension.lower() not in file_types.PICTURE_EXTENSIONS:
            return None
        if not start:
            raise PictureError("the file is empty")
        kinds = {"video": "a video", "archive": "an archive", None: "not a picture"}
        what = kinds["archive" if start.startswith(b"PK\3\4") else video_or_archive(start)]
        raise PictureError(f"the file is {what}, though it is named {extension}")
    if kind not in READERS:
        raise unsupported(kind)
    with reading_errors(kind):
        file.seek(0)
        header = READERS[kind].read_header(file)
        if not all(isinstance(side, int) and side > 0 for size in header.sizes for side in size):
            raise ValueError("it has no pixels")
        return replace(header, extension=extension, file_bytes=file.seek(0, os.SEEK_END))


def video_or_archive(start: bytes) -> str | None:
    """Which of the two a file that is no picture is, by its first bytes."""
    kinds = (kind for kind, pattern in _NO_PICTURES.items() if re.match(pattern, start, re.DOTALL))
    return next(kinds, None)
