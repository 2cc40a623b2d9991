from dataclasses import replace

import numpy as np
import pytest

from neural_enlarge.enlarging.stages.normals import GREY_NOTE
from neural_enlarge.pictures.picture import Header, Picture
from neural_enlarge.settings import Settings
from tests.enlarging.frames import difference


def normal_map(dtype=np.uint8):
    """Sharp facets, across which enlarging shortens and lengthens the vectors."""
    slopes = np.random.default_rng(0).normal(size=(10, 12, 2)).repeat(3, 0).repeat(3, 1)
    vectors = np.dstack([slopes, np.ones((30, 36))])
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    return np.rint((vectors + 1) / 2 * np.iinfo(dtype).max).astype(dtype)


def length_error(pixels):
    vectors = pixels[..., :3] / np.iinfo(pixels.dtype).max * 2 - 1
    return np.abs(np.linalg.norm(vectors, axis=2) - 1).max()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    "options",
    [{}, {"scale": 2.5, "strength": 0.5}, {"size": "20x30", "fit": "pad"}, {"width": 36}],
    ids=str,
)
def test_vectors_have_unit_length(bigger, options, dtype):
    source = normal_map(dtype)
    source[0, 0] = np.iinfo(dtype).max // 2  # no direction at all
    result = bigger(source, normal_map=True, **options)
    assert length_error(result) < 1.74 / np.iinfo(dtype).max  # half a step in each of three


def test_a_file_can_say_that_it_is_one(enlarger, bigger):
    header = Header("dds", ((36, 30),), 3)
    picture, settings = Picture((normal_map(),), header=header), Settings(model="fast")
    assert length_error(enlarger.enlarge(picture, settings).frames[0]) > 0.1
    declared = replace(picture, header=replace(header, normal_map=True))
    assert length_error(enlarger.enlarge(declared, settings).frames[0]) < 0.007


def test_its_alpha_is_data(bigger):
    height = np.zeros((30, 36, 1), np.uint8)
    height[10:20] = 200
    result = bigger(np.dstack([normal_map(), height]), normal_map=True)
    np.testing.assert_array_equal(result[..., :3], bigger(normal_map(), normal_map=True))


def test_a_map_of_x_and_y_alone_gets_its_z(bigger):
    flat = normal_map(np.uint16)
    flat[..., 2] = 0
    expected = bigger(normal_map(np.uint16), normal_map=True)
    assert difference(bigger(flat, normal_map=True), expected) < 257


def test_a_grey_picture_is_enlarged_as_it_is_and_says_so(enlarger, bigger):
    grey = normal_map()[..., :1]
    result = enlarger.enlarge(Picture((grey,)), Settings(model="fast", normal_map=True))
    np.testing.assert_array_equal(result.frames[0], bigger(grey))
    assert result.notes == (GREY_NOTE,)
