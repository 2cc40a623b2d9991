import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from neural_enlarge.batch import job
from neural_enlarge.batch.events import Started
from neural_enlarge.batch.ledger.ledger import Ledger
from neural_enlarge.batch.saving.publisher import Publisher
from neural_enlarge.cancellation import CancelToken
from neural_enlarge.errors import BatchError
from tests.batch.helpers import batch, files, picture, run, statuses

# A picture that meets its goal is copied, which takes the same way to the disk without the engine.
COPYING = {"output": "out", "width": 10, "model": "fast"}
BATCH = f"""
from neural_enlarge import enlarge_files
print(*(result.status for result in enlarge_files("in", **{COPYING})))
"""
DYING = """
import os, sys
name, moment = sys.argv[1:]
real = getattr(os, name)
def die(path, *others, **options):
    if not str(path).endswith(".tmp"):
        return real(path, *others, **options)
    if moment == "after":
        real(path, *others, **options)
    os._exit(9)
setattr(os, name, die)
"""
FIRST_RENAME = "rename" if os.name == "nt" else "link"


def python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("step", "moment", "afterwards"),
    [
        ("utime", "before", "done"),
        (FIRST_RENAME, "before", "done"),
        (FIRST_RENAME, "after", "skipped"),
        ("unlink", "after" if os.name != "nt" else "before", "skipped"),
        ("replace", "before", "done"),
        ("replace", "after", "skipped"),
    ],
)
def test_a_kill_at_any_step_loses_and_leaves_nothing(step, moment, afterwards, private_data_folder):
    source = picture("in/a.png")
    if step == "replace":
        run("in", **COPYING)
        os.utime(source, (1e9, 1e9))
    assert python(DYING + BATCH, step, moment).returncode == 9
    assert statuses(run("in", **COPYING)) == [afterwards]
    assert files("out") == ["a.png"]
    assert Path("out/a.png").read_bytes() == source.read_bytes()
    assert not files(private_data_folder / "runs")


def test_a_kill_before_replacing_a_file_of_the_same_size_and_time_is_noticed():
    picture("in/a.png")
    run("in", **COPYING)
    other = BATCH.replace("'width': 10", "'width': 11, 'overwrite': True")
    assert python(DYING + other, "replace", "before").returncode == 9
    assert statuses(run("in", **COPYING)) == ["skipped"]


def test_an_interrupt_just_before_replacing_keeps_the_old_result_ours(monkeypatch):
    def interrupt(*paths):
        raise KeyboardInterrupt

    run(picture("a.png"))
    os.utime("a.png", (1e9, 1e9))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", interrupt)
        run("a.png")
    assert statuses(run("a.png")) == ["done"]
    assert files() == ["a.png", "a_2x.png"]


def test_runs_at_once_share_the_work():
    expected = sorted(picture(f"in/{number}.png").name for number in range(100))
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(python, [BATCH] * 3))
    assert [process.stderr for process in runs] == [""] * 3
    reported = [status for process in runs for status in process.stdout.split()]
    assert (reported.count("done"), reported.count("skipped")) == (100, 200)
    assert files("out") == expected


@pytest.mark.parametrize("again", [False, True])
def test_a_run_that_is_overtaken_keeps_the_other_result(again):
    def overtake(event):
        if isinstance(event, Started):
            assert statuses(run("a.png")) == ["done"]

    assert statuses(batch(picture("a.png"), on_event=overtake, again=again)) == ["skipped"]
    assert files() == ["a.png", "a_2x.png"]


def test_the_temporary_file_of_a_live_run_is_left_alone(tmp_path):
    with (
        closing(Ledger()) as ledger,
        closing(Publisher(ledger, CancelToken())) as live,
        live.temporary_path(str(tmp_path)) as temporary,
    ):
        Path(temporary).write_text("half")
        run(picture("a.png"))
        assert Path(temporary).exists()


def test_a_result_has_its_sources_time_and_ordinary_permissions():
    source = picture("a.png")
    os.utime(source, (1e9, 1e9))
    status = run(source)[0].output.stat()
    assert (status.st_mtime, status.st_mode, status.st_nlink) == (1e9, source.stat().st_mode, 1)


@pytest.mark.parametrize(("code", "cause"), [(errno.ENOSPC, "full"), (errno.EROFS, "read-only")])
def test_a_full_or_read_only_disk_stops_the_batch_with_one_message(monkeypatch, code, cause):
    def write_half(picture, path, *others):
        path.write_bytes(b"half")
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(job, "write_picture", write_half)
    for number in range(5):
        picture(f"in/{number}.png")
    stopped = batch("in")
    with pytest.raises(BatchError, match=f"in_2x: the disk is {cause}"):
        list(stopped)
    assert stopped.summary.failed == 0
    assert files("in_2x") == []


def test_a_subfolder_that_cannot_be_made_fails_alone():
    picture("in/sub/a.png")
    picture("in/z.png")
    Path("out").mkdir()
    Path("out/sub").write_text("mine")
    results = run("in", output="out")
    assert statuses(results) == ["failed", "done"]
    assert results[0].reason.startswith("cannot write out")


def test_an_output_that_is_a_file_is_refused_at_once():
    Path("out").write_text("mine")
    with pytest.raises(BatchError, match="cannot write in out"):
        run(picture("a.png"), output="out")


@pytest.mark.parametrize("again", [False, True])
def test_a_file_that_a_virus_scanner_holds_is_renamed_once_it_lets_go(monkeypatch, again):
    refusals = 6

    def held(rename):
        def try_it(*paths):
            nonlocal refusals
            if (refusals := refusals - 1) >= 0:
                raise PermissionError(errno.EACCES, "being used by another process")
            rename(*paths)

        return try_it

    picture("a.png")
    if again:
        run("a.png")
    for name in ("link", "rename", "replace"):
        monkeypatch.setattr(os, name, held(getattr(os, name)))
    assert statuses(batch("a.png", again=again)) == ["done"]
    assert files() == ["a.png", "a_2x.png"]
    assert refusals < 0
