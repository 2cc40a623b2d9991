"""The same folder through each front, and from a cold start."""

import contextlib
import io
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest.mock import patch

Options = tuple[tuple[str, object], ...]


def python(
    source: Path, output: Path, model: str, options: Options = (), status: str = "done"
) -> None:
    from neural_enlarge import enlarge_files

    for result in enlarge_files(source, output=output, model=model, device="cpu", **dict(options)):
        assert result.status == status, result


def without_processes(source: Path, output: Path, model: str) -> None:
    with patch("neural_enlarge.batch.processes.ProcessPool.start"):
        python(source, output, model)


def command(
    source: Path, output: Path, model: str, options: Options = (), status: str = "done"
) -> None:
    from neural_enlarge.cli.main import main
    from neural_enlarge.cli.setting_options import flag

    flags = [flag(name) if value is True else f"{flag(name)}={value}" for name, value in options]
    printed = io.StringIO()
    with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(printed):
        assert main([*_arguments(source, output, model), *flags, "--json"]) == 0
    *results, _summary = map(json.loads, printed.getvalue().splitlines())
    assert {result["status"] for result in results} == {status}


def window(
    source: Path, output: Path, model: str, options: Options = (), status: str = "done"
) -> float:
    """From Start to the end of the batch, with the first picture's preview showing."""
    from window import drop, run_batch, seconds_of, until_previewed

    with _opened_window(output, model, options) as opened:
        until_previewed(opened, drop(opened, [source]))
        return seconds_of(lambda: run_batch(opened, status, beat_ms=10))


def preview(source: Path, output: Path, model: str) -> float:
    """From a drop to the first picture's preview."""
    from window import drop, seconds_of, until_previewed

    with _opened_window(output, model, ()) as opened:
        return seconds_of(lambda: until_previewed(opened, drop(opened, [source])))


def rerun(source: Path, output: Path, front: str, model: str) -> float:
    from window import seconds_of

    python(source, output, model)
    if front == "window":
        return window(source, output, model, status="skipped")
    return seconds_of(lambda: FRONTS[front](source, output, model, status="skipped"))


FRONTS = {"command line": command, "Python": python, "window": window}


@contextlib.contextmanager
def _opened_window(output: Path, model: str, options: Options):
    from window import longest_wait

    from neural_enlarge.gui.app import open_window
    from neural_enlarge.settings import Settings

    opened, devices = open_window(_application(), []), []
    opened.engine.device_opened.connect(devices.append)
    try:
        longest_wait(lambda: None, lambda: devices)  # by then the saved settings are restored
        opened.panel.load(Settings(model=model, output=output, device="cpu", **dict(options)))
        yield opened
    finally:
        opened.close_without_asking()
        opened.wait_for_threads()


def new_process(source: Path, output: Path, model: str) -> None:
    _run_python("-m", "neural_enlarge", *_arguments(source, output, model))


def bare_import(source: Path, output: Path) -> None:
    _run_python("-c", "import tensorflow")


def _arguments(source: Path, output: Path, model: str) -> list[str]:
    return ["run", str(source), "-o", str(output), "-m", model, "--device", "cpu"]


def _run_python(*arguments: str | Path) -> None:
    command = [sys.executable, *arguments]
    subprocess.run(command, check=True, capture_output=True, cwd=Path(__file__).parent)


@cache
def _application():
    from neural_enlarge.gui.app import Application

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")
    return Application()
