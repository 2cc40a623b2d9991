import io

import numpy as np
import pytest
from PIL import Image, ImageFilter

from neural_enlarge.enlarging.choosing.choice import Choice, choose
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.training.data.damage import add_noise, compress, reduce
from tests.enlarging.frames import SAMPLE

SHARP = reduce(Image.fromarray(SAMPLE), 2)


def chosen(image, model="auto", denoise=None, hint=0.0):
    return choose(Picture((np.atleast_3d(np.asarray(image)),), hint), model, denoise)


def noisy(image, deviation):
    return add_noise(image, deviation, np.random.default_rng(1))


def webp(image, quality):
    file = io.BytesIO()
    image.save(file, "WEBP", quality=quality)
    return Image.open(file)


DAMAGE = {
    "blurred": lambda image: image.filter(ImageFilter.GaussianBlur(1)),
    "noisy": lambda image: noisy(image, 10),
    "saved again": lambda image: compress(compress(image, 45), 96),
    "cropped since": lambda image: compress(image, 40).crop((3, 5, *image.size)),
    "WebP": lambda image: webp(image, 25),
}


def test_a_clean_picture_gets_standard_and_no_denoising():
    assert chosen(SHARP) == Choice("standard", 0.0)


def test_fine_grain_is_not_damage():
    assert chosen(noisy(SHARP, 1.5)) == Choice("standard", 0.0)


def test_a_blurred_background_is_not_damage():
    picture = SHARP.filter(ImageFilter.GaussianBlur(3))
    subject = (SHARP.width // 4, SHARP.height // 4, SHARP.width * 3 // 4, SHARP.height * 3 // 4)
    picture.paste(SHARP.crop(subject), subject)
    assert chosen(picture).model == "standard"


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_seen_in_the_pixels(kind):
    assert chosen(DAMAGE[kind](SHARP)).model == "restore"


def test_worse_damage_gets_a_higher_level():
    levels = [chosen(noisy(SHARP, deviation)).level for deviation in (5, 10, 20)]
    assert levels[0] < levels[1] < levels[2]


def test_standard_is_told_of_blocks_but_not_of_blur():
    assert chosen(compress(SHARP, 45), "standard").level > 0.7
    assert chosen(DAMAGE["blurred"](SHARP), "standard").level == 0


def test_the_user_overrides_either_part():
    damaged = noisy(SHARP, 10)
    assert chosen(damaged, denoise=0.1) == Choice("restore", 0.1)
    assert chosen(damaged, "fast").model == "fast"
    assert chosen(damaged, "fast", 0.2) == Choice("fast", 0.2)
    assert chosen(damaged, "pixels") == Choice("pixels", 0.0)


def test_depth_alpha_and_hidden_pixels_do_not_change_the_verdict():
    pixels = np.asarray(noisy(SHARP, 10))
    assert chosen(pixels.astype(np.uint16) * 257) == chosen(pixels)
    opaque = np.full(pixels.shape[:2], 255, np.uint8)
    assert chosen(np.dstack([pixels, opaque])) == chosen(pixels)
    assert chosen(pixels[..., 1]).model == "restore"
    half = len(pixels) // 2
    opaque[:half] = 0
    cut_out = np.dstack([np.vstack([pixels[:half], np.asarray(SHARP)[half:]]), opaque])
    assert chosen(cut_out).model == "standard"


@pytest.mark.parametrize("size", [(1, 1), (11, 900), (900, 12), (30, 30)])
def test_a_picture_too_small_to_judge_goes_by_its_file(size):
    pixels = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    assert chosen(pixels, hint=0.9).model == "restore"


def test_the_test_sets_are_judged_as_what_they_are(reference_data):
    for path in sorted((reference_data / "evaluation/Set5").iterdir()):
        for scale in 2, 3, 4:
            small = reduce(Image.open(path).convert("RGB"), scale)
            assert chosen(small) == Choice("standard", 0.0), (path.name, scale)
            assert chosen(compress(small, 40)).model == "restore", (path.name, scale)
