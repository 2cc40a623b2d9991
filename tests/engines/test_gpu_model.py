"""What every GPU does alike, on a stand-in that computes on the processor."""

import numpy as np
import pytest

from neural_enlarge.engines import tile_size
from neural_enlarge.engines.backends import reference_model
from neural_enlarge.engines.checks import chart, in_floats
from neural_enlarge.engines.errors import WrongResult
from neural_enlarge.models import stand_ins
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers.limits import numbers_held
from neural_enlarge.models.library.library import load_model
from neural_enlarge.models.spec import ModelSpec
from tests.engines.card import Card
from tests.engines.networks import NETWORKS, numbers


def blackening(*part):
    return lambda result, tile: result[part].fill(0)


def square_pixels(result, tile):
    lost = (len(tile) - len(result) // 2) // 2
    result[:] = tile[lost:-lost, lost:-lost].repeat(2, axis=0).repeat(2, axis=1)


def stale(result, tile):
    result[:] = result[::-1, ::-1].copy()


FAULTS = {
    "all black": blackening(slice(None)),
    "lower half": blackening(slice(64, None)),
    "left half": blackening(slice(None), slice(64)),
    "last rows": blackening(slice(-3, None)),
    "one colour": blackening(..., 1),
    "stale": stale,
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", ["bytes", "floats", "dark"])
def test_a_tile_that_is_partly_wrong_is_an_error(fault, kind):
    spec = load_model("fast").specs[2]
    tile = chart(64 + 2 * spec.reach)
    if kind == "dark" and fault != "stale":
        tile = tile // 16 + 10
    with pytest.raises(WrongResult, match="blank or wrong part"):
        Card(spec, FAULTS[fault]).run(in_floats(tile) if kind == "floats" else tile, 0, "deconv")


def test_a_blank_is_not_hidden_by_adding_the_input():
    with pytest.raises(WrongResult):
        Card(load_model("fast").specs[2], square_pixels).run(chart(80), 0, "deconv")


@pytest.mark.parametrize("name", ["bundled 3x", "attention", "dense, unshuffled", "thresholds"])
def test_a_model_may_mean_what_looks_wrong(name):
    thresholds = Network((L.Affine((0,), numbers(50), numbers(-25)),), "zeros")
    spec, tile = ModelSpec(NETWORKS.get(name, thresholds)), chart(70)[:46]
    expected = reference_model(spec).run(tile, 0.3, "deconv")
    np.testing.assert_array_equal(Card(spec).run(tile, 0.3, "deconv"), expected)


def test_the_overlap_is_as_far_as_a_cut_can_be_seen():
    def shifting(distance):
        """It could look 30 px far, but takes each pixel from `distance` to the left."""
        left, same = np.zeros((2, 3, 3, 3, 3), np.float32)
        left[1, 0] = same[1, 1] = np.eye(3)
        kernels = enumerate([left] * distance + [same] * (30 - distance))
        layers = tuple(L.Conv((n,), kernel, numbers(0, 0, 0)) for n, kernel in kernels)
        return ModelSpec(Network(layers, "zeros"))

    assert [Card(shifting(distance)).overlap for distance in (3, 21, 30)] == [16, 24, 30]


@pytest.mark.parametrize("overlap", [8, 16, 24, 40])
def test_tiles_follow_the_gpus_speed_but_are_never_mostly_overlap(overlap):
    sides = [tile_size.side_for_time(seconds, overlap) for seconds in (1e-2, 1e-5, 1e-8)]
    assert sides == sorted(sides) and sides[0] < sides[-1] == 512
    assert (1 + 2 * overlap / sides[0]) ** 2 <= 1.6


def test_a_heavy_model_on_a_slow_gpu_with_5_gb_wastes_little():
    card = Card(stand_ins.esrgan())
    card.memory_bytes, card.overlap, card._trial = 5 << 30, 40, lambda *_, **__: 1e-4
    assert (1 + 2 * card.overlap / card.tile_side) ** 2 <= 1.6


def test_tiles_fit_in_memory():
    spec = stand_ins.compact()
    sides = [tile_size.side_for_memory(spec, "float32", mb << 20, 18) for mb in (64, 256, 4096)]
    assert sides[0] < sides[1] < sides[2]
    held = numbers_held(spec.network, tile_size.GPU_SCRATCH_COPIES)
    assert (sides[1] + 36) ** 2 * 4 * held < 256 << 20
