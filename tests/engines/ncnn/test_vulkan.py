"""What only the Vulkan backend does. Its pixels are tested with the other backends'."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from neural_enlarge import enlarge
from neural_enlarge.engines.checks import chart
from neural_enlarge.engines.child_process import ChildCrashed
from neural_enlarge.engines.errors import OutOfMemory, Unavailable, WrongResult
from neural_enlarge.engines.loading import close_all, load
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.spec import ModelSpec
from tests.engines.fake_drivers import misdeeds, start_afresh
from tests.engines.networks import NETWORKS, conv, numbers, through_large_values
from tests.engines.vulkan_device import vulkan_id

SPEC = ModelSpec(NETWORKS["bundled 2x"])
WIDE_TILE = chart(120)[:20]
WIDE = Network((conv(0, 3, 512, size=1), conv(1, 512, 3, size=1)), "zeros")


def on_gpu(network):
    return load(ModelSpec(network), vulkan_id())


def process_of(loaded):
    if sys.platform != "linux" or not loaded.device.software:
        pytest.skip("only an emulated GPU's memory is its process's")
    return psutil.Process(loaded._processes._processes[0]._child._process.pid)


def test_half_precision_is_chosen_for_each_network():
    assert on_gpu(SPEC.network).precision == "float16"
    assert on_gpu(through_large_values(1, 200)).precision == "float32"


def test_half_precision_can_be_turned_off(monkeypatch):
    monkeypatch.setenv("NEURAL_ENLARGE_PRECISION", "float32")
    assert on_gpu(SPEC.network).precision == "float32"


def test_a_tile_that_overflows_half_precision_runs_again_in_full():
    # The damage level is 0 on the chart, so only a real tile meets the large values.
    gains = enumerate([1e3, 1e3, 1e-3, 1e-3])
    layers = [L.Affine((n,), numbers(1, 1, 1, gain), numbers(0)) for n, gain in gains]
    colours = L.Conv((4,), np.eye(4, 3, dtype=np.float32)[None, None], numbers(0, 0, 0))
    loaded = on_gpu(Network((*layers, colours), "zeros", takes_level=True))
    assert loaded.precision == "float16"
    np.testing.assert_array_equal(loaded.run(chart(8), 1, "deconv"), chart(8))


def test_running_out_of_memory_is_reported_and_survived(capfd):
    loaded = on_gpu(WIDE)
    small = loaded.run(chart(8), 0, "deconv")
    process = process_of(loaded)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 2**28,) * 2)
    with pytest.raises(OutOfMemory):
        loaded.run(np.zeros((1000, 1000, 3), np.uint8), 0, "deconv")
    np.testing.assert_array_equal(loaded.run(chart(8), 0, "deconv"), small)
    assert capfd.readouterr() == ("", "")


def test_memory_does_not_grow_with_each_larger_tile():
    loaded, sides = on_gpu(WIDE), range(130, 171, 8)
    process = process_of(loaded)
    before = process.memory_info().rss
    for side in sides:
        loaded.compute(chart(side), 0, "deconv", "float16")
    assert process.memory_info().rss - before < 2 * (sides[-1] ** 2 * 512 * 2)


@pytest.mark.parametrize(
    "card, error",
    [
        ("crashes", OutOfMemory),
        ("prints vkAllocateMemory failed -2", OutOfMemory),
        ("prints vkQueueSubmit failed -4", OutOfMemory),
        ("prints vkCreateComputePipelines failed -13", WrongResult),
    ],
)
def test_a_driver_failure_never_passes_for_a_picture(install, card, error):
    install([f"{card} on wide tiles"])
    loaded = load(SPEC, "vulkan:0")
    with pytest.raises(error):
        loaded.run(WIDE_TILE, 0, "deconv")
    assert loaded.run(chart(20), 0, "deconv").any()


@pytest.mark.parametrize("card", ["crashes", "prints vkWaitForFences failed -4"])
def test_a_device_is_given_up_after_its_second_loss(install, timings, card):
    install([f"{card} on wide tiles"])
    loaded, errors = load(SPEC), []
    for _ in range(4):
        with pytest.raises(DeviceError) as raised:
            loaded.run(WIDE_TILE, 0, "deconv")
        errors.append(raised.type)
    assert misdeeds() == 2
    assert errors[0] is OutOfMemory and errors[1] is not OutOfMemory
    assert errors[2:] == [Unavailable] * 2
    start_afresh()
    assert load(SPEC).device.id == "cpu"


def test_a_half_black_picture_is_redone_on_the_processor(install):
    install(["gives half black on wide tiles"])
    options = {"model": "fast", "denoise": 0}
    with pytest.warns(RuntimeWarning, match="blank or wrong part"):
        result = enlarge(WIDE_TILE, device="vulkan:0", **options)
    np.testing.assert_array_equal(result, enlarge(WIDE_TILE, device="cpu", **options))


def test_a_second_process_starts_only_when_tiles_overlap_and_gives_the_same_pixels():
    close_all()
    before = set(psutil.Process().children())
    loaded = on_gpu(SPEC.network)
    alone = loaded.run(chart(64), 0, "deconv")
    assert len(set(psutil.Process().children()) - before) == 1
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: loaded.run(chart(64), 0, "deconv"), range(6)):
            np.testing.assert_array_equal(result, alone)
    assert len(set(psutil.Process().children()) - before) == 2
    loaded.close()
    assert set(psutil.Process().children()) <= before


def test_a_second_process_that_fails_leaves_its_tiles_to_the_first(install, monkeypatch):
    def crash():
        raise ChildCrashed("crashed")

    install(["works"])
    loaded = load(SPEC, "vulkan:0")
    monkeypatch.setattr(loaded._processes._processes[1], "_start", crash)
    assert loaded.concurrency == 2
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: loaded.run(chart(200), 0, "deconv"), range(6)))
    assert all(np.array_equal(result, results[0]) for result in results)
    assert loaded.concurrency == 1


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_process_can_enlarge_after_its_parent_has():
    script = f"""
import os, numpy as np, signal
from neural_enlarge import enlarge
def run():
    return enlarge(np.eye(8, dtype="u1") * 200, 1.5, model="fast", device={vulkan_id()!r})
first = run()
if os.fork() == 0:
    signal.alarm(120)
    os._exit(int((run() != first).any()))
assert os.wait()[1] == 0 and (run() == first).all()
"""
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", "-c", script], check=True)
