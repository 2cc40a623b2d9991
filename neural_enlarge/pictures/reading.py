"""A file to a picture."""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.codecs.table import READERS, reading_errors
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.picture import Header, Picture


def read_picture(path: Path, header: Header | None = None) -> Picture:
    """Every frame or page, upright, as grey or RGB. The arrays may be read-only."""
    header = header or read_header(path)
    if header is None:
        raise PictureError("the file is not a picture")
    with reading_errors(header.format), path.open("rb") as file:
        return read_picture_from(file, header)


def read_picture_from(file: BinaryIO, header: Header) -> Picture:
    """As `read_picture`, from a seekable file."""
    with reading_errors(header.format):
        file.seek(0)
        return replace(READERS[header.format].read(file), header=header)
