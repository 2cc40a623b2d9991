"""Which engine the processor gets."""

import os
import subprocess
import sys

import pytest

from neural_enlarge.engines import processor
from neural_enlarge.engines.devices.discovery import open_engine
from neural_enlarge.errors import DeviceError
from tests.models import pth_files, random_weights

ALONE = """
import pathlib, sys, numpy, neural_enlarge
print(neural_enlarge.enlarge(numpy.zeros((9, 9), "uint8"), model=sys.argv[1], device="cpu").shape)
print("tensorflow" in sys.modules, "libvulkan" in pathlib.Path("/proc/self/maps").read_text())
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
        ({"AVX2"}, "NcnnEngine"),
        ({"AVX2", "AVX512F"}, "TensorFlowEngine"),
        ({"AVX2", "AVX512F", "AVX512BF16"}, "TensorFlowEngine"),
        ({"NEON"}, "TensorFlowEngine"),
    ],
)
def test_the_widest_vectors_decide(monkeypatch, features, expected):
    monkeypatch.delenv("NEURAL_ENLARGE_CPU_ENGINE", raising=False)
    monkeypatch.setattr(processor, "_has", features.__contains__)
    assert type(open_engine("cpu")).__name__ == expected


def test_an_unknown_engine_is_an_error(monkeypatch):
    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", "torch")
    with pytest.raises(DeviceError, match="must be tensorflow or ncnn, not 'torch'"):
        open_engine("cpu")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    "model, needs_tensorflow",
    [("standard", False), ("compact", False), ("span", True), ("esrgan", True)],
)
def test_ncnn_loads_no_driver_and_leaves_branching_models_to_tensorflow(
    tmp_path, model, needs_tensorflow
):
    if model != "standard":
        state, model = getattr(random_weights, model)(), tmp_path / "model.pth"
        pth_files.save(model, state)
    assert printed_on_ncnn(ALONE, model).splitlines() == ["(18, 18)", f"{needs_tensorflow} False"]


def test_a_daemon_thread_ends_quietly_with_its_program():
    assert printed_on_ncnn(DAEMON) == "False\n"
