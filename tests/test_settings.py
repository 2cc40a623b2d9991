from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from neural_enlarge.errors import SettingsError
from neural_enlarge.settings import DEFAULTS, OPTIONS, Settings


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scale": 17}, "scale must be a number from 1 to 16, not 17"),
        ({"scale": float("nan")}, "scale must be"),
        ({"scale": "2"}, "scale must be"),
        ({"scale": 2, "width": 9}, "give one size, not scale and width"),
        ({"size": "9x9", "print": "A4"}, "give one size, not size and print"),
        ({"width": 9.5}, "width must be a whole number"),
        ({"denoise": "high"}, "denoise must be a number from 0 to 1, or auto"),
        ({"strength": None}, "strength must be"),
        ({"format": "pdf"}, "format must be one of same, png"),
        ({"format": "png\n"}, "format must be one of"),
        ({"device": "gpu"}, "device must be auto, cpu"),
        ({"suffix": "/../x"}, "suffix must be usable"),
        ({"print": "0x30cm"}, "print must be a paper"),
        ({"print": "A11"}, "print must be a paper"),
        ({"size": "2000"}, "size must be a width and a height"),
        ({"size": "0x10"}, "size must be"),
        ({"size": (10.5, 10)}, "size must be"),
        ({"size": (1, 2, 3)}, "size must be"),
        ({"fit": "pad"}, "fit needs a size"),
        ({"background": "#ffffff80"}, "background must be an opaque colour"),
        ({"background": "rgb(300, 0, 0)"}, "background must be"),
        ({"background": (0, 0, 256)}, "background must be"),
        ({"max_file_size": "1,500KB"}, "max_file_size must be a size such as"),
        ({"max_file_size": "1.5"}, "max_file_size must be"),
        ({"max_file_size": 0}, "max_file_size must be"),
        ({"overwrite": "false"}, "overwrite must be true or false, not 'false'"),
        ({"model": ""}, "model must be"),
        ({"output": ""}, "output must be"),
        ({"output": "a\0"}, "output must be"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(SettingsError, match=cause):
        Settings(**options)


@pytest.mark.parametrize("name", OPTIONS)
def test_no_option_takes_a_value_of_another_type(name):
    is_switch = isinstance(DEFAULTS[name], bool)
    others = [
        object(),
        b"auto",
        {},
        [],
        1j,
        np.ones(2),
        *((0, 1, "", "no") if is_switch else [True]),
    ]
    for value in others + ([] if DEFAULTS[name] is None else [None]):
        with pytest.raises(SettingsError, match=f"^{name} must be"):
            Settings(**{name: value})


@pytest.mark.parametrize(
    ("name", "spellings", "kept"),
    [
        ("scale", [3, 3.0, np.float32(3)], 3.0),
        ("seamless", [True, np.True_], True),
        ("size", ["30x20", " 30 × 20 px", "30X20", (30, 20), [np.int64(30), 20]], "30x20"),
        ("print", ["a4", " A4"], "A4"),
        ("print", ["LETTER", "letter"], "Letter"),
        ("background", ["White", "#FFF", "ffffff", (255, 255, 255)], "white"),
        ("background", ["navy", "#000080", "000080", "rgb(0, 0, 128)"], "#000080"),
        ("max_file_size", ["500KB", "0.5 mb", "500k", "500000", 500_000], 500_000),
        ("format", ["JPEG", "jpg", "Jpg"], "jpeg"),
        ("model", ["a.pth", Path("a.pth")], "a.pth"),
    ],
)
def test_each_spelling_makes_the_same_settings(name, spellings, kept):
    for spelling in spellings:
        value = getattr(Settings(**{name: spelling}), name)
        assert (value, type(value)) == (kept, type(kept))


def test_every_default_is_a_value_of_its_option():
    assert len(OPTIONS) == len(fields(Settings))
    for name, default in DEFAULTS.items():
        assert default is None or OPTIONS[name].checked(name, default) == default


@pytest.mark.parametrize(
    ("options", "suffix"),
    [
        ({}, "_2x"),
        ({"scale": 1.5}, "_1.5x"),
        ({"height": 3000}, "_3000px"),
        ({"size": (30, 20)}, "_30x20px"),
        ({"print": "20 × 30CM"}, "_20x30cm"),
        ({"print": "a4"}, "_A4"),
    ],
)
def test_the_suffix_names_the_size(options, suffix):
    assert Settings(**options).size_suffix == suffix


def test_the_values_that_settings_stand_for():
    settings = Settings(size="30x20", background="#102030")
    assert (settings.box, settings.paper, settings.background_rgb) == ((30, 20), None, (16, 32, 48))
    assert (Settings().box, Settings().background_rgb) == (None, (255, 255, 255))


def test_a_new_size_replaces_the_old_one():
    shop = Settings(size="9x9", fit="pad", quality=80)
    assert shop.updated(scale=3) == Settings(scale=3, quality=80)
    assert shop.updated(print="A4") == Settings(print="A4", fit="pad", quality=80)
    assert shop.updated(fit="crop", quality=None) == Settings(size="9x9", fit="crop")
    assert Settings().updated(width=9) == Settings(width=9)


def test_what_decides_the_pixels_and_what_the_result():
    pixels = {"print": "A4", "fit": "pad", "dpi": 100, "background": "#000000", "normal_map": True}
    file = {"format": "jpeg", "quality": 50, "max_file_size": 9000, "metadata": "none"}
    others = {"output": "out", "suffix": "_b", "overwrite": True, "subpixel": "phase-shift"}
    settings = Settings(**pixels, **file, **others, device="cpu")
    assert settings.for_pixels() == Settings(**pixels, device="cpu")
    assert settings.for_result() == pixels | file
    assert Settings().for_result() == {"scale": 2}
