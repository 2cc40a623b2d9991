"""Files from public test sets, against Pillow's and libvips's own decoding of them."""

from dataclasses import replace

import numpy as np
import pillow_heif
import pytest
import pyvips
from PIL import Image, ImageOps

from neural_enlarge.pictures import colour
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.picture import size_of
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import choose_format, write_picture
from neural_enlarge.settings import CHOICES, Settings
from tests.pictures.samples import difference


def on_white(pixels, profile=None):
    pixels = colour.as_rgb(colour.to_8_bits(np.atleast_3d(pixels)))
    pixels = colour.to_srgb(pixels, profile) if profile else pixels
    return 255 - (255 - pixels[..., :3]) * (pixels[..., 3:] / 255 if pixels.shape[2] == 4 else 1)


def decoded_elsewhere(path, header):
    if header.format == "heic":
        return np.asarray(pillow_heif.open_heif(path))
    if header.format == "png":
        return pyvips.Image.pngload(str(path)).numpy()
    image = ImageOps.exif_transpose(Image.open(path))
    if image.mode in ("CMYK", "F"):
        return None
    return np.asarray(image).astype(np.uint16) if "16" in image.mode else image.convert("RGBA")


@pytest.fixture(scope="module")
def files(reference_data):
    found = sorted(reference_data.glob("formats/*/*"))
    assert found
    return found


def test_every_file_is_read_as_others_read_it(files):
    for path in files:
        header, picture = read_header(path), read_picture(path)
        assert header.sizes == tuple(map(size_of, picture.frames)), path
        if header.animated and header.format == "png":
            continue  # libvips sees only the still picture
        if (expected := decoded_elsewhere(path, header)) is not None:
            ours, theirs = (np.asarray(a)[::3, ::3] for a in (picture.frames[0], expected))
            assert difference(on_white(ours), on_white(theirs)) < 1.5, path


@pytest.mark.parametrize("format", CHOICES["format"])
def test_every_file_looks_the_same_in_every_format(tmp_path, files, format):
    settings = Settings(format=format)
    for path in files:
        picture, output = read_picture(path), choose_format(read_header(path), settings)
        frames = tuple(frame[:24, :24].repeat(4, 0).repeat(4, 1) for frame in picture.frames)
        write_picture(replace(picture, frames=frames), tmp_path / "result", output, settings)
        result = read_picture(tmp_path / "result")
        for before, after in zip(frames, result.frames, strict=False):
            pair = on_white(before, picture.metadata.icc), on_white(after, result.metadata.icc)
            assert difference(*pair) < (0.5 if output.lossless else 9), path
