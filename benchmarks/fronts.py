"""The same folder at 2x through each front, and from a cold start."""

import contextlib
import io
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import contenders


def python(source: Path, output: Path, model: str) -> None:
    contenders.ours(source, output, model, 2)


def command(source: Path, output: Path, model: str) -> None:
    from neural_enlarge.cli.main import main

    with contextlib.redirect_stderr(io.StringIO()):
        assert main(_arguments(source, output, model)) == 0


def window(source: Path, output: Path, model: str) -> float:
    """From Start to the end of the batch, with the first picture's preview showing."""
    from window import drop, run_batch, until_previewed

    from neural_enlarge.gui.app import open_window
    from neural_enlarge.settings import Settings

    opened = open_window(_application(), [])
    try:
        until_previewed(opened, drop(opened, [source]))
        opened.panel.load(Settings(model=model, output=output, device="cpu"))
        began = time.perf_counter()
        run_batch(opened, beat_ms=50)
        return time.perf_counter() - began
    finally:
        opened.close_without_asking()
        opened.wait_for_threads()


def new_process(source: Path, output: Path, model: str) -> None:
    _run_python("-m", "neural_enlarge", *_arguments(source, output, model))


def bare_import(source: Path, output: Path) -> None:
    _run_python("-c", "import tensorflow")


def espcn_process(source: Path, output: Path, models: Path) -> None:
    code = "import sys, contenders as c; c.espcn(*map(c.Path, sys.argv[1:]), 2)"
    _run_python("-c", code, source, output, models.absolute())


def _arguments(source: Path, output: Path, model: str) -> list[str]:
    return ["run", str(source), "-o", str(output), "-m", model, "--device", "cpu"]


def _run_python(*arguments: str | Path) -> None:
    command = [sys.executable, *arguments]
    subprocess.run(command, check=True, capture_output=True, cwd=Path(__file__).parent)


@cache
def _application():
    from neural_enlarge.gui.app import Application

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    return Application()
