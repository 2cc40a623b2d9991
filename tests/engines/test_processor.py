"""Which engine the processor gets."""

import os
import subprocess
import sys

import pytest
from PIL import Image

from neural_enlarge.cli.main import main
from neural_enlarge.engines import processor
from neural_enlarge.engines.backends import backend_for
from neural_enlarge.engines.devices import device
from neural_enlarge.engines.loading import everyday_spec, load
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.library.library import load_model
from neural_enlarge.models.spec import ModelSpec
from tests.models import pth_files, random_weights

ALONE = """
import pathlib, sys, numpy, neural_enlarge
print(neural_enlarge.enlarge(numpy.zeros((9, 9), "uint8"), model=sys.argv[1], device="cpu").shape)
print("tensorflow" in sys.modules, "libvulkan" in pathlib.Path("/proc/self/maps").read_text())
"""
FORK = """
import os, signal, numpy, neural_enlarge

def run():
    neural_enlarge.enlarge(numpy.eye(9, dtype="uint8"), model="fast", device="cpu")

run()
if os.fork() == 0:
    signal.alarm(60)
    try:
        run()
    except neural_enlarge.EnlargeError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
run()
"""
NO_MEMORY = """
import resource, numpy, psutil
from neural_enlarge.engines.errors import OutOfMemory
from neural_enlarge.engines.loading import everyday_spec, load

loaded = load(everyday_spec(), "cpu")
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**28, -1))
try:
    loaded.run(numpy.zeros((1500, 1500, 3), "uint8"), 0, "deconv")
except OutOfMemory:
    print(loaded.run(numpy.zeros((99, 99, 3), "uint8"), 0, "deconv").max())
"""
DAEMON = """
import atexit, threading, numpy, neural_enlarge

def enlarge_forever():
    while True:
        neural_enlarge.enlarge(numpy.zeros((60, 60), "uint8"), device="cpu")
        has_begun.set()

has_begun, thread = threading.Event(), threading.Thread(target=enlarge_forever, daemon=True)
thread.start()
has_begun.wait()
atexit.register(lambda: thread.join(10) or print(thread.is_alive()))
"""


def printed_on_ncnn(program, *arguments):
    environment = os.environ | {"NEURAL_ENLARGE_CPU_ENGINE": "ncnn"}
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.check_output(command, env=environment, text=True, stderr=subprocess.STDOUT)


@pytest.mark.parametrize(
    "features, expected",
    [
        ({"AVX2"}, "ncnn"),
        ({"AVX2", "AVX512F"}, "tensorflow"),
        ({"AVX2", "AVX512F", "AVX512BF16"}, "tensorflow"),
        ({"AVX2", "AVX512F", "AVX512VNNI", "AVX512BF16"}, "litert"),
        ({"AVX2", "GFNI"}, "litert"),
        ({"GFNI"}, "tensorflow"),
        ({"NEON"}, "tensorflow"),
    ],
)
def test_the_widest_vectors_decide(monkeypatch, features, expected):
    spec = load_model("fast").specs[2]
    monkeypatch.delenv("NEURAL_ENLARGE_CPU_ENGINE", raising=False)
    monkeypatch.setattr(processor, "_has", features.__contains__)
    assert backend_for(spec, device.processor()).name == expected


@pytest.mark.parametrize("more, expected", [("GFNI", "ncnn"), ("AVX512F", "tensorflow")])
def test_with_vnni_other_models_stay_in_floats(monkeypatch, more, expected):
    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", "litert")
    monkeypatch.setattr(processor, "_has", {"AVX2", more}.__contains__)
    assert backend_for(ModelSpec(everyday_spec().network), device.processor()).name == expected


def test_an_unknown_engine_is_an_error(monkeypatch):
    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", "torch")
    with pytest.raises(DeviceError, match="must be tensorflow, ncnn or litert, not 'torch'"):
        load(everyday_spec(), "cpu")
    assert main(["devices"]) == 1


@pytest.mark.parametrize(
    "engine, words",
    [
        ("ncnn", "DLL load failed while importing ncnn: The specified module could not be found."),
        ("tensorflow", "Could not find the DLL(s) 'msvcp140_1.dll'."),
    ],
)
def test_a_missing_visual_cpp_runtime_is_named(tmp_path, engine, words):
    (tmp_path / f"{engine}.py").write_text(f"raise ImportError({words!r})")
    Image.new("RGB", (8, 8), "red").save(tmp_path / "in.png")
    options = ["-m", "fast", "--device", "cpu"]
    done = subprocess.run(
        [sys.executable, "-m", "neural_enlarge", "run", tmp_path / "in.png", *options],
        env=os.environ | {"NEURAL_ENLARGE_CPU_ENGINE": engine, "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode and "Visual C++ runtime is missing" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_tensorflow_refuses_to_run_after_a_fork():
    environment = os.environ | {"NEURAL_ENLARGE_CPU_ENGINE": "tensorflow"}
    printed = subprocess.check_output([sys.executable, "-c", FORK], env=environment, text=True)
    assert 'get_context("spawn")' in printed


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("model", ["standard", "compact", "span", "esrgan"])
def test_ncnn_loads_neither_a_driver_nor_tensorflow(tmp_path, model):
    if model != "standard":
        state, model = getattr(random_weights, model)(), tmp_path / "model.pth"
        pth_files.save(model, state)
    assert printed_on_ncnn(ALONE, model).splitlines() == ["(18, 18)", "False False"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits a process's memory")
def test_ncnn_runs_out_of_memory_quietly_and_goes_on():
    assert printed_on_ncnn(NO_MEMORY) == "0\n"


def test_a_daemon_thread_ends_quietly_with_its_program():
    assert printed_on_ncnn(DAEMON) == "False\n"
