import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from neural_enlarge import __version__
from neural_enlarge.cli.main import main
from tests.batch.helpers import files, picture

COMMAND = [sys.executable, "-m", "neural_enlarge"]
NAMES = ["run", "compare", "devices", "models", "presets", "train", "score"]
ASKING_FOR_HELP = f"""
import contextlib, sys
from neural_enlarge.cli.main import main
for words in [["--version"], ["--help"], *([name, "--help"] for name in {NAMES})]:
    with contextlib.suppress(SystemExit):
        main(words)
print(*sys.modules)
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def status_of(words):
    try:
        return main(words)
    except SystemExit as leaving:
        return leaving.code


def test_help_and_version_import_nothing_heavy():
    printed = subprocess.check_output([sys.executable, "-c", ASKING_FOR_HELP], text=True)
    lines = printed.splitlines()
    assert lines[0] == f"neural-enlarge {__version__}"
    assert all(f"usage: neural-enlarge {name} " in printed for name in NAMES)
    assert "Measure a model's PSNR and SSIM" in printed
    heavy = {"tensorflow", "keras", "numpy", "PIL", "PySide6", "pyvips", "ncnn", "requests"}
    assert not heavy & set(lines[-1].split())


@pytest.mark.parametrize(
    "words",
    [
        ["photos"],
        ["--nonesuch"],
        ["run"],
        ["run", ""],
        ["run", "a.png", "-o", ""],
        ["run", "a.png", "-s", "3", ""],
        ["run", "a.png", "--sacle", "3"],
        ["devices", "a.png"],
        ["run", "a.png", "-s", "big"],
        ["run", "a.png", "-s", "nan"],
        ["run", "a.png", "-f", "gif"],
        ["run", "a.png", "--suffix", "/../x"],
        ["run", "a.png", "--device", "gpu"],
        ["compare", "-s", "0"],
        ["models", "get"],
        ["models", "add", ""],
        ["train", ""],
        ["train", ".", "-s", "5"],
        ["score", ".", "-s", "0"],
    ],
    ids=" ".join,
)
def test_bad_usage_is_status_2_and_does_nothing(words, capsys):
    picture("a.png")
    assert status_of(words) == 2
    out, err = capsys.readouterr()
    assert not out
    assert err.splitlines()[-1].startswith("neural-enlarge")
    assert files() == ["a.png"]


@pytest.mark.parametrize("command", ["train", "score", "compare"])
def test_a_missing_path_is_one_line_that_cannot_steer_the_terminal(command, capsys):
    assert main([command, "gone\x1b[2J\n"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(r"neural-enlarge: gone\x1b[2J\n")


def test_an_error_of_the_system_is_one_line_with_its_path(monkeypatch, capsys):
    monkeypatch.setenv("NEURAL_ENLARGE_DATA", str(picture("a.png")))
    assert main(["models"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(f"neural-enlarge: {Path.cwd() / 'a.png'}: ")


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
def test_a_reader_that_has_left_gets_no_complaint():
    read_end, write_end = os.pipe()
    os.close(read_end)
    process = subprocess.run([*COMMAND, "models"], stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert (process.returncode, process.stderr) == (1, b"")


def test_no_log_noise_reaches_either_stream():
    picture("a.png")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    words = [*COMMAND, "run", "a.png", "-m", "fast", "--device", "cpu", "--json"]
    process = subprocess.run(words, capture_output=True, text=True, env=environment, check=True)
    result, last = map(json.loads, process.stdout.splitlines())
    assert (Path(result["output"]).name, last["summary"]["done"]) == ("a_2x.png", 1)
    first_words = [line.split()[0] for line in process.stderr.splitlines()]
    assert first_words == ["Enlarging", "Finished:", "Results"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a screen")
def test_with_no_screen_the_window_points_to_the_commands(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert main([]) == 1
    assert "no screen" in capsys.readouterr().err


@pytest.mark.parametrize(
    "line", ["--verbose presets", "presets --verbose", "presets list --verbose"]
)
def test_verbose_goes_anywhere(line, capsys):
    assert main(line.split()) == 0
    assert f"{__version__}, Python" in capsys.readouterr().err


@pytest.mark.parametrize("verbose", [[], ["--verbose"]])
@pytest.mark.parametrize(
    "broken", ["batch.planning.conversion.read_header", "cli.run.settings_from"]
)
def test_an_unexpected_error_shows_its_traceback_if_asked(broken, verbose, monkeypatch, capsys):
    """One error costs a picture, and the other the whole command."""

    def fail(*args, **options):
        raise ZeroDivisionError("\x1b[2J")

    picture("a.png")
    monkeypatch.setattr(f"neural_enlarge.{broken}", fail)
    assert main(["run", "a.png", "-m", "fast", *verbose]) == 1
    printed = capsys.readouterr().err
    assert r"unexpected error: ZeroDivisionError: \x1b[2J" in printed
    assert "\x1b" not in printed
    assert ("Traceback" in printed) == ("in fail" in printed) == bool(verbose)
