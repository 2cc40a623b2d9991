"""A file to a picture."""

from pathlib import Path

from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.picture import Header, Picture
from neural_enlarge.pictures.pillow_images import from_pillow


def read_picture(path: Path, header: Header | None = None) -> Picture:
    try:
        with Image.open(path) as image:
            return from_pillow(image)
    except OSError as error:
        raise PictureError(str(error)) from error
