"""The bundled models in int8, through LiteRT, which is forced on any processor."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from PIL import Image

from neural_enlarge import enlarge
from neural_enlarge.engines.backends import reference_model
from neural_enlarge.engines.checks import agreement_db, chart, chart_for, in_floats
from neural_enlarge.engines.loading import load
from neural_enlarge.locations import resource
from neural_enlarge.models.library.library import load_model
from neural_enlarge.training.data.damage import reduce
from neural_enlarge.training.scoring import quality
from tests.enlarging.frames import SAMPLE

NAMES = sorted(path.stem for path in resource("models/int8").iterdir())
ALONE = """
import sys, numpy, neural_enlarge
neural_enlarge.enlarge(numpy.eye(9, dtype="uint8"), model="fast", device="cpu")
print([name for name in ("ai_edge_litert", "tensorflow", "ncnn") if name in sys.modules])
"""
BESIDE_TENSORFLOW = """
import os, sys, numpy, neural_enlarge
for os.environ["NEURAL_ENLARGE_CPU_ENGINE"] in sys.argv[1:]:
    grey = numpy.full((9, 9), 77, "uint8")
    print(neural_enlarge.enlarge(grey, model="fast", device="cpu").mean())
"""
FORK = """
import os, signal, numpy, neural_enlarge

def run():
    print(neural_enlarge.enlarge(numpy.ones((9, 9), "uint8"), model="fast").shape, flush=True)

run()
if os.fork() == 0:
    signal.alarm(60)
    run()
    os._exit(0)
os.wait()
"""
NO_MEMORY = """
import resource, numpy, psutil
from neural_enlarge.engines.errors import OutOfMemory
from neural_enlarge.engines.loading import load
from neural_enlarge.models.library.library import load_model

loaded = load(load_model("fast").specs[2], "cpu")
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**28, -1))
try:
    loaded.run(numpy.broadcast_to(numpy.uint8(0), (9000, 9000, 3)), 0, "deconv")
except OutOfMemory:
    print("then", loaded.run(numpy.zeros((99, 99, 3), "uint8"), 0, "deconv").max())
"""


@pytest.fixture(autouse=True)
def on_litert(monkeypatch):
    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", "litert")


@pytest.fixture(params=NAMES)
def loaded(request):
    model, scale = request.param.removesuffix("x").split("-")
    return load(load_model(model).specs[int(scale)], "cpu")


@pytest.fixture
def fast():
    return load(load_model("fast").specs[2], "cpu")


def in_float32(loaded, tile, level):
    return reference_model(loaded.spec).run(in_floats(tile), level, "deconv")


def printed(program, *arguments):
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.check_output(command, text=True, stderr=subprocess.STDOUT)


def test_the_int8_weights_were_made_from_the_bundled_ones(loaded):
    assert (loaded.backend, loaded.precision) == ("litert", "int8"), "see docs/training.md#int8"


@pytest.mark.parametrize("level", [0, 0.5, 1])
def test_a_photo_and_the_chart_are_near_to_float32(loaded, level):
    for tile, least_db in (SAMPLE[:120, :130], 44), (chart_for(loaded.spec), 38):
        result, expected = loaded.run(tile, level, "deconv"), in_float32(loaded, tile, level)
        assert agreement_db(result, expected) > least_db
        assert np.abs(np.mean(result - expected.clip(0, 1) * 255, axis=(0, 1))).max() < 0.3


def test_flat_colour_is_exact_at_every_level(loaded):
    side = 2 * loaded.spec.reach + 1
    for level in *np.linspace(0, 1, 21), 0.0123, 0.777:
        for colour in (0, 0, 0), (255, 255, 255), (255, 0, 1), (127, 128, 203):
            tile = np.full((side, side, 3), colour, np.uint8)
            assert (loaded.run(tile, level, "deconv") == colour).all(), (level, colour)


@pytest.mark.parametrize("slope", [1 / 8, 1 / 3, 1, 2])
@pytest.mark.parametrize("level", [0, 0.5, 1])
def test_a_gradient_gets_no_bands(loaded, level, slope):
    """A pixel may be off by a level or two, but no patch by a whole one more than the next."""
    y, x = np.mgrid[: 32 + 2 * loaded.spec.reach, : 32 + 2 * loaded.spec.reach] * slope
    for tile in np.dstack([100 + x] * 3), np.dstack([100 + x, 200 - y, 50 + (x + y) / 2]):
        tile = tile.astype(np.uint8)
        error = loaded.run(tile, level, "deconv") - in_float32(loaded, tile, level) * 255
        side = 4 * loaded.spec.scale
        assert np.abs(error).max() < 3
        patches = error.reshape(8, side, 8, side, 3).mean(axis=(1, 3))
        assert max(np.abs(np.diff(patches, axis=axis)).max() for axis in (0, 1)) < 1


def test_black_and_white_are_reached_from_each_other(loaded):
    """What is added to the input there does not fit in int8."""
    side = 2 * loaded.spec.reach + 24
    y, x = np.mgrid[:side, :side]
    tile = np.dstack([(np.hypot(x - side / 2, y - side / 2) < 9) * np.uint8(255)] * 3)
    error = loaded.run(tile, 0, "deconv") - in_float32(loaded, tile, 0).clip(0, 1) * 255
    assert np.abs(error).max() < 90  # clipped to int8, it would be 128


def test_both_shuffles_give_identical_pixels(loaded):
    border = 2 * loaded.spec.reach
    for height, width in (1, 1), (2, 3), (13, 22):
        tile = chart(64)[: height + border, : width + border]
        deconv, shifted = (loaded.run(tile, 0.3, way) for way in ("deconv", "phase-shift"))
        assert deconv.shape == (height * loaded.spec.scale, width * loaded.spec.scale, 3)
        np.testing.assert_array_equal(deconv, shifted)


def test_a_pixel_is_the_same_in_any_tile(loaded):
    whole, scale = loaded.run(SAMPLE[:135, :150], 0.3, "deconv"), loaded.spec.scale
    part = loaded.run(SAMPLE[7:135, 11:150], 0.3, "deconv")
    np.testing.assert_array_equal(part, whole[7 * scale :, 11 * scale :])


def test_sixteen_bits_and_those_who_ask_get_float32(monkeypatch, fast):
    tile = in_floats(chart(40))
    np.testing.assert_array_equal(fast.run(tile, 0.3, "deconv"), in_float32(fast, tile, 0.3))
    monkeypatch.setenv("NEURAL_ENLARGE_PRECISION", "float32")
    assert load(fast.spec, "cpu").precision == "float32"


def test_threads_do_not_get_each_others_pixels(fast):
    tiles = [SAMPLE[top : top + 40, :40] for top in range(100)]
    expected = [fast.run(tile, 0, "deconv") for tile in tiles]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda tile: fast.run(tile, 0, "deconv"), tiles))
    np.testing.assert_array_equal(results, expected)


def test_memory_does_not_grow_with_the_levels_seen(monkeypatch, fast):
    monkeypatch.setattr("neural_enlarge.engines.litert.interpreters.usable_cores", lambda: 1)
    before = psutil.Process().memory_info().rss
    for level in np.linspace(0, 1, 60):  # 9 MB each
        fast.run(SAMPLE[:144, :144], level, "deconv")
    assert psutil.Process().memory_info().rss - before < 300 * 2**20


def test_it_starts_quietly_and_with_no_other_engine(tmp_path, monkeypatch):
    for name in "openvino", "ai_edge_litert_sdk_intel":
        (tmp_path / f"{name}.py").write_text("print('telemetry')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert printed(ALONE) == "['ai_edge_litert']\n"


@pytest.mark.parametrize("first, second", [("litert", "tensorflow"), ("tensorflow", "litert")])
def test_it_shares_a_process_with_tensorflow(first, second):
    assert printed(BESIDE_TENSORFLOW, first, second, first) == "77.0\n" * 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_it_works_after_a_fork():
    assert printed(FORK).count("(18, 18)") == 2


@pytest.mark.skipif(sys.platform != "linux", reason="limits a process's memory")
def test_it_runs_out_of_memory_and_goes_on():
    assert printed(NO_MEMORY).endswith("then 0\n")


@pytest.mark.parametrize("folder", ["Set5", "Set14"])
@pytest.mark.parametrize("name", NAMES)
def test_it_costs_at_most_a_twentieth_of_a_decibel(monkeypatch, reference_data, name, folder):
    model, scale, losses = name.partition("-")[0], int(name[-2]), []
    for path in (reference_data / "evaluation" / folder).iterdir():
        sharp = Image.open(path).convert("RGB")
        sharp = sharp.crop((0, 0, *(side - side % scale for side in sharp.size)))
        scores = []
        for engine in "ncnn", "litert":
            monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", engine)
            result = enlarge(reduce(sharp, scale), scale, model=model, denoise=0, device="cpu")
            scores.append(quality(np.asarray(sharp), np.asarray(result), scale).psnr)
        losses.append(scores[0] - scores[1])
    assert np.mean(losses) <= 0.05
