"""One suite that holds every engine to the same reference."""

import numpy as np
import pytest

from neural_enlarge.engines.checks import GOOD_ENOUGH_DB, agreement_db, chart, chart_for
from neural_enlarge.engines.errors import WrongResult
from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.library.library import load_model
from tests.engines import reference
from tests.engines.backends import loaded_on, runner
from tests.engines.networks import NETWORKS, numbers, through_large_values

TILE = chart(24)[4:18, 2:22]  # not square, and not contiguous
WITH_SHUFFLE = ["bundled 2x", "bundled 3x", "compact", "two shuffles", "same size"]


@pytest.fixture(scope="module", params=["tensorflow", "ncnn", "vulkan"])
def backend(request):
    return request.param


@pytest.fixture
def run(backend):
    return runner(backend)


def as_floats(tile):
    return tile.astype(np.float32) / 255


def assert_above_50_db(backend, network, tile):
    loaded = loaded_on(backend, network)
    result = loaded.run(tile, 0.3, "deconv")
    expected = np.rint(reference.run(network, as_floats(tile), 0.3).clip(0, 1) * 255)
    assert (result.dtype, result.shape) == (np.uint8, expected.shape)
    assert np.mean((result - expected) ** 2) < 255**2 / 10**5
    # Truncating would shift the mean by 0.5. Weights of 8 bits shift all pixels alike, by less.
    assert abs(np.mean(result - expected)) < (0.3 if loaded.precision == "bfloat16" else 0.1)


def test_the_networks_use_every_layer():
    used = {type(layer) for network in NETWORKS.values() for layer in network.layers}
    assert used == set(L.Layer.__subclasses__())


@pytest.mark.parametrize("name", NETWORKS)
def test_float_tiles_keep_sixteen_bits_and_are_not_clipped(run, name):
    result = run(NETWORKS[name], as_floats(TILE), 0.3, "deconv")
    assert result.dtype == np.float32
    expected = reference.run(NETWORKS[name], as_floats(TILE), 0.3)
    np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1 / 65535)


@pytest.mark.parametrize("name", NETWORKS)
def test_byte_tiles_stay_above_50_db(backend, name):
    assert_above_50_db(backend, NETWORKS[name], TILE)


@pytest.mark.parametrize("factor, offset", [(1e6, 0), (1, 200)])
def test_half_precision_is_not_used_where_it_would_show(backend, factor, offset):
    assert_above_50_db(backend, through_large_values(factor, offset), TILE)


@pytest.mark.parametrize("model", ["fast", "standard", "restore"])
def test_bundled_models_stay_above_50_db(backend, model):
    assert_above_50_db(backend, load_model(model).networks[2], chart(56))


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.parametrize("model", ["fast", "standard", "restore"])
def test_bundled_models_deserve_their_trust_in_bfloat16(model, scale):
    """A processor without it emulates it, so this holds new weights to it on any."""
    spec = load_model(model).specs[scale]
    tile = chart_for(spec, 24)
    for level in 0, 1:
        result = loaded_on("tensorflow", spec.network).compute(tile, level, "deconv", "bfloat16")
        expected = loaded_on("ncnn", spec.network).run(as_floats(tile), level, "deconv")
        assert agreement_db(result, expected) > GOOD_ENOUGH_DB


@pytest.mark.parametrize("name", WITH_SHUFFLE)
def test_both_shuffles_give_identical_pixels(run, name):
    for tile in TILE, as_floats(TILE):
        deconv, shifted = (run(NETWORKS[name], tile, 0.3, way) for way in ("deconv", "phase-shift"))
        np.testing.assert_array_equal(deconv, shifted)


def test_restore_keeps_flat_colour_and_shuffles_both_ways(run):
    network = load_model("restore").networks[2]
    tile = chart(2 * network.reach + 5)
    np.testing.assert_array_equal(*(run(network, tile, 1, x) for x in ("deconv", "phase-shift")))
    assert (run(network, np.full_like(tile, (200, 31, 90)), 1, "deconv") == (200, 31, 90)).all()


@pytest.mark.parametrize("way", ["deconv", "phase-shift"])
def test_tiles_of_any_size_follow_one_another(run, way):
    for height, width in (1, 1), (1, 5), (8, 4), (1, 1):
        tile = as_floats(TILE[:height, :width])
        result = run(NETWORKS["compact"], tile, 0, way)
        np.testing.assert_allclose(result, reference.run(NETWORKS["compact"], tile), atol=2e-5)


@pytest.mark.parametrize("name", ["bicubic 3/4", "bilinear 3/2", "nearest 3/4", "thirds"])
def test_a_single_pixel_can_be_resized(run, name):
    tile = as_floats(TILE[:1, :1])
    result = run(NETWORKS[name], tile, 0, "deconv")
    np.testing.assert_allclose(result, reference.run(NETWORKS[name], tile), atol=2e-5)


def test_the_input_skip_loses_no_level(run):
    nothing = L.Conv((0,), np.zeros((1, 1, 3, 3), np.float32), numbers(0, 0, 0))
    levels = np.arange(256, dtype=np.uint8).repeat(3).reshape(16, 16, 3)
    result = run(Network((nothing,), "extend", adds_input=True), levels, 0, "deconv")
    np.testing.assert_array_equal(result, levels)


def test_a_result_outlives_the_next_call_and_the_tile_is_untouched(run):
    tile = as_floats(TILE)
    result = run(NETWORKS["attention"], tile, 0, "deconv")
    kept = result.copy()
    run(NETWORKS["attention"], 1 - tile, 0, "deconv")
    np.testing.assert_array_equal(result, kept)
    np.testing.assert_array_equal(tile, as_floats(TILE))


@pytest.mark.parametrize("tile", [TILE, as_floats(TILE)], ids=["bytes", "floats"])
@pytest.mark.parametrize("adds_input", [False, True])
def test_values_that_are_not_numbers_are_an_error(backend, tile, adds_input):
    # Only a damage level above 0, which the test of a device does not use, makes it overflow.
    layers = [L.Affine((n,), numbers(1, 1, 1, 1e4), numbers(0)) for n in range(11)]
    layers.append(L.Conv((11,), np.full((1, 1, 4, 3), 0.1, np.float32), numbers(0, 0, 0)))
    loaded = loaded_on(backend, Network(tuple(layers), "zeros", True, adds_input))
    # On the processor only the weights can be the cause.
    error = ModelError if loaded.device.kind == "cpu" else WrongResult
    with pytest.raises(error, match="not numbers"):
        loaded.run(tile, 1, "deconv")


@pytest.mark.parametrize("name", ["bundled 2x", "dense, unshuffled"])
def test_the_tile_side_is_usable(backend, name):
    loaded = loaded_on(backend, NETWORKS[name])
    assert 32 <= loaded.tile_side <= 512
    assert loaded.tile_side % loaded.spec.step == loaded.overlap % loaded.spec.step == 0
    assert loaded.seconds_per_pixel() > 0
