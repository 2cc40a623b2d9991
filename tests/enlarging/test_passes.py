"""One choice of model and level holds for a whole picture."""

import numpy as np
import pytest

from neural_enlarge.enlarging.choosing.choice import Choice
from neural_enlarge.enlarging.passes import choice_for, uses_model
from neural_enlarge.models.library.library import load_model
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings
from tests.enlarging.frames import frame
from tests.enlarging.models import watch


def test_every_frame_and_the_preview_get_the_pictures_choice(enlarger):
    noise = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    picture, settings = Picture((frame(50, 40), noise), damage=0.5), Settings(model="auto")
    choice = choice_for(picture, settings)
    result = enlarger.enlarge(picture, settings).frames[1]
    alone = enlarger.enlarge(Picture((noise,)), Settings(model=choice.model, denoise=choice.level))
    np.testing.assert_array_equal(result, alone.frames[0])
    np.testing.assert_array_equal(enlarger.region(picture, settings, (0, 0, 100, 80), 1), result)


@pytest.mark.parametrize("model, clean", [("restore", "standard"), ("fast", "fast")])
def test_only_the_first_pass_over_the_colour_restores(enlarger, monkeypatch, model, clean):
    tiles = watch(monkeypatch, packs_small_pictures=False)
    settings = Settings(6, model="auto", alpha="data")
    enlarger.enlarge(Picture((frame(12, 12, 4),)), settings, choice=Choice(model, 0.7))
    first, later = load_model(model).specs, load_model(clean).specs
    expected = [(first[2], 0.7), (later[2], 0), (later[3], 0), (later[3], 0)]
    ran = [(spec, level) for spec, _, level in tiles]
    assert sorted(ran, key=lambda each: (each[0].scale, -each[1])) == expected


@pytest.mark.parametrize("model", ["auto", "restore"])
def test_a_normal_map_is_never_restored(model):
    noise = np.random.default_rng(0).integers(90, 170, (64, 64, 3), np.uint8)
    settings = Settings(model=model, denoise=1, normal_map=True)
    assert choice_for(Picture((noise,), damage=1), settings) == ("standard", 0)


@pytest.mark.parametrize(
    ("options", "model", "expected"),
    [
        ({}, "restore", True),
        ({"strength": 0}, "restore", False),
        ({"size": "20x20"}, "restore", False),
        ({"size": "20x20"}, "pixels", True),
        ({"size": "40x40", "fit": "pad"}, "pixels", False),
    ],
)
def test_a_model_counts_as_used_only_where_it_makes_pixels(options, model, expected):
    assert uses_model([(40, 30)], Settings(**options), model) is expected
