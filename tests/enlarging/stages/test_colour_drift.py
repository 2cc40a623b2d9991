"""Reduced and blurred, a result has the source's colour, whatever the model and the picture."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from neural_enlarge.enlarging.box import Box
from neural_enlarge.enlarging.stages.colour_drift import TOLERATED_IF_LIGHT, ColourDrift
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.model_file import network_to_bytes
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings
from tests.enlarging.frames import SAMPLE, difference

RED, BLUE = (255, 0, 0), (0, 0, 255)
colours = st.tuples(*[st.sampled_from([0, 255]) | st.integers(0, 255)] * 3)


def pattern(cell, first, second, width=48, height=48):
    """A small grid of two colours, repeated: a checker, stripes, a halftone or a dither."""
    y, x = np.mgrid[:height, :width]
    cell = np.array(cell, bool)
    return np.where(cell[y % len(cell), x % cell.shape[1], None], first, second).astype(np.uint8)


def checker(width, height):
    return pattern([[1, 0], [0, 1]], RED, BLUE, width, height)


def drift(source, result, side=12):
    """The largest difference between their mean colours, over all squares of this side."""
    scale, (height, width, channels) = len(result) // len(source), source.shape
    error = result.reshape(height, scale, width, scale, channels).mean((1, 3)) - source
    squares = np.lib.stride_tricks.sliding_window_view(error, (side, side), (0, 1))
    return np.abs(squares.mean((3, 4))).max()


@pytest.mark.parametrize("model", ["fast", "standard", "restore"])
@settings(max_examples=25)
@given(
    cell=st.integers(1, 4).flatmap(
        lambda n: st.lists(st.lists(st.booleans(), min_size=n, max_size=n), min_size=2, max_size=4)
    ),
    first=colours,
    second=colours,
    scale=st.sampled_from([2, 3, 4]),
    level=st.sampled_from([0, 0.5, 1]),
)
@example(
    cell=[[0, 0, 0], [1, 1, 1], [0, 0, 1]],
    first=(0, 255, 0),
    second=(0, 255, 255),
    scale=3,
    level=1,
)
def test_fine_patterns_keep_their_colour(bigger, model, cell, first, second, scale, level):
    source = pattern(cell, first, second)
    result = bigger(source, model=model, scale=scale, denoise=level)
    assert drift(source, result, 24) < TOLERATED_IF_LIGHT + level + 1


@pytest.mark.parametrize("stripes", [[1, 0], [1, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]], ids=str)
@pytest.mark.parametrize("lost", [0.03, 0.05, 0.08, 0.2, 0.5])
def test_a_model_that_dims_stripes_is_corrected_however_little_it_does(
    bigger, tmp_path, stripes, lost
):
    dimming = L.Affine((0,), np.float32([1 - lost]), np.float32([0]))
    model = tmp_path / "dimming.safetensors"
    model.write_bytes(network_to_bytes(Network((dimming,), "zeros")))
    source = pattern([stripes], (255, 255, 255), (0, 0, 0))
    assert drift(source, bigger(source, scale=1, model=model), 24) < TOLERATED_IF_LIGHT + 1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_red_and_blue_checker_stays_purple(bigger, dtype):
    step = np.iinfo(dtype).max // 255
    result = bigger(checker(40, 40).astype(dtype) * step, model="standard") / step
    assert np.abs(result.mean((0, 1)) - (127.5, 0, 127.5)).max() < 2


def test_dithered_alpha_keeps_its_coverage_and_clear_areas(bigger):
    sprite = np.full((48, 72, 2), 0, np.uint8)
    sprite[:, :48, 1] = pattern([[1, 0, 0]] + [[0, 0, 0]] * 2, 255, 0)[..., 0]
    alpha = bigger(sprite, model="standard")[..., 1:]
    assert drift(sprite[..., 1:], alpha, 24) < TOLERATED_IF_LIGHT + 1
    assert not alpha[:, 96:].any()


def test_flat_colour_beside_a_pattern_gets_no_tint(bigger):
    source = np.full((64, 64, 3), (200, 200, 120), np.uint8)
    source[:, :27] = checker(27, 64)
    assert (bigger(source, model="standard")[:, 2 * 38 :] == (200, 200, 120)).all()


def test_paper_stays_clean_where_a_model_has_thinned_the_print(bigger, tmp_path):
    twice_as_light = L.Affine((0,), np.float32([2]), np.float32([0]))
    model = tmp_path / "thinning.safetensors"
    model.write_bytes(network_to_bytes(Network((twice_as_light,), "zeros")))
    source = np.tile(np.uint8([255, 255, 255, 70, 0, 70, 255, 255])[:, None], (48, 6, 3))
    result = bigger(source, scale=1, model=model)
    assert drift(source, result, 24) < TOLERATED_IF_LIGHT + 1
    assert result[source == 255].min() == 255


def test_a_model_that_tints_everything_is_corrected(bigger, tmp_path):
    tint = L.Affine((0,), np.float32([0.8, 1, 1]), np.float32([0, 0.03, 0]))
    model = tmp_path / "tinting.safetensors"
    model.write_bytes(network_to_bytes(Network((tint,), "zeros")))
    source = SAMPLE[100:150, 100:170]
    assert drift(source, bigger(source, scale=1, model=model)) < TOLERATED_IF_LIGHT


def test_an_ordinary_picture_is_left_as_the_network_made_it(bigger, monkeypatch):
    corrected = bigger(SAMPLE)
    monkeypatch.setattr(ColourDrift, "corrections", lambda *_: ())
    assert difference(corrected, bigger(SAMPLE)) == 0


def test_the_correction_of_a_seamless_texture_wraps(bigger, tmp_path):
    tint = L.Affine((0,), np.float32([0.95]), np.float32([0]))
    model = tmp_path / "darkening.safetensors"
    model.write_bytes(network_to_bytes(Network((tint,), "zeros")))
    source = np.full((48, 48, 3), 25, np.uint8)
    source[:, :24] = 95
    result, rolled = (
        bigger(np.roll(source, shift, 1), scale=1, model=model, seamless=True) for shift in (0, 16)
    )
    assert result[0, 12, 0] > 92
    # The cells wrap. The look at each pixel's closest neighbours does not, which can tip a level.
    assert difference(np.roll(result, 16, 1), rolled) <= 1


@pytest.mark.usefixtures("on_each_backend")
@pytest.mark.parametrize("seamless", [False, True])
@pytest.mark.parametrize("scale", [2, 2.5, 6])
def test_a_corrected_region_has_the_very_pixels_of_the_whole(enlarger, scale, seamless):
    source = np.random.default_rng(0).integers(0, 2, (75, 150, 3), np.uint8) * np.uint8(255)
    source[20:60, 30:120] = checker(90, 40)
    picture = Picture((source,))
    chosen = Settings(scale, model="fast", denoise=0, seamless=seamless, device="cpu")
    whole = enlarger.enlarge(picture, chosen).frames[0]
    everything = Box(0, 0, whole.shape[1], whole.shape[0])
    for box in Box(0, 0, 9, 9), Box(101, 57, 250, 131), everything._replace(left=200, top=100):
        region = enlarger.region(picture, chosen, box)
        np.testing.assert_array_equal(region, whole[box.within(everything)])
