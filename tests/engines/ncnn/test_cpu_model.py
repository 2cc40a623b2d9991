"""How ncnn shares the processor's cores and memory."""

from dataclasses import replace

import numpy as np
import pytest

from neural_enlarge.engines.devices.device import processor
from neural_enlarge.engines.ncnn import cpu_model
from neural_enlarge.engines.ncnn.cpu_model import NcnnModel
from neural_enlarge.engines.ncnn.strips import has_wide_end
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.spec import ModelSpec
from tests.engines.networks import NETWORKS, conv, shuffle

_BRANCH = conv(0, 3, 64), shuffle(1, 2, 16), conv(2, 16, 3), L.Resize((0,), 2, 1, "bicubic")
WIDE_ENDS = {
    "dense, unshuffled": NETWORKS["dense, unshuffled"],
    "two shuffles": replace(NETWORKS["two shuffles"], adds_input=True),
    "reads the input again": Network((*_BRANCH, L.Add((3, 4))), "zeros"),
}


@pytest.mark.parametrize("way", ["deconv", "phase-shift"])
@pytest.mark.parametrize("name", WIDE_ENDS)
def test_strips_give_the_whole_tile(monkeypatch, name, way):
    spec = ModelSpec(WIDE_ENDS[name])
    assert has_wide_end(spec.network)
    tile = np.random.default_rng(0).random((102, 10, 3), np.float32)
    in_strips = NcnnModel(spec, processor(), cores=1).run(tile, 0, way)
    monkeypatch.setattr(cpu_model, "has_wide_end", lambda network: False)
    whole = NcnnModel(spec, processor(), cores=1).run(tile, 0, way)
    np.testing.assert_allclose(in_strips, whole, atol=1e-4)


@pytest.mark.parametrize("cores, at_once", [(1, 1), (2, 2), (3, 1), (8, 2)])
def test_large_tiles_share_the_cores_but_a_lone_one_has_them_all(cores, at_once):
    model = NcnnModel(ModelSpec(NETWORKS["compact"]), processor(), cores)
    lone = model.for_lone_tiles()
    assert (model.concurrency, model._threads) == (at_once, cores // at_once)
    assert (lone.concurrency, lone._threads) == (1, cores)
