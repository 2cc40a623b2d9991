from PySide6.QtWidgets import QLineEdit

from neural_enlarge.gui.settings.preset_menu import OPEN, REMOVE, RESET, SAVE
from neural_enlarge.presets import find_preset, settings_from
from neural_enlarge.settings import Settings


def save_as(user, name):
    user.pick(user.window.panel.presets, SAVE)
    user.dialog().findChild(QLineEdit).setText(name)
    user.answer("OK")


def test_a_preset_replaces_the_settings_but_for_the_folder_and_reset_clears_all(user, tmp_path):
    panel = user.window.panel
    panel.load(Settings(seamless=True, output=tmp_path))
    user.pick(panel.presets, "Web shop")
    assert user.settings == settings_from("Web shop", output=tmp_path)
    assert panel.presets.currentText() == "Web shop" and panel.sizing.fit.currentData() == "pad"

    user.click("3×")
    assert (panel.presets.currentIndex(), panel.presets.placeholderText()) == (-1, "Custom")
    user.pick(panel.presets, RESET)
    assert user.settings == Settings() and panel.presets.placeholderText() == "Defaults"


def test_a_preset_is_saved_replaced_only_when_asked_and_removed(user):
    menu = user.window.panel.presets
    user.click("3×")
    save_as(user, "Mine")
    assert menu.currentText() == "Mine" and settings_from("Mine") == Settings(scale=3)

    user.click("4×")
    for answer, scale in (("Cancel", 3), ("Replace", 4)):
        save_as(user, "mine")
        user.answer(answer)
        assert settings_from("Mine").scale == scale
    path = find_preset("Mine").path
    user.pick(menu, REMOVE)
    user.answer("Remove")
    assert not path.exists() and menu.findData("Mine") < 0

    save_as(user, "a/b")
    user.told("usable as a file name")


def test_a_shared_file_is_opened_and_a_wrong_one_is_named(user, tmp_path):
    for text in ("scale = 3\ncrop-position = 0", "scael = 4"):
        (tmp_path / "theirs.toml").write_text(text)
        user.pick(user.window.panel.presets, OPEN)
        user.choose_path(tmp_path / "theirs.toml")
        assert user.settings == Settings(scale=3, crop_position=0)
    user.told("theirs.toml: 'scael' is not an option")
