import pytest
from hypothesis import given
from hypothesis import strategies as st

from neural_enlarge.errors import SettingsError
from neural_enlarge.measures import paper_inches
from neural_enlarge.settings import Settings


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scale": 17}, "scale must be a number from 1 to 16, not 17"),
        ({"scale": float("nan")}, "scale must be"),
        ({"scale": "2"}, "scale must be"),
        ({"scale": 2, "width": 9}, "give one size, not scale and width"),
        ({"width": 9.5}, "width must be a whole number"),
        ({"denoise": "high"}, "denoise must be"),
        ({"strength": None}, "strength must be"),
        ({"format": "pdf"}, "format must be one of same, png"),
        ({"device": "gpu"}, "device must be auto, cpu"),
        ({"suffix": "/../x"}, "suffix must be usable"),
        ({"print": "0x30cm"}, "print must be a paper"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(SettingsError, match=cause):
        Settings(**options)


@pytest.mark.parametrize(
    ("options", "suffix"),
    [
        ({}, "_2x"),
        ({"scale": 1.5}, "_1.5x"),
        ({"height": 3000}, "_3000px"),
        ({"print": "20 × 30CM"}, "_20x30cm"),
    ],
)
def test_the_suffix_names_the_size(options, suffix):
    assert Settings(**options).size_suffix == suffix


@given(st.integers(1, 999), st.integers(1, 999), st.sampled_from([("cm", 2.54), ("in", 1)]))
def test_a_print_size_reads_in_either_order(a, b, unit):
    expected = sorted([a / unit[1], (b + 0.5) / unit[1]])
    assert paper_inches(f"{a}x{b},5{unit[0]}") == pytest.approx(expected)
    assert paper_inches(f"{b}.5 X {a} {unit[0]}") == pytest.approx(expected)


@given(st.text("0123456789.,x×cmin -e", max_size=12))
def test_any_other_text_is_a_size_or_a_clear_error(text):
    try:
        short, long = Settings(print=text).paper
    except SettingsError as error:
        assert repr(text) in str(error)
    else:
        assert 0 < short <= long
