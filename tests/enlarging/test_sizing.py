import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from neural_enlarge.enlarging.box import Box
from neural_enlarge.enlarging.sizing import KEPT_SIZE_NOTE, layout, scales_for, target_size
from neural_enlarge.errors import SettingsError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.model_file import network_to_bytes
from neural_enlarge.pictures.colour import profiles
from neural_enlarge.pictures.picture import Metadata, Picture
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
        ((1000, 500), {"size": "2000x2000"}, (2000, 1000)),
        ((6000, 4000), {"size": "600x900"}, (600, 400)),
        ((5000, 1), {"size": "10x10"}, (10, 1)),
        ((600, 900), {"print": "8x10in", "fit": "crop"}, (2400, 3000)),
        ((9000, 6000), {"print": "8x10in", "fit": "crop"}, (3000, 2400)),
        ((900, 600), {"print": "8x10in", "fit": "inside"}, (3000, 2000)),
        ((900, 600), {"print": "a4", "fit": "pad"}, (3508, 2480)),
    ],
)
def test_goals(size, options, expected):
    assert target_size(size, Settings(**options)) == expected


@given(sizes, st.integers(1, 20000))
def test_a_pixel_goal_is_met_exactly_unless_already_passed(size, goal):
    assert target_size(size, Settings(width=goal))[0] == max(goal, size[0])
    assert target_size(size, Settings(height=goal))[1] == max(goal, size[1])
    assert max(target_size(size, Settings(long_edge=goal))) == max(goal, *size)


@given(sizes, sizes, st.sampled_from(["inside", "crop", "pad"]), st.floats(0, 1))
def test_a_box_is_met_without_stretching(size, box, fit, position):
    settings = Settings(size="{}x{}".format(*box), fit=fit, crop_position=position)
    scaled, window = layout(size, settings)
    picture = Box(0, 0, *scaled)
    assert scaled[0] == box[0] or scaled[1] == box[1]
    assert abs(scaled[0] * size[1] - scaled[1] * size[0]) < max(size)  # less than a pixel
    assert window.size == (scaled if fit == "inside" else box)
    assert window.overlap(picture) == (window if fit == "crop" else picture)
    assert fit == "crop" or (scaled[0] <= box[0] and scaled[1] <= box[1])


@pytest.mark.parametrize(("position", "left"), [(0, 0), (0.5, 25), (1, 50)])
def test_a_crop_is_a_movable_part_of_the_whole(enlarger, bigger, position, left):
    pixels, options = frame(40, 20, 4), {"size": "50x50", "fit": "crop", "crop_position": position}
    whole, settings = bigger(pixels, scale=2.5), Settings(model="fast", denoise=0, **options)
    result = enlarger.enlarge(Picture((pixels,)), settings)
    np.testing.assert_array_equal(result.frames[0], whole[:, left : left + 50])
    assert result.metadata.view == (left / 100, 0, left / 100 + 0.5, 1)
    uncut = enlarger.region(Picture((pixels,)), settings, (0, 0, 100, 50))
    np.testing.assert_array_equal(uncut, whole)


@pytest.mark.parametrize("width", [40, 80])
@pytest.mark.parametrize(
    ("channels", "dtype", "background", "border"),
    [
        (3, np.uint8, "white", [255, 255, 255]),
        (4, np.uint16, "#ff8000", [65535, 128 * 257, 0, 65535]),
        (1, np.uint8, "black", [0]),
        (1, np.uint8, "red", [255, 0, 0]),
        (2, np.uint8, "red", [255, 0, 0, 255]),
    ],
)
def test_padding_centres_the_picture(enlarger, bigger, width, channels, dtype, background, border):
    pixels = frame(40, 20, channels, dtype)
    options = {"size": f"{width}x{width}", "fit": "pad", "background": background, "alpha": "data"}
    result, inner = bigger(pixels, **options), bigger(pixels, width=width, alpha="data")
    expected = np.full((width, width, len(border)), border, dtype)
    planes = range(channels) if len(border) == channels else [0, 0, 0, 1][: len(border)]
    expected[width // 4 : -width // 4] = inner[..., planes]
    np.testing.assert_array_equal(result, expected)
    settings = Settings(model="fast", denoise=0, **options)
    above = enlarger.region(Picture((pixels,)), settings, (0, -5, 9, -1))
    np.testing.assert_array_equal(above, expected[:4, :9])


def test_a_coloured_border_gives_grey_an_rgb_profile(enlarger):
    profile = profiles.of_gamma(1.8, profiles.SRGB_PRIMARIES, grey=True)
    grey = Picture((frame(8, 4, 1),), metadata=Metadata(icc=profile))
    result = enlarger.enlarge(grey, Settings(size="8x8", fit="pad", background="red"))
    assert profiles.space_of(result.metadata.icc) == b"RGB"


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
    result = enlarger.enlarge(picture, Settings(size="40x30", fit="pad"))
    assert (result.frames, result.notes) == (picture.frames, ())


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
