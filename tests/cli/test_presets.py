import shlex

import pytest
from PIL import Image

from neural_enlarge.cli.main import main
from neural_enlarge.presets import find_preset
from tests.batch.helpers import picture


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(line):
    return main(shlex.split(line))


def listed(capsys):
    capsys.readouterr()
    assert command("presets") == 0
    return {line.split("  ")[0]: line for line in capsys.readouterr().out.splitlines()}


def test_save_use_and_remove(capsys):
    picture("a.png", (12, 8))
    assert command("presets save Mine -s 3 -m fast -f webp --suffix=-big --device cpu") == 0
    typed = "--scale 3 --model fast --format webp --suffix=-big --device cpu"
    assert listed(capsys)["Mine"].endswith(f"yours    {typed}")
    assert command("run a.png --preset mine") == 0
    assert command("run a.png --preset mine --width 30 -f png") == 0
    assert [Image.open(f"a-big.{kind}").size for kind in ("webp", "png")] == [(36, 24), (30, 20)]
    assert command("presets remove mine") == 0
    assert "Mine" not in listed(capsys)


def test_a_preset_can_start_from_another():
    assert command("presets save Big --preset print -s 4 --no-seamless") == 0
    assert find_preset("Big").read() == {"scale": 4, "seamless": False}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("presets save Mine -s 3 -o out", "a preset cannot set output"),
        ("presets save Mine --overwrite", "a preset cannot set overwrite"),
        ("presets save Mine -s 99", "scale must be"),
        ("presets save Mine", "at least one option"),
        ("presets remove Mine", "there is no preset 'Mine'"),
        ("run a.png --preset Mine", "there is no preset 'Mine'"),
    ],
)
def test_bad_usage_saves_nothing(line, cause, capsys):
    assert command(line) == 2
    assert cause in capsys.readouterr().err
    assert "Mine" not in listed(capsys)


def test_a_broken_preset_is_listed_with_its_mistake(capsys):
    command("presets save Mine -s 3")
    find_preset("Mine").path.write_text("scale = 0")
    lines = listed(capsys)
    assert "Mine.toml: scale must be" in lines["Mine"]
    assert lines["Print"].endswith("--print A4 --fit crop")
