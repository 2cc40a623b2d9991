"""Colour under clear pixels: kept where it is a picture, and never a fringe."""

import numpy as np
import pytest
from PIL import Image

from neural_enlarge import enlarge_files
from tests.enlarging.frames import difference, frame

GOLD = (250, 200, 40)


def cut_out(behind):
    """A gold shape with a soft edge, with other colour under its clear pixels."""
    sprite = frame(90, 60, 4)
    sprite[..., :3] = np.where(sprite[..., 3:] > 0, GOLD, behind)
    return sprite


@pytest.mark.parametrize("options", [{}, {"scale": 2.5}, {"strength": 0}], ids=str)
@pytest.mark.parametrize("behind", [(0, 0, 255), frame(90, 60)], ids=["matte", "picture"])
def test_it_leaves_no_fringe(bigger, behind, options):
    result = bigger(cut_out(behind), **options)
    assert np.abs(result[result[..., 3] > 0][:, :3] - np.array(GOLD)).max() <= 1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("behind", [(0, 0, 255), frame(90, 60)], ids=["matte", "picture"])
def test_it_leaves_no_fringe_when_reduced(bigger, behind, dtype):
    step = np.iinfo(dtype).max // 255
    result = bigger(cut_out(behind).astype(dtype) * step, size="12x12") / step
    assert (np.rint(result[result[..., 3] > 0][:, :3]) == GOLD).all()


def test_a_matte_has_no_effect_at_all(bigger):
    np.testing.assert_array_equal(bigger(cut_out((0, 0, 255))), bigger(cut_out((0, 0, 0))))


def test_a_picture_behind_a_cut_out_is_kept(bigger):
    sprite = cut_out(frame(90, 60))
    result = bigger(sprite)
    clear = result[..., 3] == 0
    assert clear.mean() > 0.2
    np.testing.assert_array_equal(result[clear], bigger(sprite, alpha="data")[clear])


@pytest.mark.parametrize("channels, dtype", [(4, np.uint8), (2, np.uint8), (4, np.uint16)])
@pytest.mark.parametrize("mask", ["shapes", "specks", "all clear"])
def test_a_picture_under_a_mask_is_enlarged_as_if_it_had_none(bigger, channels, dtype, mask):
    texture = frame(90, 60, channels, dtype)
    if mask != "shapes":
        texture[..., -1] = np.random.default_rng(0).integers(0, 2, (60, 90)) * (mask == "specks")
    assert difference(bigger(texture)[..., :-1], bigger(texture[..., :-1])) == 0


@pytest.mark.parametrize("extension", ["tga", "png", "tiff", "webp"])
def test_it_reaches_the_file(tmp_path, bigger, extension):
    texture, source = frame(60, 40, 4), tmp_path / f"texture.{extension}"
    Image.fromarray(texture).save(source, lossless=True, exact=True)
    [result] = enlarge_files(source, model="fast", denoise=0, device="cpu")
    with Image.open(result.output) as saved:
        np.testing.assert_array_equal(np.asarray(saved)[..., :3], bigger(texture[..., :3]))
