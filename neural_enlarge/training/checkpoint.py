"""The state of a training run, kept on disk so that it resumes after a kill."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from neural_enlarge.errors import ModelError
from neural_enlarge.locations import write_whole

FORMAT_VERSION = 1


@dataclass
class TrainingState:
    steps: int = 0
    seconds: float = 0.0
    fraction: float = 0.0
    best_psnr: float = 0.0  # the held-out score; for a restoring model, its loss in dB


def checkpoint_path(model: Path) -> Path:
    return model.with_name(model.name + ".checkpoint")


def save_checkpoint(
    path: Path, run: str, progress: TrainingState, variables: Sequence[Any]
) -> None:
    arrays = {str(index): np.array(value.numpy()) for index, value in enumerate(variables)}
    state = {"version": FORMAT_VERSION, "run": run, "progress": asdict(progress)}
    write_whole(path, save(arrays, {"state": json.dumps(state)}))


def load_checkpoint(path: Path, run: str, variables: Sequence[Any]) -> TrainingState:
    """Fill the variables. `run` names the pictures and options, which must not have changed."""
    try:
        with safe_open(path, "numpy") as file:
            state = json.loads(file.metadata()["state"])
            if (state["version"], state["run"]) != (FORMAT_VERSION, run):
                raise ValueError("it comes from other pictures or options")
            for index, variable in enumerate(variables):
                variable.assign(file.get_tensor(str(index)))
            return TrainingState(**state["progress"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"cannot resume from {path}: {error}. Delete it to start anew") from error
