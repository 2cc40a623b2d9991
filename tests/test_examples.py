"""The manual's examples, run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from neural_enlarge.cli.main import main
from neural_enlarge.cli.setting_options import flag
from neural_enlarge.locations import resource
from neural_enlarge.presets import settings_from
from neural_enlarge.settings import OPTIONS
from tests.batch.helpers import files, picture

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def among_the_examples_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["a.jpg", "photo.jpg", "photos/a.jpg", "photos/trip/b.png", "-odd-name.png"]:
        picture(name, (150, 100))
    picture("scans/a.png", (900, 600))
    Path("resources").mkdir()
    shutil.copy(resource("sample.jpg"), "resources")


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def run_commands(page):
    """Without those that end only when interrupted."""
    lines = "".join(blocks(page, "sh"))
    commands = re.findall(r"(?m)^(?:uv run )?neural-enlarge ((?:run|presets)\b.*)", lines)
    return [command for command in commands if "--watch" not in command]


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_each_run_command_writes_pictures(page):
    commands = run_commands(page)
    assert commands
    for command in commands:
        before = files()
        assert main(shlex.split(command, comments=True)) == 0, command
        assert len(files()) > len(before) or command.startswith("presets"), command


def test_the_python_examples_run(capsys):
    for page in ["README.md", "docs/python.md"]:
        names = {}
        for code in blocks(page, "python"):
            exec(compile(code, page, "exec"), names)
    assert (names["bigger"].size, names["pixels"].shape) == ((600, 400), (400, 600, 3))
    assert files("big") == files("photos")
    assert "failed" not in capsys.readouterr().out
    assert names["y"].shape == (None, None, None, 3)


def test_every_option_is_in_the_manual():
    page = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    assert [name for name in OPTIONS if f"`{flag(name)}" not in page] == []


def test_the_example_of_a_preset_is_one():
    [text] = blocks("docs/stored-formats.md", "toml")
    Path("example.toml").write_text(text)
    assert settings_from("example.toml").max_file_size == 1_000_000
