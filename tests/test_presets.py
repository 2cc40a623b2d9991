import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from neural_enlarge import presets
from neural_enlarge.errors import EnlargeError, SettingsError
from neural_enlarge.locations import resource
from neural_enlarge.presets import find_preset, list_presets, save_preset, settings_from
from neural_enlarge.settings import Settings

SHOP = 'size = "20x20"\nfit = "pad"\nmax-file-size = "1MB"  # größer geht nicht\n'


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(text, name="mine.toml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def test_every_bundled_preset_can_be_used():
    names = ["Comics", "Game textures", "Old photos", "Pixel art", "Print", "Web shop"]
    assert [preset.name for preset in list_presets()] == names
    assert len({settings_from(name) for name in names} - {Settings()}) == len(names)


@pytest.mark.parametrize("name", ["Web shop", "web-shop", "WEB_SHOP"])
def test_a_name_is_found_however_it_is_typed(name):
    assert settings_from(name).box == (2000, 2000)


def test_other_options_win():
    assert settings_from(written(SHOP), scale=3, quality=70) == Settings(
        scale=3, quality=70, max_file_size=10**6
    )
    assert not settings_from("Game textures", seamless=False).seamless


@pytest.mark.parametrize(
    "data",
    [
        SHOP.encode("utf-8-sig"),
        SHOP.encode("utf-16"),
        SHOP.replace("\n", "\r\n").encode(),
        SHOP.replace("max-file-size", "max_file_size").encode(),
        f"version = 1\n\n{SHOP}".rstrip().encode(),
    ],
)
def test_a_file_reads_the_same_from_any_editor(data):
    assert settings_from(written(data)) == Settings(size="20x20", fit="pad", max_file_size=10**6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sacle = 2", "'sacle' is not an option; did you mean scale"),
        ("", "a preset needs at least one option"),
        ("scale = 99", "scale must be a number from 1 to 16, not 99"),
        ('seamless = "false"', "seamless must be true or false"),
        ('max-file-size = "big"', "max-file-size must be a size"),
        ("scale = 2\nwidth = 9", "give one size"),
        ("long-edge = 9\nlong_edge = 8", "long_edge is given twice"),
        ('output = "/"', "a preset cannot set output"),
        ("overwrite = true", "a preset cannot set overwrite"),
        ('suffix = "/../a"', "suffix must be usable"),
        ("scale = 2\nformat = png", "not valid TOML: .*line 2"),
        (b"suffix = '\xe9'", "not UTF-8"),
        ("version = 2\nnew = 1", "this preset needs a later release"),
        ('version = "one"', "version must be 1"),
        pytest.param("a = " + "[" * 9000, "not valid TOML", id="deep"),
        pytest.param("#" * 70_000, "a preset is at most 65,536 bytes", id="long"),
    ],
)
def test_a_mistake_is_named_with_its_file(text, cause):
    with pytest.raises(SettingsError, match=rf"^mine\.toml: {cause}"):
        settings_from(written(text))


@pytest.mark.parametrize(
    ("preset", "cause"),
    [
        ("shop", "no preset 'shop'; there are Comics, "),
        ("a.toml", r"a\.toml: No such"),
        (3, "must"),
    ],
)
def test_a_preset_that_is_not_there(preset, cause):
    with pytest.raises(SettingsError, match=cause):
        settings_from(preset)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    suffix=st.text(st.characters(codec="utf-8", min_codepoint=32, exclude_characters='/\\:*?"<>|')),
    strength=st.floats(0, 1),
    max_file_size=st.integers(1, 10**12),
    seamless=st.booleans(),
)
def test_saved_settings_come_back(**options):
    chosen = Settings(print="8x10in", fit="crop", **options)
    here = chosen.updated(output="out", overwrite=True, device="cpu", crop_position=0)
    save_preset("Mine", presets.options_to_save(here))
    assert settings_from("mine") == chosen


def test_a_preset_of_your_own_hides_a_bundled_one_until_it_is_removed(private_data_folder):
    save_preset("print", {"scale": 3})
    save_preset("PRINT", {"scale": 4})
    assert [path.name for path in (private_data_folder / "presets").iterdir()] == ["print.toml"]
    assert settings_from("Print") == Settings(scale=4)
    presets.remove_preset("Print")
    assert settings_from("Print").print == "A4"
    with pytest.raises(EnlargeError, match="comes with the app"):
        presets.remove_preset("Print")


@pytest.mark.parametrize(
    "name", ["", "../a", "a\\b", ".a", "a ", "a\n", "NUL", "\udce9", "é" * 101]
)
def test_a_name_must_suit_a_file(name, private_data_folder):
    with pytest.raises(SettingsError, match="usable as a file name"):
        save_preset(name, {"scale": 3})
    assert not list(private_data_folder.iterdir())


def test_a_model_file_is_found_from_any_folder(tmp_path, monkeypatch):
    preset = Path(written('model = "m.safetensors"', "shared/a.toml"))
    model = Path(shutil.copy(resource("models/fast-2x.safetensors"), "shared/m.safetensors"))
    assert Path(find_preset(preset).read()["model"]) == tmp_path / model
    save_preset("Mine", {"model": model})
    monkeypatch.chdir(tmp_path.parent)
    assert Path(settings_from("Mine").model) == tmp_path / model
