"""Pillow images to pictures and back."""

import numpy as np
from PIL import Image

from neural_enlarge.pictures.picture import Picture


def from_pillow(image: Image.Image) -> Picture:
    if image.mode not in ("L", "LA", "RGB", "RGBA"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return Picture((np.atleast_3d(np.asarray(image)),))


def to_pillow(picture: Picture) -> Image.Image:
    frame = picture.frames[0]
    return Image.fromarray(frame[..., 0] if frame.shape[2] == 1 else frame)
