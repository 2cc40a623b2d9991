import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neural_enlarge.errors import SettingsError
from neural_enlarge.measures import PAPERS, byte_count, byte_text, paper_inches
from neural_enlarge.settings import Settings


@given(st.integers(1, 999), st.integers(1, 999), st.sampled_from([("cm", 2.54), ("in", 1)]))
def test_a_paper_size_reads_in_either_order(a, b, unit):
    expected = sorted([a / unit[1], (b + 0.5) / unit[1]])
    assert paper_inches(f"{a}x{b},5{unit[0]}") == pytest.approx(expected)
    assert paper_inches(f"{b}.5 X {a} {unit[0]}") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "size"),
    [("a4", "210x297mm"), ("A0", "841x1189mm"), ("b5", "176x250mm"), ("LETTER", "8.5x11in")],
)
def test_a_paper_has_a_name(name, size):
    assert paper_inches(name) == pytest.approx(paper_inches(size))


def test_each_iso_paper_has_the_area_of_its_definition():
    for series, square_metres in (("A", 1), ("B", 2**0.5), ("C", 2**0.25)):
        for n in range(11):
            area = math.prod(PAPERS[f"{series}{n}"]) * 0.0254**2
            assert area == pytest.approx(square_metres / 2**n, rel=0.04)


@pytest.mark.parametrize(
    ("text", "count"),
    [("500KB", 500_000), ("1.1 MB", 1_100_000), ("2MiB", 2 * 2**20), ("1g", 10**9), ("77", 77)],
)
def test_a_file_size_is_decimal_unless_it_says_otherwise(text, count):
    assert byte_count(text) == count


@given(st.integers(1, 10**6), st.integers(0, 6))
def test_a_file_size_is_written_exactly(digits, zeros):
    assert byte_count(byte_text(digits * 10**zeros)) == digits * 10**zeros


@given(
    st.sampled_from(["print", "size", "max_file_size"]), st.text("0159.,x×cminkb -e", max_size=12)
)
def test_any_other_text_is_a_size_or_a_clear_error(name, text):
    try:
        settings = Settings(**{name: text})
    except SettingsError as error:
        assert repr(text) in str(error)
    else:
        assert min(settings.paper or settings.box or [settings.max_file_size]) > 0
