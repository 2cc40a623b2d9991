import io

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from neural_enlarge.pictures.colour import profiles
from neural_enlarge.pictures.pillow_images import from_pillow, to_pillow
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.settings import Settings
from tests.pictures.samples import difference, image_of, saved, smooth


@pytest.mark.parametrize(
    ("mode", "result"),
    [
        *((mode, mode) for mode in ("L", "LA", "RGB", "RGBA")),
        *((mode, "RGB") for mode in ("RGBX", "YCbCr", "HSV")),
        ("1", "L"),
        ("RGBa", "RGBA"),
    ],
)
def test_8_bit_modes(mode, result):
    image = image_of(smooth(4 if mode[-1] in "Aa" else 3)).convert(mode)
    back = to_pillow(from_pillow(image))
    assert back.mode == result
    assert difference(back, image.convert(result)) == 0


def test_palettes_keep_their_transparency():
    keyed = image_of(smooth()).quantize(8)
    keyed.info["transparency"] = 3
    for image in (keyed, image_of(smooth(4)).quantize(8)):
        assert difference(to_pillow(from_pillow(image)), image.convert("RGBA")) == 0


@pytest.mark.parametrize("dtype", ["<u2", ">u2", "i4"])
def test_16_bit_grey_keeps_its_values(dtype):
    grey = smooth(1, dtype=np.uint16)
    assert difference(to_pillow(from_pillow(image_of(grey.astype(dtype)))), grey) == 0


def test_cmyk_and_lab_become_srgb():
    paper = to_pillow(from_pillow(Image.new("CMYK", (2, 2))))
    assert (paper.getpixel((0, 0)), paper.info["icc_profile"]) == ((255,) * 3, profiles.srgb())
    spaces = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    lab = ImageCms.profileToProfile(image_of(smooth()), *spaces, outputMode="LAB")
    assert difference(to_pillow(from_pillow(lab)), smooth()) < 1


@pytest.mark.parametrize("format", ["jpeg", "png", "tiff", "webp", "avif"])
def test_pixels_and_orientation_agree_and_the_profile_stays(tmp_path, format):
    tags = Image.Exif()
    tags[274] = 6
    source = saved(tmp_path / f"a.{format}", exif=tags.tobytes(), icc_profile=profiles.adobe_rgb())
    result = to_pillow(from_pillow(Image.open(source)))
    assert difference(result, np.rot90(smooth(), -1)) < 3
    assert difference(ImageOps.exif_transpose(result), result) == 0
    assert result.info["icc_profile"] == profiles.adobe_rgb()


def test_metadata_settings_apply(tmp_path):
    tags = Image.Exif()
    tags.update({271: "Acme", 34853: {1: "N"}})
    picture = from_pillow(Image.open(saved(tmp_path / "a.jpg", exif=tags)))
    assert set(to_pillow(picture).getexif()) == {271, 34853}
    assert set(to_pillow(picture, Settings(metadata="no-location")).getexif()) == {271}


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("jpeg", {"quality": 60}),
        ("png", {}),
        ("webp", {}),
        ("webp", {"lossless": True}),
        ("avif", {}),
    ],
)
def test_damage_is_that_of_the_file(tmp_path, format, options):
    source = saved(tmp_path / f"a.{format}", **options)
    for opened in (source, io.BytesIO(source.read_bytes())):
        assert from_pillow(Image.open(opened)).damage == read_picture(source).damage
