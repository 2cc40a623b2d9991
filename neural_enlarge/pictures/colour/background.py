"""The colour behind a picture: under its transparent parts, and in its padding."""

import io
from functools import lru_cache

import numpy as np

from neural_enlarge.pictures.picture import has_alpha

Rgb = tuple[int, int, int]  # 0 to 255
WHITE = (255, 255, 255)


def flattened(pixels: np.ndarray, background: Rgb = WHITE) -> np.ndarray:
    """8- or 16-bit pixels laid over a colour. Grey stays grey, unless the colour is not."""
    if not has_alpha(pixels):
        return pixels
    top = np.iinfo(pixels.dtype).max
    alpha = pixels[..., -1].astype(np.uint16 if top == 255 else np.uint32)
    is_grey = pixels.shape[2] == 2 and len(set(background)) == 1
    result = np.empty((*alpha.shape, 1 if is_grey else 3), pixels.dtype)
    # Plane by plane, since NumPy is slow to broadcast along an axis of three.
    for channel in range(result.shape[2]):
        front = pixels[..., min(channel, pixels.shape[2] - 2)] * alpha
        behind = (top - alpha) * (background[channel] * top // 255)
        result[..., channel] = (front + behind + top // 2) // top
    return result


@lru_cache(maxsize=16)
def under_profile(background: Rgb, profile: bytes | None) -> Rgb:
    """The values that show this sRGB colour in a picture with this RGB profile."""
    if not profile or profile[16:19] != b"RGB" or background in (WHITE, (0, 0, 0)):
        return background
    from PIL import Image, ImageCms

    dot = Image.new("RGB", (1, 1), background)
    try:
        ImageCms.profileToProfile(
            dot, ImageCms.createProfile("sRGB"), io.BytesIO(profile), inPlace=True
        )
    except ImageCms.PyCMSError:  # a scanner's profile may work in one direction only
        return background
    red, green, blue = dot.tobytes()
    return red, green, blue
