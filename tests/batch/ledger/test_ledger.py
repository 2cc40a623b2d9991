import errno
import os
import shutil
import sqlite3
import sys
import tarfile
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from neural_enlarge.batch.ledger.database import FORMAT_VERSION
from neural_enlarge.batch.ledger.ledger import clear_history
from neural_enlarge.batch.ledger.settings_hash import SettingsHash
from neural_enlarge.errors import BatchError
from neural_enlarge.locations import resource
from neural_enlarge.settings import Settings
from tests.batch.helpers import batch, files, picture, run, statuses


def hash_of(settings):
    return SettingsHash.of(settings).current


def swap(first, second, by_renaming=True):
    first, second = Path(first), Path(second)
    if by_renaming:
        spare = first.rename("spare")
        second.rename(first)
        spare.rename(second)
        return
    for path, contents in (first, second.read_bytes()), (second, first.read_bytes()):
        stamp = path.stat().st_mtime_ns
        path.write_bytes(contents)
        os.utime(path, ns=(stamp, stamp))


def test_a_rerun_does_only_what_is_missing():
    for name in "abc":
        picture(f"in/{name}.png")
    run("in")
    Path("in_2x/b.png").unlink()
    picture("in/d.png")
    results = run(Path("in").absolute())
    assert statuses(results) == ["skipped", "done", "skipped", "done"]
    assert {(r.source_size, r.output_size) for r in results} == {((12, 8), (24, 16))}
    assert statuses(run("in", output="elsewhere")) == ["done"] * 4


def test_only_what_affects_the_picture_is_in_the_settings_hash():
    same = [{}, {"scale": 2}, {"subpixel": "phase-shift"}, {"device": "cpu"}, {"overwrite": True}]
    assert len({hash_of(Settings(**options)) for options in same}) == 1
    other = [{}, {"scale": 3}, {"denoise": 0}, {"strength": 0.5}, {"dpi": 72}]
    other += [{"width": 50}, {"height": 50}, {"metadata": "none"}, {"seamless": True}]
    assert len({hash_of(Settings(**options)) for options in other}) == len(other)


def test_a_model_is_known_by_its_contents():
    def model_hash(name, bundled):
        return hash_of(Settings(model=shutil.copy(resource(f"models/{bundled}"), name)))

    first = model_hash("a.safetensors", "fast-2x.safetensors")
    assert model_hash("b.safetensors", "fast-2x.safetensors") == first
    assert model_hash("a.safetensors", "fast-3x.safetensors") != first


def test_results_of_release_0_1_are_known_though_the_bundled_weights_have_changed():
    hashes = [hash_of(Settings(model=model, scale=4)) for model in ("standard", "fast")]
    assert hashes == ["53fe6a49c2b7c67eec67fbb6", "8cc5af33c141a54ae7a1ab49"]


def test_running_again_replaces_our_own_result():
    run(picture("a.png"))
    assert statuses(batch("a.png", again=True)) == ["done"]
    assert files() == ["a.png", "a_2x.png"]


@pytest.mark.parametrize("scale", [2, 3])
def test_overwriting_redoes_everything_but_resumes_when_interrupted(scale, trash):
    for number in range(60):
        picture(f"in/{number}.png", (200, 2))
    run("in", output="out")
    run(other := picture("b.png"), output="out", scale=scale)
    settings = {"output": "out", "scale": scale, "overwrite": True}
    interrupted = batch("in", settings=settings)
    for _ in interrupted:
        interrupted.stop()
    assert 0 < interrupted.summary.done < 60
    # Another batch with these settings has nothing to resume.
    assert statuses(run(other, **settings)) == ["done"]
    assert statuses(run("in", **settings)).count("skipped") == interrupted.summary.done
    assert statuses(run("in", **settings)) == ["done"] * 60
    assert trash() == []


def test_overwriting_that_is_left_at_its_last_result_has_nothing_to_resume():
    picture("a.png")
    for _ in range(2):
        with closing(iter(batch("a.png", settings={"overwrite": True}))) as results:
            assert next(results).status == "done"


def test_clearing_the_history_forgets_results_and_their_names(private_data_folder):
    run(picture("private-name.png"))
    clear_history()
    stored = b"".join(path.read_bytes() for path in private_data_folder.glob("ledger*"))
    assert b"private-name" not in stored
    [result] = run("private-name.png", strength=0)
    assert result.output == Path("private-name_2x (2).png")


@pytest.mark.parametrize("loss", ["history", "both folders", "sources", "dates"])
def test_results_that_the_ledger_has_lost_are_not_doubled(loss):
    picture("old/in/a.png")
    picture("old/in/a.jpg")
    folder, output = Path("old/in"), Path("old/out")
    run(folder, output=output, format="png")
    if loss == "history":
        clear_history()
    elif loss == "both folders":
        Path("old").rename("new")
        folder, output = Path("new/in"), Path("new/out")
    elif loss == "sources":
        folder = folder.rename("moved")
    else:
        for path in output.iterdir():
            os.utime(path, (1e9, 1e9))
    results = run(folder, output=output, format="png")
    assert statuses(results) == ["skipped"] * 2
    assert [result.output.name for result in results] == files(output) == ["a (2).png", "a.png"]
    os.utime(folder / "a.png", (2e9, 2e9))
    assert statuses(run(folder, output=output, format="png")) == ["skipped", "done"]
    assert files(output) == ["a (2).png", "a.png"]


def test_a_file_of_the_same_size_and_an_equal_sources_result_are_not_taken_over():
    run(picture("a.bmp"), output="out")
    shutil.copytree("out", "other")
    shutil.copy("a.bmp", picture("twin/a.bmp"))
    assert run("twin", output="out")[0].output == Path("out/a (2).bmp")
    assert run(picture("a.bmp", seed="new"), output="other")[0].output == Path("other/a (2).bmp")


def test_the_users_own_copy_of_a_source_is_neither_doubled_nor_ever_replaced():
    shutil.copytree(picture("in/a.png").parent, "out")
    before = Path("out/a.png").read_bytes()
    assert statuses(run("in", output="out", width=5)) == ["skipped"]
    assert files("out") == ["a.png"]
    picture("in/a.png", (9, 9))
    assert run("in", output="out", width=5)[0].output == Path("out/a (2).png")
    assert Path("out/a.png").read_bytes() == before


def test_a_result_made_anew_counts_as_a_changed_source_though_its_size_and_time_are_the_same():
    run(picture("a.bmp"))
    run("a_2x.bmp")
    run("a.bmp", strength=0, overwrite=True)
    assert statuses(run("a_2x.bmp")) == ["done"]
    assert statuses(run("a_2x.bmp")) == ["skipped"]
    assert files() == ["a.bmp", "a_2x.bmp", "a_2x_2x.bmp"]


def test_a_source_from_a_wrong_clock_is_done_and_remembered():
    os.utime(picture("a.png"), (13e9, 13e9))
    assert statuses(run("a.png") + run("a.png")) == ["done", "skipped"]


def test_a_disk_that_refuses_dates_still_gets_the_result(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(os, "utime", refuse)
    [result] = run(picture("a.png"))
    assert (result.status, len(result.notes)) == ("done", 1)


def test_a_ledger_from_a_later_release_is_left_alone(private_data_folder):
    run(picture("a.png"))
    with closing(sqlite3.connect(private_data_folder / "ledger.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(BatchError, match="newer version"):
        run("a.png")


def test_a_damaged_ledger_is_named(private_data_folder):
    (private_data_folder / "ledger.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(BatchError, match=r"ledger\.sqlite.*delete it"):
        run(picture("a.png"))


def test_a_result_says_how_it_was_made_also_when_it_is_skipped():
    for status in ("done", "skipped"):
        [result] = run("a.png" if status == "skipped" else picture("a.png"), denoise=0.5)
        assert (result.status, result.model, result.denoise) == (status, "fast", 0.5)
        assert result.bytes == result.output.stat().st_size
        assert result.settings.denoise == 0.5
    [kept] = run("a.png", width=5)
    assert (kept.model, kept.denoise) == (None, None)
    [reduced] = run("a.png", size="6x6")
    assert (reduced.model, reduced.denoise) == (None, None)


@pytest.mark.parametrize("by_renaming", [True, False])
@pytest.mark.parametrize("folder", ["in", "in_2x"])
def test_files_of_equal_length_and_time_that_swap_names_are_told_apart(folder, by_renaming):
    for name in "ab":
        os.utime(picture(f"in/{name}.bmp"), (1e9, 1e9))
    before = [result.output.read_bytes() for result in run("in")]
    swap(f"{folder}/a.bmp", f"{folder}/b.bmp", by_renaming)
    after = [result.output.read_bytes() for result in run("in")]
    assert after == (before[::-1] if folder == "in" else before)
    assert statuses(run("in")) == ["skipped"] * 2


def test_files_restored_from_a_backup_are_still_done():
    run(picture("old/a.png"))
    Path("old").rename("backup")
    shutil.copytree("backup", "old")
    assert statuses(run("old/a.png")) == ["skipped"]


def test_the_last_results_before_a_restart_are_checked_by_their_bytes(monkeypatch):
    monkeypatch.setattr("neural_enlarge.batch.ledger.fingerprint.inode_of", lambda status: "same")
    monkeypatch.setattr("neural_enlarge.batch.ledger.ledger.inode_of", lambda status: "same")
    output = run(picture("a.png"), picture("b.png"))[0].output
    whole, stamp = output.read_bytes(), output.stat().st_mtime_ns
    output.write_bytes(bytes(len(whole)))  # all else about the file did reach the disk
    os.utime(output, ns=(stamp, stamp))
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + time.monotonic() + 1)
    assert statuses(run("a.png", "b.png")) == ["done", "skipped"]
    assert output.read_bytes() == whole


@pytest.fixture
def version_1(tmp_path, private_data_folder):
    """What release 0.1 left after `run in` and `run in -m fast -s 3`, moved to this folder."""
    with tarfile.open(Path(__file__).with_name("version-1.tar.gz")) as archive:
        archive.extractall(filter="data")
    ledger = shutil.move("data/ledger.sqlite", private_data_folder)
    with closing(sqlite3.connect(ledger)) as database, database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        here = tmp_path.resolve()
        database.create_function("moved", 1, lambda path: bytes(here / path.decode()[14:]))
        columns = ", ".join(f"{name} = moved({name})" for name in ("output", "wanted", "source"))
        database.execute(f"UPDATE results SET {columns}")


@pytest.mark.parametrize(
    ("options", "model", "last_name"),
    [
        ({"model": "auto"}, "standard", "c (2).jpg"),
        ({"model": "standard"}, "standard", "c (2).jpg"),
        ({"scale": 3}, "fast", "c.jpg"),
    ],
)
@pytest.mark.usefixtures("version_1")
def test_a_command_from_version_1_still_skips_what_it_did(options, model, last_name):
    before = files()
    for _ in range(2):
        results = run("in", **options)
        assert [(result.status, result.model) for result in results] == [("skipped", model)] * 3
        assert [result.output.name for result in results] == ["a.bmp", "b.bmp", last_name]
    assert files() == before


@pytest.mark.usefixtures("version_1")
def test_results_from_version_1_are_replaced_and_guarded_like_new_ones():
    with pytest.raises(BatchError, match="other settings"):
        run("in", model="fast")
    run("in", scale=3)
    swap("in/a.bmp", "in/b.bmp")
    os.utime("in/c.jpg", (2e9, 2e9))
    results = run("in", scale=3)
    assert statuses(results) == ["done"] * 3
    assert [result.output.name for result in results] == ["a (2).bmp", "b (2).bmp", "c.jpg"]


def test_a_new_result_of_standard_does_not_pass_for_one_of_auto():
    run(picture("a.png"), model="standard")
    with pytest.raises(BatchError, match="other settings"):
        run("a.png", model="auto")


def test_a_batch_that_waits_for_a_locked_ledger_can_be_stopped(private_data_folder):
    run(picture("a.png"))
    with closing(sqlite3.connect(private_data_folder / "ledger.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        waiting = batch(picture("b.png"))
        threading.Timer(0.5, waiting.abandon).start()
        assert list(waiting) == []  # and not the error that ends the full wait
    assert statuses(run("b.png")) == ["done"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_ledger_that_was_once_read_only_recovers(private_data_folder):
    run(picture("a.png"))
    ledger = private_data_folder / "ledger.sqlite"
    ledger.chmod(0o444)
    with closing(sqlite3.connect(f"file:{ledger}?mode=ro", uri=True)) as reader:
        reader.execute("SELECT * FROM results").fetchall()
        ledger.chmod(0o644)
        shared_memory = Path(f"{ledger}-shm")
        assert not shared_memory.stat().st_mode & 0o200
        clear_history()
        assert shared_memory.stat().st_mode & 0o200
