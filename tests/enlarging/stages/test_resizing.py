import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.enlarging.frames import difference, frame


def colours_of(pixels):
    return set(map(bytes, pixels.reshape(-1, pixels.shape[2])))


@pytest.mark.parametrize("channels, dtype", [(4, np.uint8), (1, np.uint8), (2, np.uint16)])
def test_pixels_repeats_each_pixel_with_no_device(bigger, channels, dtype):
    sprite = frame(400, 100, channels, dtype)
    result = bigger(sprite, model="pixels", scale=3, device="cuda:7")
    np.testing.assert_array_equal(result, sprite.repeat(3, 0).repeat(3, 1))


@given(
    st.builds(dict, scale=st.floats(1.1, 16), strength=st.floats(0, 1), seamless=st.booleans())
    | st.builds(
        dict,
        size=st.builds("{}x{}".format, st.integers(1, 300), st.integers(1, 300)),
        fit=st.sampled_from(["inside", "crop"]),
    )
)
def test_pixels_adds_no_colour_and_no_alpha(bigger, options):
    random = np.random.default_rng(0)
    palette = np.uint8([[9, 8, 7, 0], [255, 0, 0, 255], [0, 90, 200, 255], [40, 40, 40, 128]])
    sprite = palette[random.integers(0, 4, (13, 17))]
    assert colours_of(bigger(sprite, model="pixels", **options)) <= colours_of(palette[None])


def test_strength_blends_towards_plain_lanczos(bigger):
    pixels = frame(600, 150)
    lanczos = np.asarray(Image.fromarray(pixels).resize((1500, 375), Image.Resampling.LANCZOS))
    plain, half, full = (bigger(pixels, scale=2.5, strength=value) for value in (0, 0.5, 1))
    # Pillow takes a tile's place in single precision, which can tip a rounding in each direction.
    assert difference(plain, lanczos) <= 2 < difference(full, lanczos)
    assert np.mean(plain != lanczos) < 0.01
    assert difference(half, plain / 2 + full / 2) <= 0.5


def test_a_larger_picture_is_reduced_by_lanczos_with_no_device(bigger):
    pixels = frame(600, 300)
    lanczos = np.asarray(Image.fromarray(pixels).resize((200, 100), Image.Resampling.LANCZOS))
    assert difference(bigger(pixels, size="200x200", device="cuda:7"), lanczos) <= 1


@pytest.mark.parametrize("channels, dtype", [(4, np.uint8), (2, np.uint8), (4, np.uint16)])
@pytest.mark.parametrize("size", [(410, 41), (70, 7)])
def test_a_reduced_cut_out_is_weighed_by_its_alpha_throughout(bigger, channels, dtype, size):
    white = np.iinfo(dtype).max
    pixels = frame(600, 60, channels, dtype) // 4 + white // 3  # no ringing is clipped
    row, column = np.mgrid[:60, :600]
    alpha = np.clip((column - row - 200) / 9, 0, 1)  # clear, a soft slope, then opaque
    pixels[..., -1] = np.rint(alpha * white)
    pixels[pixels[..., -1] == 0] = 0

    def reduced(plane):
        image = Image.fromarray(plane.astype(np.float32))
        return np.asarray(image.resize(size, Image.Resampling.LANCZOS))

    result, weights = bigger(pixels, size="{}x{}".format(*size)), pixels[..., -1] / white
    shows = result[..., -1] > white // 16
    assert difference(result[..., -1], reduced(pixels[..., -1]).clip(0, white)) <= 0.51
    for index in range(channels - 1):
        expected = reduced(pixels[..., index] * weights)[shows] / reduced(weights)[shows]
        assert difference(result[shows, index], expected) <= 1.2
