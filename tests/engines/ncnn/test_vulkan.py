"""What only the Vulkan engine does. Its pixels are tested with the other engine's."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from neural_enlarge.engines.child_process import ChildCrashed
from neural_enlarge.engines.devices.discovery import open_engine
from neural_enlarge.engines.engine import OutOfMemory, WrongResult
from neural_enlarge.engines.ncnn import net as ncnn_net
from neural_enlarge.engines.self_test import chart, prove
from neural_enlarge.engines.tile_size import GPU_SCRATCH_COPIES, gpu_tile_side
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers.limits import numbers_held
from neural_enlarge.models.library.library import load_model
from tests.engines import fake_drivers
from tests.engines.networks import NETWORKS, conv, numbers, through_large_values
from tests.engines.vulkan_device import vulkan_id


@pytest.fixture(scope="module")
def engine():
    return open_engine(vulkan_id())


def test_half_precision_is_chosen_for_each_network(engine):
    assert engine.suits_half_precision(NETWORKS["bundled 2x"])
    assert not engine.suits_half_precision(through_large_values(1, 200))


def test_half_precision_can_be_turned_off(engine, monkeypatch):
    monkeypatch.setenv("NEURAL_ENLARGE_PRECISION", "float32")
    assert not engine.suits_half_precision(NETWORKS["bundled 2x"])


def test_a_tile_that_overflows_half_precision_runs_again_in_full(engine):
    # The damage level is 0 on the chart, so only a real tile meets the large values.
    gains = enumerate([1e3, 1e3, 1e-3, 1e-3])
    layers = [L.Affine((n,), numbers(1, 1, 1, gain), numbers(0)) for n, gain in gains]
    colours = L.Conv((4,), np.eye(4, 3, dtype=np.float32)[None, None], numbers(0, 0, 0))
    network = Network((*layers, colours), "zeros", takes_level=True)
    assert engine.suits_half_precision(network)
    np.testing.assert_array_equal(engine.run(network, chart(8), 1, "deconv"), chart(8))


@pytest.mark.skipif(sys.platform != "linux", reason="limits a process's memory")
def test_running_out_of_memory_is_reported_and_survived(engine, capfd):
    if not engine.device.software:
        pytest.skip("only an emulated GPU's memory can be limited")
    wide = Network((conv(0, 3, 512, size=1), conv(1, 512, 3, size=1)), "zeros")
    small = engine.run(wide, chart(8), 0, "deconv")
    process = psutil.Process(engine._processes[0]._child._process.pid)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 2**28,) * 2)
    with pytest.raises(OutOfMemory):
        engine.run(wide, np.zeros((1000, 1000, 3), np.uint8), 0, "deconv")
    np.testing.assert_array_equal(engine.run(wide, chart(8), 0, "deconv"), small)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "card, error",
    [
        ("crashes on large tiles", OutOfMemory),
        ("prints vkAllocateMemory failed -2", OutOfMemory),
        ("prints vkQueueSubmit failed -4", OutOfMemory),
        ("prints vkCreateComputePipelines failed -13", WrongResult),
    ],
)
def test_a_driver_failure_never_passes_for_a_picture(monkeypatch, card, error):
    fake_drivers.install(monkeypatch, [(card, "discrete")])
    engine = open_engine("vulkan:0")
    with pytest.raises(error):
        engine.run(NETWORKS["bundled 2x"], chart(128), 0, "deconv")
    prove(engine)


def test_a_second_process_starts_only_when_tiles_overlap_and_gives_the_same_pixels():
    before = set(psutil.Process().children())
    engine = open_engine(vulkan_id())

    def run(_):
        return engine.run(NETWORKS["bundled 2x"], chart(64), 0, "deconv")

    alone = run(0)
    assert len(set(psutil.Process().children()) - before) == 1
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(run, range(6)):
            np.testing.assert_array_equal(result, alone)
    assert len(set(psutil.Process().children()) - before) == 2
    engine.close()
    assert set(psutil.Process().children()) <= before


def test_a_second_process_that_fails_leaves_its_tiles_to_the_first(monkeypatch):
    def crash():
        raise ChildCrashed("crashed")

    engine, network = open_engine(vulkan_id()), NETWORKS["bundled 2x"]
    monkeypatch.setattr(engine._processes[1], "start", crash)
    assert engine.tiles_at_once(network) == 2
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: engine.run(network, chart(64), 0, "deconv"), range(3)))
    assert all(np.array_equal(result, results[0]) for result in results)
    assert engine.tiles_at_once(network) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_process_can_enlarge_after_its_parent_has():
    script = f"""
import os, numpy as np, signal
from neural_enlarge import enlarge
def run():
    return enlarge(np.eye(8, dtype="u1") * 200, 1.5, model="fast", device={vulkan_id()!r})
first = run()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(int((run() != first).any()))
assert os.wait()[1] == 0 and (run() == first).all()
"""
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", "-c", script], check=True)


def test_tiles_shrink_with_memory_and_with_the_speed_of_the_gpu():
    layers = conv(0, 3, 64), *(conv(n, 64, 64) for n in range(1, 60)), conv(60, 64, 3)
    network = Network(layers, "zeros")
    sides = [
        gpu_tile_side(network, megabytes << 20, discrete=True) for megabytes in (128, 512, 8192)
    ]
    assert sides[0] < sides[1] < sides[2]
    assert sides[1] ** 2 * 4 * numbers_held(network, GPU_SCRATCH_COPIES) < 256 << 20
    assert gpu_tile_side(network, 8 << 30, discrete=False) < sides[2]


def test_a_blank_from_the_device_is_not_hidden_by_adding_the_input():
    network = load_model("fast").networks[2]
    source = chart(40).transpose(2, 0, 1)
    blank = np.zeros((3, *[2 * (40 - 2 * network.reach)] * 2), np.float32)
    with pytest.raises(WrongResult, match="blank"):
        ncnn_net._finish(network, blank, source)
