import argparse
import dataclasses
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from neural_enlarge.cli import run, run_report
from neural_enlarge.cli.main import main
from neural_enlarge.cli.run import expand_wildcards
from neural_enlarge.settings import Settings
from tests.batch.helpers import files, picture, size_of

COMMAND = [sys.executable, "-m", "neural_enlarge", "run"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and terminals")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capsys):
    def call(*arguments):
        status = main(["run", "-m", "fast", "--device", "cpu", *arguments])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return call


def test_every_setting_has_an_option():
    parser = argparse.ArgumentParser()
    run.add_arguments(parser)
    options = set(vars(parser.parse_args(["a"]))) - {"paths", "preset", "watch", "json"}
    assert options == {field.name for field in dataclasses.fields(Settings)}


def test_json_has_a_line_for_each_picture_and_a_summary(command):
    picture("in/a.jpg")
    Path("in/b.png").touch()
    status, [failed, done, last], err = command(
        "in", "-o", "out", "-s", "3", "--denoise=0.25", "--json"
    )
    assert status == 1
    assert done.pop("seconds") > 0
    assert done == {
        "source": str(Path("in/a.jpg")),
        "output": str(Path("out/a.jpg")),
        "status": "done",
        "reason": None,
        "notes": [],
        "source_size": [12, 8],
        "output_size": [36, 24],
        "model": "fast",
        "denoise": 0.25,
        "bytes": Path("out/a.jpg").stat().st_size,
    }
    assert (failed["status"], failed["output"]) == ("failed", None)
    assert last["summary"].pop("seconds") > 0
    assert last["summary"].pop("megapixels_per_second") > 0
    assert last == {"summary": {"done": 1, "skipped": 0, "failed": 1, "device": "cpu"}}
    assert err.count(f"b.png: {failed['reason']}") == 2


def test_the_terminal_shows_the_device_the_estimate_notes_and_the_folder(command, monkeypatch):
    monkeypatch.setattr(run_report, "ESTIMATE_FROM_SECONDS", 1e-9)
    monkeypatch.setattr("neural_enlarge.batch.progress.reporter.BRIEF_PIXELS", 0)
    picture("in/small.png")
    picture("in/large.png", (40, 40))
    status, printed, err = command("in", "--width", "30", "--denoise", "0.5")
    assert (status, printed) == (0, [])
    for part in ["on cpu", "estimated time", "large.png: note: ", "Results are in in_30px"]:
        assert part in err
    status, _, err = command("in", "--width", "30", "--denoise", "0.5")
    assert status == 0
    assert "0 done, 2 skipped, 0 failed" in err


def test_names_with_a_dash_may_follow_other_paths_and_options(command):
    for name in ("a.png", "b.png", "-c.png"):
        picture(name)
    with pytest.raises(SystemExit, match="2"):
        command("a.png", "-o", "out", "b.png", "--typo", "--", "-c.png")
    assert command("a.png", "-o", "out", "b.png", "--", "-c.png")[0] == 0
    assert size_of("out/a.png") == size_of("out/b.png") == size_of("out/-c.png")


def test_other_settings_need_overwrite(command):
    picture("-a.png")
    assert command("-o", "out", "--", "-a.png")[0] == 0
    status, _, err = command("-o", "out", "-s", "3", "--", "-a.png")
    assert (status, len(err.splitlines())) == (1, 1)
    assert "--overwrite" in err
    assert command("-o", "out", "-s", "3", "--overwrite", "--", "-a.png")[0] == 0
    assert size_of("out/-a.png") == (36, 24)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["notes.txt"], 1, "nothing to enlarge in notes.txt"),
        (["missing"], 1, "missing: "),
        (["a.png", "-m", "none-such"], 1, "none-such"),
        (["a.png", "-s", "17"], 2, "scale"),
        (["a.png", "-s", "1"], 2, "scale"),
        (["a.png", "-s", "2", "--width", "5"], 2, "one size"),
        (["a.png", "--denoise", "lots"], 2, "denoise"),
        (["a.png", "--watch"], 2, "folder"),
    ],
)
def test_exit_statuses(command, arguments, status, message):
    picture("a.png")
    Path("notes.txt").write_text("hello")
    actual, _, err = command(*arguments)
    assert actual == status
    assert message in err
    assert files() == ["a.png", "notes.txt"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_cannot_steer_the_terminal(command):
    name = os.fsdecode(b"\x1b[2J\n\xe9") + "\u202e写真.png"
    Path(name).touch()
    _, [result, _], err = command(name, "--json")
    assert result["source"] == name
    assert err.startswith(r"\x1b[2J\n\udce9\u202e写真.png: ")


@posix_only
def test_a_closed_pipe_stops_the_batch_with_one_line():
    picture("a.png")
    read_end, write_end = os.pipe()
    os.close(read_end)
    arguments = [*COMMAND, "a.png", "--width", "5", "--json"]
    process = subprocess.run(arguments, stdout=write_end, stderr=subprocess.PIPE, text=True)
    os.close(write_end)
    assert process.returncode == 1
    assert process.stderr.endswith("cannot print the results: Broken pipe\n")
    assert "Traceback" not in process.stderr


@posix_only
@pytest.mark.parametrize("moment", ["importing", "enlarging"])
def test_ctrl_c_ends_with_130_and_leaves_nothing(moment, request):
    if moment == "importing":
        request.getfixturevalue("on_tensorflow")
    picture("in/a.png", (1500, 1500))
    Path("in/b.png").touch()  # reported just before the engine is imported
    arguments = [*COMMAND, "in", "-s", "8", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # Tests started in the background ignore Ctrl-C, and a child would inherit that.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(arguments, **pipes)
    signal.signal(signal.SIGINT, usual)
    with process:
        assert "b.png" in process.stderr.readline()
        if moment == "enlarging":
            assert "Enlarging 1 picture on" in process.stderr.readline()
        elif sys.platform == "linux":
            stream = Path(f"/proc/{process.pid}/fd/2")
            while process.poll() is None and "pipe" in str(stream.readlink()):
                time.sleep(0.01)  # until the import has diverted standard error
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 130
    assert json.loads(out.splitlines()[-1])["summary"]["done"] == 0
    assert "Traceback" not in err
    assert "Interrupted: 0 done, 0 skipped, 1 failed" in err
    assert files() == ["in/a.png", "in/b.png"]


def test_a_terminal_gets_a_progress_bar(command, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    picture("a.png")
    assert "100%|" in command("a.png")[2]


def test_wildcards_are_expanded_as_a_windows_user_means_them(tmp_path):
    names = ["a [1].png", "a 1.png", "b.jpg"]
    for name in names:
        (tmp_path / name).touch()
    given = [tmp_path / name for name in ("a [1].png", "*.jpg", "*.gif")]
    assert [path.name for path in expand_wildcards(given)] == ["a [1].png", "b.jpg", "*.gif"]


def test_a_named_file_is_not_passed_over_in_silence(command):
    picture("a.png")
    Path("notes.txt").write_text("hello")
    command("a.png")
    status, printed, err = command("a.png", "a_2x.png", "notes.txt", "--json")
    assert (status, len(printed)) == (0, 2)
    assert "notes.txt: passed over, it is not a picture" in err
    assert "a_2x.png: passed over, it is an earlier result" in err
    assert "passed over" not in command(".", "-o", "out")[2]


def test_without_standard_error_the_output_is_still_json(command, monkeypatch):
    picture("a.png")
    monkeypatch.setattr(sys, "stderr", None)
    status, [result, _], _ = command("a.png", "--json")
    assert (status, result["status"]) == (0, "done")


def test_paths_may_follow_options(command):
    assert command(str(picture("a.png")), "-o", "out", str(picture("b.png")))[0] == 0
    assert files("out") == ["a.png", "b.png"]
