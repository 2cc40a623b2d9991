"""Timings and failures of devices, kept between runs until a driver or a library changes."""

import hashlib
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neural_enlarge.engines.devices import drivers
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.locations import data_folder, write_whole

if TYPE_CHECKING:
    from neural_enlarge.models.spec import ModelSpec

HOW_TO_RETRY = "in an earlier try; `neural-enlarge devices --benchmark` tries again"


def key_for(device: Device, spec: ModelSpec) -> str:
    """A GPU that cannot bear a heavy model may still be right for a light one."""
    return f"{device.id} {device.name} / {spec.cost_class}"


def problem_of(key: str) -> str | None:
    """`key` is "cuda" or "vulkan" for a whole driver, or comes from `key_for`."""
    problem = _entries().get(key)
    return problem if isinstance(problem, str) else None


def seconds_of(key: str) -> float | None:
    """The time of one multiply-add."""
    seconds = _entries().get(key)
    return seconds if isinstance(seconds, float) else None


def cuda_has_failed() -> bool:
    return any(problem_of(key) for key in list(_entries()) if key.startswith("cuda"))


def set_problem(key: str, problem: str | None) -> None:
    if problem != problem_of(key):
        _entries()[key] = problem
        _save()


def set_seconds(key: str, seconds: float) -> None:
    _entries()[key] = seconds
    _save()


def forget() -> None:
    _entries().clear()
    _save()


def _entries() -> dict[str, Any]:
    return _read(_path())


def _path() -> Path:
    return data_folder() / "devices.json"


@cache
def _read(path: Path) -> dict[str, Any]:
    """All of it can be measured again, so a file that cannot be used counts as empty."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(path.read_bytes())
        if stored["installed"] == _installed():
            return dict(stored["devices"])
    return {}


def _save() -> None:
    stored = {"installed": _installed(), "devices": dict(_entries())}
    with suppress(OSError):
        write_whole(_path(), json.dumps(stored, indent=2).encode())


def _installed() -> str:
    return hashlib.sha256(repr(drivers.versions()).encode()).hexdigest()
