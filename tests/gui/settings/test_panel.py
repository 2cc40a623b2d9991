from dataclasses import fields, replace
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QLabel

from neural_enlarge.gui.settings.devices import DeviceDialog
from neural_enlarge.settings import Settings
from tests.gui.user import folder_of, picture

UNUSUAL = {
    "scale": 2.75,
    "long_edge": 4000,
    "width": 1920,
    "height": 1080,
    "print": "8x10in",
    "dpi": 240,
    "model": "fast",
    "denoise": 0.35,
    "strength": 0.6,
    "seamless": True,
    "alpha": "data",
    "format": "avif",
    "quality": 70,
    "metadata": "no-location",
    "output": Path("elsewhere").absolute(),
    "suffix": "",
    "overwrite": True,
    "subpixel": "phase-shift",
    "device": "cpu",
}


def place_in(summary):
    return Path(summary.folder.text() + summary.name.text())


def test_every_setting_has_a_control(user):
    assert UNUSUAL.keys() == {field.name for field in fields(Settings)}
    for name, value in UNUSUAL.items():
        settings = Settings(**{name: value})
        user.window.panel.load(settings)
        user.click(user.window.run_bar.subpixel.buttons[settings.subpixel])
        assert user.settings == settings


def test_place_size_and_time_are_shown_before_start(user, tmp_path):
    panel, summary = user.window.panel, user.window.summary
    user.drop(folder_of(tmp_path / "in", 2), rows=2)
    user.wait(lambda: place_in(summary) == tmp_path / "in_2x" / "0.png")
    assert summary.dimensions.text() == "80 × 60 pixels"

    panel.load(Settings(print="3x4in", dpi=100))
    user.pick(panel.format, "jpeg")
    user.pick(panel.destination, panel.destination.itemData(1))
    user.choose_path(tmp_path)
    user.wait(lambda: place_in(summary) == tmp_path / "0.jpg")
    assert summary.dimensions.text() == "400 × 300 pixels"
    assert summary.on_paper.text() == "Prints 4.0 × 3.0 in at 100 dpi"
    user.wait(lambda: summary.totals.text().endswith(" s"))
    assert summary.totals.text().startswith("2 pictures: about")


def test_a_size_that_the_format_cannot_hold_is_told_before_start(user, tmp_path):
    user.window.panel.load(Settings(width=20_000, format="webp"))
    user.drop(picture(tmp_path / "a.png", (2000, 4)), rows=1)
    user.wait(lambda: "too large for WebP" in user.window.summary.problem.text())


def test_nonsense_is_explained_and_holds_back_start(user, tmp_path):
    w = user.window
    user.drop(picture(tmp_path / "a.png"), rows=1)
    w.panel.suffix.setCurrentText("a/b")
    assert "usable in a file name" in w.summary.problem.text()
    assert not w.run_bar.start.isEnabled()
    w.panel.suffix.setCurrentText("_big")
    assert w.run_bar.start.isEnabled() and not w.summary.problem.text()
    assert user.settings == replace(Settings(), suffix="_big")


def test_the_wheel_changes_no_setting(user):
    panel = user.window.panel
    user.click("More options")
    for control in (panel.format, panel.strength, panel.quality):
        for turn in (120, -120, -120):
            here, keys = QPointF(5, 5), Qt.KeyboardModifier.NoModifier
            rest = Qt.MouseButton.NoButton, keys, Qt.ScrollPhase.NoScrollPhase, False
            QApplication.sendEvent(
                control, QWheelEvent(here, here, QPoint(), QPoint(0, turn), *rest)
            )
            assert user.settings == Settings()


def test_devices_are_listed_with_their_reasons_and_a_missing_one_is_an_error(user):
    user.command("devices")
    dialog = user.dialog(DeviceDialog)
    user.wait(lambda: user.window.devices.devices)
    text = " ".join(label.text() for label in dialog.findChildren(QLabel))
    for device in user.window.devices.devices:
        assert device.name in text and (device.problem or "Ready") in text
        assert user.window.panel.device.findData(device.id) > 0
    user.pick(dialog.menu, "cpu")
    assert user.settings.device == "cpu"
    dialog.close()

    user.window.panel.load(Settings(device="cuda:99"))
    user.told("There is no device cuda:99")
