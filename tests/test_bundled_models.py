"""What the bundled weights promise, through `enlarge()`."""

import io
from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from neural_enlarge import enlarge
from neural_enlarge.engines.processor import float_engine
from neural_enlarge.enlarging.choosing.choice import RESTORE_FROM
from neural_enlarge.locations import resource
from neural_enlarge.models.library.library import load_model
from neural_enlarge.training.data.damage import add_noise, compress, reduce
from neural_enlarge.training.scoring import quality
from tests.enlarging.frames import SAMPLE

each_network = pytest.mark.parametrize(
    ("model", "scale"), list(product(("fast", "standard", "restore"), (2, 3, 4)))
)
each_model = pytest.mark.parametrize("model", ["fast", "standard"])


@pytest.fixture
def in_floats(monkeypatch):
    """tests/engines/litert holds int8 to its distance from these results."""
    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", float_engine())


def opened_as_jpeg(pixels, jpeg_quality):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=jpeg_quality)
    return Image.open(file)


def noisy_grey(deviation):
    noise = np.random.default_rng(0).normal(0, deviation, (64, 64, 1))
    return (128 + noise).round().astype(np.uint8).repeat(3, 2)


@each_network
def test_the_work_is_within_its_budget(model, scale):
    budget = {"fast": 30_000, "standard": 130_000, "restore": 260_000}[model]
    assert load_model(model).networks[scale].multiply_adds <= budget


@each_network
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_flat_colour_stays_flat_to_the_edge_at_every_level(model, scale, dtype):
    white = np.iinfo(dtype).max
    for colour in (white,) * 3, (0, 0, 0), (white, 0, 1), (127, 128, 203):
        for level in np.linspace(0, 1, 11):
            result = enlarge(np.full((5, 7, 3), colour, dtype), scale, model=model, denoise=level)
            assert (result == colour).all(), (colour, level)


@pytest.mark.usefixtures("in_floats")
@each_network
def test_a_gradient_stays_even(model, scale):
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None], (6, 256, 3))
    line = ((np.arange(256 * scale) + 0.5) / scale - 0.5).clip(0, 255)
    for level in 0, 1:
        result = enlarge(ramp, scale, model=model, denoise=level)
        assert np.abs(result - line[:, None]).max() <= 1


@each_network
def test_pixel_sharp_text_rings_less_than_under_lanczos(model, scale):
    page = Image.new("L", (150, 50), 200)
    pen = ImageDraw.Draw(page)
    pen.text((4, 4), "File  Edit  View  Help 1024", 60, ImageFont.load_default(12))
    pen.rectangle((10, 28, 70, 44), outline=60)
    pen.rectangle((90, 28, 130, 44), fill=60)
    lanczos = page.resize((150 * scale, 50 * scale), Image.Resampling.LANCZOS)

    def halo(image):
        return np.maximum(np.asarray(image, float) - 200, 0).mean()

    assert halo(enlarge(page, scale, model=model)) < halo(lanczos)


@each_model
def test_a_high_level_removes_noise_and_a_fine_jpeg_keeps_its_grain(model):
    noisy = noisy_grey(6)
    assert enlarge(noisy, model=model, denoise=1).std() < 0.4 * noisy.std()
    grainy = opened_as_jpeg(noisy_grey(3), 95)
    assert np.std(enlarge(grainy, model=model)) > np.std(grainy)


@each_model
def test_auto_reads_the_level_of_an_opened_jpeg_and_that_helps(model):
    small = opened_as_jpeg(np.asarray(reduce(Image.fromarray(SAMPLE), 2)), 50)
    auto, clean = (np.asarray(enlarge(small, model=model, denoise=d)) for d in ("auto", 0))
    assert quality(SAMPLE, auto, 2).psnr > quality(SAMPLE, clean, 2).psnr + 0.3


SHARP = Image.open(resource("sample.jpg")).convert("RGB").crop((0, 0, 360, 312))
DAMAGE = {
    "blur": lambda small: small.filter(ImageFilter.GaussianBlur(0.8)),
    "noise": lambda small: add_noise(small, 14, np.random.default_rng(1), grain=1.3),
    "saved again": lambda small: Image.fromarray(np.asarray(compress(compress(small, 45), 96))),
}


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.parametrize("kind", DAMAGE)
def test_by_default_a_damaged_picture_comes_out_nearer_to_the_truth(kind, scale):
    small = DAMAGE[kind](reduce(SHARP, scale))
    ours, untreated = enlarge(small, scale), enlarge(small, scale, model="standard", denoise=0)
    errors = [np.abs(np.subtract(each, SHARP, dtype=float)).mean() for each in (ours, untreated)]
    assert errors[0] < 0.95 * errors[1]


def test_by_default_a_clean_picture_comes_out_as_from_standard():
    small = reduce(SHARP, 2)
    np.testing.assert_array_equal(enlarge(small), enlarge(small, model="standard", denoise=0))


@pytest.mark.parametrize("scale", [2, 4])
def test_where_auto_changes_over_its_models_are_far_nearer_to_each_other_than_to_the_truth(scale):
    small = compress(reduce(SHARP, scale), 80)
    standard = np.asarray(enlarge(small, scale, model="standard"))
    restore = np.asarray(enlarge(small, scale, model="restore", denoise=RESTORE_FROM))
    between, to_truth = (quality(standard, other, scale) for other in (restore, np.asarray(SHARP)))
    assert between.psnr > to_truth.psnr + 6


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.usefixtures("in_floats")
def test_restore_removes_most_colour_noise_and_leaves_no_weave_in_a_flat_area(scale):
    noise = np.random.default_rng(0).normal(0, 15, (96, 96, 3))
    result = enlarge(np.add(noise, (150, 120, 100)).round().astype(np.uint8), scale)
    assert result.std(axis=(0, 1)).max() < 0.4 * 15
    sub_pixels = result.reshape(96, scale, 96, scale, 3).mean(axis=(0, 2))
    assert np.abs(sub_pixels - (150, 120, 100)).max() < 1


SET5_FLOORS = {"fast": (37.05, 33.15, 30.9), "standard": (37.49, 33.65, 31.3)}


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.parametrize("model", ["fast", "standard", "auto"])
@pytest.mark.usefixtures("in_floats")
def test_set5(model, scale, reference_data):
    scores = []
    for path in (reference_data / "evaluation/Set5").iterdir():
        sharp = Image.open(path).convert("RGB")
        sharp = sharp.crop((0, 0, *(side - side % scale for side in sharp.size)))
        result = enlarge(reduce(sharp, scale), scale, model=model)
        scores.append(quality(np.asarray(sharp), np.asarray(result), scale).psnr)
    assert np.mean(scores) >= SET5_FLOORS["fast" if model == "fast" else "standard"][scale - 2]
