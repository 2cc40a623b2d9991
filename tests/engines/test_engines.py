"""One suite that holds every engine to the same reference."""

import os
from unittest.mock import patch

import numpy as np
import pytest

from neural_enlarge.engines.devices.discovery import open_engine, tensorflow_device
from neural_enlarge.engines.engine import WrongResult
from neural_enlarge.engines.self_test import chart, prove
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.library.library import load_model
from tests.engines import reference
from tests.engines.networks import NETWORKS, numbers, through_large_values
from tests.engines.vulkan_device import vulkan_id

TILE = chart(24)[4:18, 2:22]  # not square, and not contiguous
WITH_SHUFFLE = ["bundled 2x", "bundled 3x", "compact", "two shuffles", "same size"]


@pytest.fixture(scope="module", params=["tensorflow", "ncnn", "vulkan"])
def engine(request):
    if request.param == "vulkan":
        return open_engine(vulkan_id())
    with patch.dict(os.environ, NEURAL_ENLARGE_CPU_ENGINE=request.param):
        return open_engine("cpu" if request.param == "ncnn" else tensorflow_device().id)


def as_floats(tile):
    return tile.astype(np.float32) / 255


def assert_above_50_db(engine, network, tile):
    result = engine.run(network, tile, 0.3, "deconv")
    expected = np.rint(reference.run(network, as_floats(tile), 0.3).clip(0, 1) * 255)
    assert (result.dtype, result.shape) == (np.uint8, expected.shape)
    assert np.mean((result - expected) ** 2) < 255**2 / 10**5
    assert abs(np.mean(result - expected)) < 0.3  # rounded, not truncated


def test_the_networks_use_every_layer():
    used = {type(layer) for network in NETWORKS.values() for layer in network.layers}
    assert used == set(L.Layer.__subclasses__())


def test_the_engine_passes_the_proof(engine):
    prove(engine)


@pytest.mark.parametrize("name", NETWORKS)
def test_float_tiles_keep_sixteen_bits_and_are_not_clipped(engine, name):
    result = engine.run(NETWORKS[name], as_floats(TILE), 0.3, "deconv")
    assert result.dtype == np.float32
    expected = reference.run(NETWORKS[name], as_floats(TILE), 0.3)
    np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1 / 65535)


@pytest.mark.parametrize("name", NETWORKS)
def test_byte_tiles_stay_above_50_db(engine, name):
    assert_above_50_db(engine, NETWORKS[name], TILE)


@pytest.mark.parametrize("factor, offset", [(1e6, 0), (1, 200)])
def test_half_precision_is_not_used_where_it_would_show(engine, factor, offset):
    assert_above_50_db(engine, through_large_values(factor, offset), TILE)


@pytest.mark.parametrize("model", ["fast", "standard"])
def test_bundled_models_stay_above_50_db(engine, model):
    assert_above_50_db(engine, load_model(model).networks[2], chart(64))


@pytest.mark.parametrize("name", WITH_SHUFFLE)
def test_both_shuffles_give_identical_pixels(engine, name):
    for tile in TILE, as_floats(TILE):
        deconv, shifted = (
            engine.run(NETWORKS[name], tile, 0.3, way) for way in ("deconv", "phase-shift")
        )
        np.testing.assert_array_equal(deconv, shifted)


@pytest.mark.parametrize("way", ["deconv", "phase-shift"])
def test_tiles_of_any_size_follow_one_another(engine, way):
    for height, width in (1, 1), (1, 5), (8, 4), (1, 1):
        tile = as_floats(TILE[:height, :width])
        result = engine.run(NETWORKS["compact"], tile, 0, way)
        np.testing.assert_allclose(result, reference.run(NETWORKS["compact"], tile), atol=2e-5)


@pytest.mark.parametrize("name", ["bicubic 3/4", "bilinear 3/2", "nearest 3/4", "thirds"])
def test_a_single_pixel_can_be_resized(engine, name):
    tile = as_floats(TILE[:1, :1])
    result = engine.run(NETWORKS[name], tile, 0, "deconv")
    np.testing.assert_allclose(result, reference.run(NETWORKS[name], tile), atol=2e-5)


def test_the_input_skip_loses_no_level(engine):
    nothing = L.Conv((0,), np.zeros((1, 1, 3, 3), np.float32), numbers(0, 0, 0))
    levels = np.arange(256, dtype=np.uint8).repeat(3).reshape(16, 16, 3)
    result = engine.run(Network((nothing,), "extend", adds_input=True), levels, 0, "deconv")
    np.testing.assert_array_equal(result, levels)


def test_a_result_outlives_the_next_call_and_the_tile_is_untouched(engine):
    tile = as_floats(TILE)
    result = engine.run(NETWORKS["attention"], tile, 0, "deconv")
    kept = result.copy()
    engine.run(NETWORKS["attention"], 1 - tile, 0, "deconv")
    np.testing.assert_array_equal(result, kept)
    np.testing.assert_array_equal(tile, as_floats(TILE))


@pytest.mark.parametrize("tile", [TILE, as_floats(TILE)], ids=["bytes", "floats"])
def test_values_that_are_not_numbers_are_an_error(engine, tile):
    broken = Network((L.Affine((0,), numbers(np.nan), numbers(0)),), "zeros")
    with pytest.raises(WrongResult):
        engine.run(broken, tile, 0, "deconv")


def test_the_tile_side_is_usable(engine):
    for network in NETWORKS.values():
        side = engine.tile_side(network)
        assert 32 <= side <= 2048
        assert side % network.step == 0
