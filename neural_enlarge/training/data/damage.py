"""Turns a sharp picture into the small, perhaps damaged one that a user would bring."""

import io

import numpy as np
from PIL import Image, ImageFilter

from neural_enlarge.models.damage import level_of_jpeg_quality
from neural_enlarge.training.recipe import REDUCTIONS

_NOISY_SHARE = 1 / 7  # of the damaged ones; the rest is compressed
_WORST_NOISE = 14.0  # standard deviation, in 8-bit levels, at damage level 1

# A network cannot always tell how a picture was reduced, so each share given to the other ways
# costs sharpness on the usual one.
_PHOTO_SHARES = (0.95, 0.025, 0.015, 0.01)
_DRAWING_SHARES = (0.35, 0.6, 0.05, 0.0)


def reduce(picture: Image.Image, scale: int, how: str = "bicubic") -> Image.Image:
    if how == "blurred":
        return reduce(picture.filter(ImageFilter.GaussianBlur(0.25 * scale)), scale)
    size = (picture.width // scale, picture.height // scale)
    return picture.resize(size, Image.Resampling[how.upper()])


def compress(picture: Image.Image, quality: int, subsampling: str = "4:2:0") -> Image.Image:
    """The picture as it opens after being saved as a JPEG."""
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality, subsampling=subsampling)
    return Image.open(file)


def degrade(
    sharp: np.ndarray, scale: int, drawn: bool, clean_share: float, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """A random small version of the picture, and its damage level."""
    how = rng.choice(REDUCTIONS, p=_DRAWING_SHARES if drawn else _PHOTO_SHARES)
    small = reduce(Image.fromarray(sharp), scale, str(how))
    fate = rng.random()
    if fate < clean_share:
        return np.asarray(small), 0.0
    if fate < clean_share + (1 - clean_share) * _NOISY_SHARE:
        level = min(1.0, rng.uniform(0.4, 1.15))
        small = add_noise(small, _WORST_NOISE * level**2 * rng.uniform(0.4, 1), rng)
        if rng.random() < 0.3:
            small = compress(small, int(rng.integers(80, 98)))
        return np.asarray(small), level
    quality = int(rng.integers(32, 100))
    small = compress(small, quality, "4:2:0" if rng.random() < 0.8 else "4:4:4")
    return np.asarray(small), level_of_jpeg_quality(quality)


def add_noise(
    picture: Image.Image, deviation: float, rng: np.random.Generator, grain: float = 1.0
) -> Image.Image:
    """Grey or coloured. With a grain above 1 neighbours share their noise, as in a camera."""
    width, height = (round(side / grain) for side in picture.size)
    planes = rng.standard_normal((1 if rng.random() < 0.4 else 3, height, width), np.float32)
    grains = (Image.fromarray(p).resize(picture.size, Image.Resampling.BICUBIC) for p in planes)
    noise = np.dstack([np.asarray(plane) for plane in grains])
    noisy = np.asarray(picture) + deviation * noise
    return Image.fromarray(noisy.round().clip(0, 255).astype(np.uint8))
