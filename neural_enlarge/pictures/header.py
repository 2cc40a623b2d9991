"""What a file is, without decoding it."""

from dataclasses import replace
from pathlib import Path

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures import file_types
from neural_enlarge.pictures.codecs import table as codecs
from neural_enlarge.pictures.picture import Header


def read_header(path: Path) -> Header | None:
    """The header of a picture, or None for a file that is no picture.

    A picture that we cannot read, or a file that is only named like one, raises PictureError.
    """
    named_as_picture = path.suffix.lower() in file_types.PICTURE_EXTENSIONS
    with codecs.reading_errors(), path.open("rb") as file:
        start = file.read(file_types.START_BYTES)
        kind = file_types.identify(start, path.suffix)
        if kind is None:
            if not named_as_picture:
                return None
            raise PictureError(
                f"the file is not a picture, though it is named {path.suffix}"
                if start
                else "the file is empty"
            )
        if kind not in codecs.READERS:
            raise codecs.unsupported(kind)
        file.seek(0)
        with codecs.reading_errors(kind):
            header = codecs.READERS[kind].read_header(file)
            if not all(
                isinstance(side, int) and side > 0 for size in header.sizes for side in size
            ):
                raise ValueError("it has no pixels")
    return replace(header, extension=path.suffix)
