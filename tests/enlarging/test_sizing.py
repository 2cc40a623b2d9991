import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from neural_enlarge.enlarging.sizing import KEPT_SIZE_NOTE, scales_for, target_size
from neural_enlarge.errors import SettingsError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.model_file import network_to_bytes
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings
from tests.engines import reference
from tests.enlarging.frames import difference, frame

sizes = st.tuples(st.integers(1, 5000), st.integers(1, 5000))


@pytest.mark.parametrize(
    ("size", "options", "expected"),
    [
        ((48, 32), {}, (96, 64)),
        ((5, 15), {"scale": 1.5}, (8, 23)),
        ((300, 200), {"print": "20x30cm"}, (3543, 2362)),
        ((200, 300), {"print": "30 X 20 cm"}, (2362, 3543)),
        ((400, 300), {"print": "4x6in", "dpi": 100}, (600, 450)),
        ((4000, 3000), {"long_edge": 3000}, (4000, 3000)),
    ],
)
def test_goals(size, options, expected):
    assert target_size(size, Settings(**options)) == expected


@given(sizes, st.integers(1, 20000))
def test_a_pixel_goal_is_met_exactly_unless_already_passed(size, goal):
    assert target_size(size, Settings(width=goal))[0] == max(goal, size[0])
    assert target_size(size, Settings(height=goal))[1] == max(goal, size[1])
    assert max(target_size(size, Settings(long_edge=goal))) == max(goal, *size)


@given(sizes, st.floats(1, 16), st.sampled_from([(2, 3, 4), (2,), (4,)]))
def test_passes_reach_the_goal_and_none_is_spare(size, scale, available):
    target = target_size(size, Settings(scale=scale))
    scales = scales_for(size, target, available)
    needed = max(goal / side for goal, side in zip(target, size, strict=True))
    assert math.prod(scales) >= needed > max(available) ** (len(scales) - 1)


@pytest.mark.parametrize(("scale", "expected"), [(2.1, (3,)), (5, (2, 3)), (16, (4, 4))])
def test_passes_overshoot_least(scale, expected):
    assert scales_for((10, 10), (round(10 * scale),) * 2, (2, 3, 4)) == expected


@pytest.mark.parametrize("scale", [1.2, 2, 3.5, 6, 16])
def test_any_scale_gives_the_same_picture(bigger, scale):
    pixels = frame(40, 30)
    result = Image.fromarray(bigger(pixels, scale=scale))
    assert result.size == (round(40 * scale), round(30 * scale))
    reduced = np.asarray(result.resize((40, 30), Image.Resampling.BICUBIC), float)
    assert np.abs(reduced - pixels).mean() < 2.5


def test_only_the_first_pass_denoises(bigger):
    pixels = frame(20, 20)
    in_two_steps = bigger(bigger(pixels, scale=2, denoise=1), scale=3, denoise=0)
    np.testing.assert_array_equal(bigger(pixels, scale=6, denoise=1), in_two_steps)


def test_a_picture_that_meets_the_goal_is_kept_and_says_so(enlarger):
    picture = Picture((frame(40, 30),))
    result = enlarger.enlarge(picture, Settings(width=40))
    assert (result.frames, result.notes) == (picture.frames, (KEPT_SIZE_NOTE,))


def test_strength_blends_towards_plain_lanczos(bigger):
    pixels = frame(600, 150)
    lanczos = np.asarray(Image.fromarray(pixels).resize((1500, 375), Image.Resampling.LANCZOS))
    plain, half, full = (bigger(pixels, scale=2.5, strength=value) for value in (0, 0.5, 1))
    # Pillow takes a tile's place in single precision, which can tip a rounding in each direction.
    assert difference(plain, lanczos) <= 2 < difference(full, lanczos)
    assert np.mean(plain != lanczos) < 0.01
    assert difference(half, plain / 2 + full / 2) <= 0.5


@pytest.mark.parametrize("scale", [2, 2.5, 6])
def test_a_seamless_texture_still_repeats(bigger, scale):
    texture = frame(24, 16, 4)
    texture[texture[..., 3] == 0] = 0
    result = bigger(texture, scale=scale, seamless=True)
    height, width = result.shape[:2]
    repeated = bigger(np.tile(texture, (5, 5, 1)), scale=scale)
    assert difference(result, repeated[2 * height : 3 * height, 2 * width : 3 * width]) <= 1


def test_scale_1_is_only_for_clean_up_models(bigger, tmp_path):
    blur = np.einsum("y,x,io->yxio", *[np.float32([1, 2, 1]) / 4] * 2, np.eye(3, dtype=np.float32))
    soften = L.Conv((0,), blur, np.zeros(3, np.float32))
    model = tmp_path / "clean.safetensors"
    model.write_bytes(network_to_bytes(Network((soften,), "extend")))
    pixels = frame(60, 40)
    cleaned = bigger(pixels, scale=1, model=model)
    expected = reference.run(
        Network((soften,), "extend"), np.pad(pixels, [(1, 1), (1, 1), (0, 0)], "edge")
    )
    assert difference(cleaned, expected) <= 1 < difference(cleaned, pixels)
    np.testing.assert_array_equal(bigger(pixels, model=model), bigger(cleaned, model="standard"))
    with pytest.raises(SettingsError, match="above 1"):
        bigger(pixels, scale=1)
