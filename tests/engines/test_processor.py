"""Which engine the processor gets."""

import os
import subprocess
import sys

import pytest

from neural_enlarge.engines import processor
from neural_enlarge.engines.devices import open_engine
from neural_enlarge.errors import DeviceError

ALONE = """
import pathlib, sys, numpy, neural_enlarge
print(neural_enlarge.enlarge(numpy.zeros((9, 9), "uint8"), device="cpu").shape)
print("tensorflow" in sys.modules, "libvulkan" in pathlib.Path("/proc/self/maps").read_text())
"""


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
def test_ncnn_loads_neither_tensorflow_nor_a_graphics_driver():
    environment = os.environ | {"NEURAL_ENLARGE_CPU_ENGINE": "ncnn"}
    printed = subprocess.check_output([sys.executable, "-c", ALONE], env=environment, text=True)
    assert printed.splitlines() == ["(18, 18)", "False False"]
