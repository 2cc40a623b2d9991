"""One file for each feature that is timed, made from a photo."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

FRAMES = 16


class Feature(NamedTuple):
    extension: str
    save: Callable[[Image.Image, Path], object] = partial(Image.Image.save, quality=90)
    options: tuple[tuple[str, object], ...] = ()


def _grey(photo: Image.Image, path: Path) -> None:
    photo.convert("L").save(path)


def _cut_out(photo: Image.Image, path: Path) -> None:
    mask = Image.new("L", photo.size)
    ImageDraw.Draw(mask).ellipse((0, 0, *photo.size), 255)
    Image.merge("RGBA", (*photo.split(), mask.filter(ImageFilter.GaussianBlur(3)))).save(path)


def _deep(photo: Image.Image, path: Path) -> None:
    import pyvips

    noise = np.random.default_rng(0).integers(0, 256, (photo.height, photo.width, 3), np.uint16)
    pixels = np.asarray(photo) * np.uint16(256) + noise
    pyvips.Image.new_from_array(pixels, interpretation="rgb16").write_to_file(str(path))


def _animated(photo: Image.Image, path: Path) -> None:
    """A pan, with as many pixels in all as the photo has."""
    width, height = photo.width // 4, photo.height // 4
    boxes = ((n * 4, n * 2, n * 4 + width, n * 2 + height) for n in range(FRAMES))
    first, *others = map(photo.crop, boxes)
    first.save(path, save_all=True, append_images=others, duration=50)


def _heic(photo: Image.Image, path: Path) -> None:
    import pillow_heif

    pillow_heif.from_pillow(photo).save(path, quality=60, enc_params={"preset": "ultrafast"})


FEATURES = {
    "JPEG": Feature(".jpg"),
    "PNG": Feature(".png"),
    "TIFF": Feature(".tif", Image.Image.save),
    "WebP": Feature(".webp"),
    "lossless WebP": Feature(".webp", partial(Image.Image.save, lossless=True, method=0)),
    "AVIF": Feature(".avif", partial(Image.Image.save, quality=70, speed=10)),
    "HEIC": Feature(".heic", _heic),
    "GIF": Feature(".gif"),
    "BMP": Feature(".bmp"),
    "TGA": Feature(".tga"),
    "grey PNG": Feature(".png", _grey),
    "PNG with alpha": Feature(".png", _cut_out),
    "16-bit PNG": Feature(".png", _deep),
    "16-bit TIFF": Feature(".tif", _deep),
    "animated PNG": Feature(".png", _animated),
    "animated GIF": Feature(".gif", _animated),
    "animated WebP": Feature(".webp", _animated),
    "JPEG at 1.5x": Feature(".jpg", options=(("scale", 1.5),)),
    "JPEG at 2.5x": Feature(".jpg", options=(("scale", 2.5),)),
    "JPEG at strength 0.5": Feature(".jpg", options=(("strength", 0.5),)),
    "JPEG, seamless": Feature(".jpg", options=(("seamless", True),)),
}
