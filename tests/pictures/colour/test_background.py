import numpy as np
import pytest

from neural_enlarge.pictures.colour.background import flattened, under_profile
from tests.pictures.samples import noise, saved, shown, stock_profile


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("background", [(255, 255, 255), (40, 40, 40), (255, 128, 0)])
@pytest.mark.parametrize("channels", [2, 4])
def test_flattening_rounds_to_the_nearest_level(channels, background, dtype):
    pixels, top = noise(channels, dtype=dtype), np.iinfo(dtype).max
    pixels[0], pixels[1] = top, 0
    alpha = pixels[..., -1:] / top
    exact = pixels[..., :-1] * alpha + np.divide(background, 255) * top * (1 - alpha)
    result = flattened(pixels, background)
    assert result.dtype == dtype
    assert result.shape[2] == (1 if channels == 2 and len(set(background)) == 1 else 3)
    assert np.abs(result - exact).max() <= 0.5


def test_a_background_looks_the_same_under_a_wide_gamut_profile(tmp_path):
    pixels = np.full((1, 1, 3), under_profile((200, 60, 30), stock_profile("p3")), np.uint8)
    seen = shown(saved(tmp_path / "a.png", pixels, icc_profile=stock_profile("p3")))
    assert seen[0, 0].tolist() == pytest.approx([200, 60, 30], abs=2)
