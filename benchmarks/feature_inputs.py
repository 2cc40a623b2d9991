"""One file for each feature that is timed, made from a photo."""

import io
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

FRAMES = 16
PAGES = 4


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


def _jxl(photo: Image.Image, path: Path) -> None:
    import pyjpegxl

    path.write_bytes(pyjpegxl.encode_from_numpy(np.array(photo), lossless=False, quality=1.0))


def _with_gain_map(photo: Image.Image, path: Path) -> None:
    import pyvips

    light = (np.asarray(photo, np.float32) / 255) ** 2.2 * 4
    path.write_bytes(pyvips.Image.new_from_array(light, interpretation="scrgb").uhdrsave_buffer())


def _normals(photo: Image.Image, path: Path) -> None:
    """Of a surface whose height is the photo's brightness."""
    down, across = np.gradient(np.asarray(photo.convert("L"), np.float32) / 32)
    vectors = np.dstack([across, down, np.ones_like(down)])
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    normals = Image.fromarray(np.rint((vectors + 1) * 127.5).astype(np.uint8))
    normals.save(path, pixel_format="BC5")


def _comic(photo: Image.Image, path: Path) -> None:
    """With as many pixels in all as the photo has."""
    width = photo.width // PAGES
    with zipfile.ZipFile(path, "w") as comic:
        for number in range(PAGES):
            page = io.BytesIO()
            photo.crop((number * width, 0, (number + 1) * width, photo.height)).save(page, "JPEG")
            comic.writestr(f"{number}.jpg", page.getvalue())


def _with_options(extension: str, **options: object) -> Feature:
    return Feature(extension, options=tuple(options.items()))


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
    "JPEG at 1.5x": _with_options(".jpg", scale=1.5),
    "JPEG at 2.5x": _with_options(".jpg", scale=2.5),
    "JPEG at strength 0.5": _with_options(".jpg", strength=0.5),
    "JPEG, seamless": _with_options(".jpg", seamless=True),
    "JPEG XL": Feature(".jxl", _jxl),
    "JPEG with a gain map": Feature(".jpg", _with_gain_map),
    "DDS, BC1": Feature(".dds", partial(Image.Image.save, pixel_format="DXT1")),
    "DDS, BC5": Feature(".dds", _normals),
    "TGA to DDS, BC7 with mipmaps": _with_options(".tga", format="dds"),
    "PNG, normal map": Feature(".png", _normals, (("normal_map", True),)),
    "comic of JPEGs": Feature(".cbz", _comic),
    "JPEG inside 2000×2000": _with_options(".jpg", size="2000x2000"),
    "JPEG padded to 2000×2000": _with_options(".jpg", size="2000x2000", fit="pad"),
    "JPEG padded, within 300KB": _with_options(
        ".jpg", size="2000x2000", fit="pad", max_file_size="300KB"
    ),
    "JPEG cropped to 8x10in": _with_options(".jpg", print="8x10in", fit="crop"),
    "PNG with `pixels`": _with_options(".png", model="pixels"),
}
