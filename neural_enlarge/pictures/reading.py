"""A file to a picture."""

from dataclasses import replace
from pathlib import Path

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.codecs import table as codecs
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.picture import Header, Picture


def read_picture(path: Path, header: Header | None = None) -> Picture:
    """Every frame or page, upright, as grey or RGB. The arrays may be read-only."""
    header = header or read_header(path)
    if header is None:
        raise PictureError("the file is not a picture")
    with codecs.reading_errors(header.format), path.open("rb") as file:
        return replace(codecs.READERS[header.format].read(file), header=header)
