import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from neural_enlarge.batch import job, pipeline
from neural_enlarge.batch.processes import ProcessPool
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.settings import Settings
from tests.batch.helpers import batch, files, picture, run, statuses

SCRIPT = """
from neural_enlarge import enlarge_files
from neural_enlarge.batch import pipeline
pipeline.FEWEST_FOR_PROCESSES, pipeline.usable_cores = 1, lambda: 2
print("began")
print(*{result.status for result in enlarge_files("in", model="pixels")})
"""


@pytest.fixture
def icons():
    kinds = ["png", "jpg", "webp", "gif"]
    return [picture(f"in/{number:02}.{kinds[number % 4]}", (9, 8)) for number in range(52)]


@pytest.fixture
def children(monkeypatch):
    """Gives the batch two children, of which one is ready before the first picture."""
    start, started = ProcessPool.start, []

    def start_and_wait(pool):
        before = set(psutil.Process().children())
        start(pool)
        started.extend(set(psutil.Process().children()) - before)
        while not pool.is_ready:
            assert not pool._closed.cancelled
            time.sleep(0.02)

    monkeypatch.setattr(ProcessPool, "start", start_and_wait)
    monkeypatch.setattr(pipeline, "FEWEST_FOR_PROCESSES", 40)
    monkeypatch.setattr(pipeline, "usable_cores", lambda: 2)
    return started


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in files(folder)}


@pytest.fixture(params=["whole jobs", "codecs alone"])
def whole_jobs(request, monkeypatch):
    is_whole = request.param == "whole jobs"
    monkeypatch.setattr(Enlarger, "is_cheap_to_copy", lambda *_: is_whole)
    return is_whole


def test_children_give_the_same_files_and_failures_and_then_end(
    icons, children, whole_jobs, monkeypatch
):
    icons[4].write_bytes(icons[4].read_bytes()[:-30])
    with monkeypatch.context() as patch:
        patch.setattr(job, "read_picture", None)  # so the parent cannot have done it
        patch.setattr(job, "write_picture", None)
        if whole_jobs:
            patch.setattr(job, "enlarge_pages", None)
        pooled = run("in", output="pooled")
    assert [child.is_running() for child in children] == [False, False]
    monkeypatch.setattr(pipeline, "usable_cores", lambda: 1)
    monkeypatch.setattr(ProcessPool, "start", lambda pool: None)
    alone = run("in", output="alone")
    assert {r.source: (r.status, r.reason, r.notes, r.model) for r in pooled} == {
        r.source: (r.status, r.reason, r.notes, r.model) for r in alone
    }
    assert statuses(pooled).count("failed") == 1
    assert contents("pooled") == contents("alone")


def test_the_batch_goes_on_when_a_child_dies(icons, children, whole_jobs):
    def kill(event):
        while children:
            children.pop().kill()

    assert statuses(batch("in", on_event=kill)) == ["done"] * len(icons)
    assert files("in_2x") == files("in")


@pytest.mark.parametrize("engine, expected", [("ncnn", True), ("tensorflow", False)])
def test_tensorflow_is_never_started_in_the_children(monkeypatch, engine, expected):
    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", engine)
    assert Enlarger().is_cheap_to_copy(Settings(model="fast", device="cpu")) == expected


def test_a_script_without_a_main_guard_runs_once(icons):
    Path("script.py").write_text(SCRIPT)
    assert subprocess.check_output([sys.executable, "script.py"]).split() == [b"began", b"done"]
