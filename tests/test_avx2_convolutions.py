"""On AVX2, oneDNN has only its reference code for a variable kernel and a batch of one."""

import os
import platform
import subprocess
import sys

import pytest

PROGRAM = """
import numpy as np
from neural_enlarge import Subpixel
from neural_enlarge.comparison.layer_table import time_layer
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.tensorflow.quiet_import import tf
from neural_enlarge.training import convnet, lesson, objectives, recipe, selection

x = tf.ones((1, 16, 16, 64))
for method in "deconv", "phase-shift":
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = Subpixel(4, method, trainable=True)(x)
    tape.gradient(y, x)
time_layer(Device("cpu", "a processor"), (1, 4, 4, 64), 4)
matrices = convnet.new_matrices(recipe.Shape(16, 1), 4, np.random.default_rng(0))
model = lesson.Lesson(convnet.ConvNet(matrices, None, "float32"), objectives.Fidelity(4))
selection.held_out_score(model, [np.zeros((288, 288, 3), np.uint8)], recipe.Recipe(4))()
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="AVX2 is x86's")
def test_the_layer_its_timing_and_training_stay_off_that_code():
    limited = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ONEDNN_VERBOSE": "1", "CUDA_VISIBLE_DEVICES": "-1"}
    command = [sys.executable, "-c", PROGRAM]
    printed = subprocess.check_output(command, env=os.environ | limited, text=True)
    convolutions = [line for line in printed.splitlines() if ",exec,cpu,convolution," in line]
    assert convolutions
    assert [line for line in convolutions if ",ref:" in line] == []
