"""Making a model's int8 weights."""

import shutil
import subprocess
import sys
from dataclasses import replace

from neural_enlarge.engines.backends import reference_model
from neural_enlarge.engines.checks import agreement_db
from neural_enlarge.engines.loading import load
from neural_enlarge.locations import resource
from neural_enlarge.models.int8 import read_int8
from neural_enlarge.models.library.library import load_model
from tests.enlarging.frames import SAMPLE


def test_the_command_makes_weights_that_hold_for_that_very_file(tmp_path, monkeypatch):
    (tmp_path / "sharp").mkdir()
    for name in "a.jpg", "b.jpg":
        shutil.copy(resource("sample.jpg"), tmp_path / "sharp" / name)
    model = tmp_path / "mine.safetensors"
    shutil.copy(resource("models/fast-2x.safetensors"), model)
    assert not read_int8(model)
    command = "-m", "neural_enlarge.training.int8", tmp_path / "sharp", model, "--examples", "24"
    subprocess.run([sys.executable, *command], check=True)

    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", "litert")
    spec = replace(load_model(model).specs[2], int8=read_int8(model), trusted_precisions=("int8",))
    loaded, tile = load(spec, "cpu"), SAMPLE[:99, :99]
    assert loaded.precision == "int8"
    assert agreement_db(*(x.run(tile, 0, "deconv") for x in (loaded, reference_model(spec)))) > 48

    shutil.copy(resource("models/fast-3x.safetensors"), model)
    assert not read_int8(model)
