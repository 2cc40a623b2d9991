"""Files from public test sets, against Pillow's and libvips's own decoding of them."""

from dataclasses import replace

import numpy as np
import pillow_heif
import pytest
import pyvips
from PIL import Image, ImageChops, ImageOps, ImageStat

from neural_enlarge import enlarge_files
from neural_enlarge.pictures.colour import conversion
from neural_enlarge.pictures.formats import choose_format
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.picture import size_of
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import write_picture
from neural_enlarge.settings import CHOICES, Settings
from tests.pictures.samples import difference
from tests.pictures.viewer import frames_shown


def on_white(pixels, profile=None):
    pixels = conversion.as_rgb(conversion.to_8_bits(np.atleast_3d(pixels)))
    pixels = conversion.to_srgb(pixels, profile) if profile else pixels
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
        # A new DDS is BC7, which stores a block's colours in 7 bits.
        most = 2 if format == "dds" else 0.5 if output.lossless else 9
        for before, after in zip(frames, result.frames, strict=False):
            pair = on_white(before, picture.metadata.icc), on_white(after, result.metadata.icc)
            assert difference(*pair) < most, path


def levels_apart(source, doubled):
    reduced = doubled.reduce(2)
    if reduced.mode != source.mode:
        source, reduced = source.convert("RGB"), reduced.convert("RGB")
    assert reduced.size == source.size
    return max(ImageStat.Stat(ImageChops.difference(source, reduced)).mean)


def test_every_file_enlarged_and_reduced_again_looks_like_its_source(tmp_path, files):
    """Dither and tiny patterns survive no resizing, so Lanczos shows what to allow for each."""
    results = list(enlarge_files(files, output=tmp_path, model="fast"))
    assert [result.status for result in results] == ["done"] * len(files)
    unlike = {}
    for result in results:
        for source, ours in zip(*map(frames_shown, (result.source, result.output)), strict=True):
            if (apart := levels_apart(source, ours)) > 3:
                plain = levels_apart(source, source.resize(ours.size, Image.Resampling.LANCZOS))
                if apart > plain + allowance(result.source):
                    unlike[result.source.name] = apart, plain
    assert not unlike


def allowance(path):
    """In linear light and beyond, an error of one level near black shows as twenty or more."""
    gamma = Image.open(path).info.get("gamma", 0) if path.suffix == ".png" else 0
    return 16 if gamma >= 1 else 3
