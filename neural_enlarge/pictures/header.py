"""What a file is, from its first bytes."""

from pathlib import Path

from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.picture import Header

__all__ = ["Header", "read_header"]


def read_header(path: Path) -> Header | None:
    """The header of a picture, or None for a file that is no picture."""
    try:
        with Image.open(path) as image:
            name = str(image.format).lower().replace("mpo", "jpeg")
            channels = len(image.getbands())
            return Header(name, (image.size,), channels, 8, name != "jpeg", False, path.suffix)
    except OSError as error:
        if path.suffix.lower() in Image.registered_extensions():
            raise PictureError(str(error)) from error
        return None
