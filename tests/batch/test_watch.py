import shutil
import threading
from pathlib import Path

import pytest

from neural_enlarge.batch import watch
from neural_enlarge.batch.events import Added, Progress
from tests.batch.helpers import batch, files, picture, size_of


@pytest.fixture
def watching(monkeypatch):
    """Starts watching the folder `in`, and gives the batch's results one by one."""
    monkeypatch.setattr(watch, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(watch, "LOOK_SECONDS", 0.02)
    monkeypatch.setattr(watch, "REST_PER_SCAN", 2)
    Path("in").mkdir()
    cleanups = []

    def start(on_event=lambda event: None, **settings):
        job = batch("in", settings=settings, watch=[Path("in")], on_event=on_event)
        results, limit = iter(job), threading.Timer(60, job.stop)
        limit.start()
        cleanups.extend([limit.cancel, results.close])
        return results

    yield start
    for cleanup in cleanups:
        cleanup()


def test_present_new_and_changed_pictures_are_enlarged_and_results_are_not(watching):
    picture("in/old.png")
    events = []
    results = watching(events.append, output="in")
    assert next(results).output == Path("in/old_2x.png")
    assert events[0].state == "working"
    picture("in/sub/new.png")
    assert next(results).output == Path("in/sub/new_2x.png")
    picture("in/old.png", (18, 12))
    assert size_of(next(results).output) == (36, 24)
    added = [source for event in events if isinstance(event, Added) for source in event.sources]
    assert [source.path.name for source in added] == ["new.png", "old.png"]
    assert files("in") == ["old.png", "old_2x.png", "sub/new.png", "sub/new_2x.png"]


@pytest.mark.parametrize("share_written", [0, 0.5])
def test_a_stalled_copy_is_waited_for(watching, share_written):
    whole = picture("whole.png", (200, 200)).read_bytes()
    Path("in/a.png").write_bytes(whole[: int(len(whole) * share_written)])

    def finish_once_given_up(event):
        is_idle = isinstance(event, Progress) and event.state == "watching"
        if is_idle and Path("in/a.png").stat().st_size < len(whole):
            Path("in/a.png").write_bytes(whole)

    result = next(watching(finish_once_given_up))
    assert result.status == "done"
    assert size_of(result.output) == (400, 400)


def test_a_file_that_stays_broken_fails_in_the_end(watching, monkeypatch):
    monkeypatch.setattr(watch, "PATIENCE_SECONDS", 0.5)
    Path("in/a.png").touch()
    assert next(watching()).status == "failed"


def test_a_folder_that_is_replaced_is_still_watched(watching):
    picture("in/a.png")
    results = watching()
    next(results)
    shutil.rmtree("in")
    picture("in/b.png")
    assert next(results).output == Path("in_2x/b.png")
    Path("in").rename("old")
    picture("new/c.png").parent.rename("in")
    assert next(results).output == Path("in_2x/c.png")


@pytest.mark.usefixtures("watching")
def test_a_running_batch_can_begin_to_watch():
    job = batch(picture("in/a.png").parent)
    names = []
    for result in job:
        names.append(result.source.name)
        if len(names) == 1:
            assert job.watch(picture("in/b.png").parent)
        else:
            job.stop()
    assert names == ["a.png", "b.png"]
