"""Grey, 16 bits and alpha."""

import numpy as np
import pytest

from tests.enlarging.frames import difference, frame


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_single_pixel_keeps_its_kind_and_value(bigger, channels, dtype):
    pixel = np.array([[[200, 90, 30, 77][:channels]]], dtype)
    result = bigger(pixel, scale=3)
    assert result.dtype == dtype
    np.testing.assert_array_equal(result, np.broadcast_to(pixel, (3, 3, channels)))


@pytest.mark.parametrize("model", ["standard", "restore"])
def test_flat_colour_stays_exact_at_16_bits(bigger, model):
    flat = np.full((9, 9, 3), (60000, 30001, 7), np.uint16)
    assert (bigger(flat, model=model, denoise=0.8) == flat[0, 0]).all()


def test_grey_gains_no_tint_even_when_stored_as_rgb(bigger):
    grey = frame(40, 30, 1)
    np.testing.assert_array_equal(bigger(grey.repeat(3, 2)), bigger(grey).repeat(3, 2))


def test_hidden_colour_does_not_tint_grey(bigger):
    sprite = frame(40, 30, 2)[..., [0, 0, 0, 1]]
    sprite[sprite[..., 3] == 0] = (255, 0, 0, 0)
    assert not np.ptp(bigger(sprite)[..., :3], axis=2).any()


def test_16_bits_keep_steps_finer_than_8_bits_hold(bigger):
    ramp = np.broadcast_to(30000 + 8 * np.arange(80, dtype=np.uint16)[:, None], (8, 80, 3))
    expected = 30000 + 8 * ((np.arange(160) + 0.5) / 2 - 0.5)
    assert difference(bigger(ramp)[8, :, 0], expected) <= 8


def test_alpha_as_data_is_independent_of_colour(bigger):
    texture = frame(60, 40, 4)
    result = bigger(texture, alpha="data")
    np.testing.assert_array_equal(result[..., :3], bigger(texture[..., :3]))


def test_alpha_goes_through_the_network_in_line_with_the_colour(bigger):
    grey = frame(60, 40, 1)
    result = bigger(grey.repeat(2, 2), alpha="data")
    assert np.abs(result[..., 0] - result[..., 1].astype(float)).mean() < 0.3


def test_clear_and_opaque_areas_stay_exactly_so(bigger):
    sprite = frame(40, 40, 4)
    sprite[..., 3] = 0
    sprite[10:30, 10:30, 3] = 255
    alpha = bigger(sprite)[..., 3]
    assert (alpha[24:56, 24:56] == 255).all()
    alpha[16:64, 16:64] = 0
    assert not alpha.any()
