import re
from dataclasses import replace
from pathlib import Path

import pillow_heif
import pytest
from PIL import Image
from PySide6.QtCore import QLocale, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from neural_enlarge.gui.models.titles import model_title
from neural_enlarge.gui.settings import fields
from neural_enlarge.gui.settings.devices import DeviceDialog
from neural_enlarge.locations import resource
from neural_enlarge.settings import OPTIONS, SIZE_OPTIONS, Settings
from tests.gui.user import folder_of, picture


def place_in(summary):
    return Path(summary.folder.text() + summary.name.text())


def test_every_setting_has_a_control_that_sets_it_and_shows_it(user, tmp_path):
    panel, sizing, seen = user.window.panel, user.window.panel.sizing, {}

    def check(**options):
        assert {name: getattr(user.settings, name) for name in options} == options
        seen.update(options)

    user.click("More options")
    user.click("Other")
    for goal, control, text, value in (
        ("scale", sizing.scale, QLocale().toString(2.75), 2.75),
        ("long_edge", sizing.length, "4000", 4000),
        ("width", sizing.length, "1920", 1920),
        ("height", sizing.length, "1080", 1080),
        ("print", sizing.paper, "Letter", "Letter"),
        ("size", sizing.box, "800x600", "800x600"),
    ):
        user.pick(sizing.goal, goal)
        user.type(control, text)
        check(**{goal: value})
    picked = {"format": "jxl", "alpha": "data", "metadata": "none", "background": "#000000"}
    user.wait(lambda: panel.device.findData("cpu") > 0)
    for name, value in (picked | {"device": "cpu"}).items():
        user.pick(panel.fields[name], value)
    user.pick(sizing.fit, "pad")
    user.pick(panel.model.choice, "fast")
    check(**picked, device="cpu", fit="pad", model="fast")
    for name, text in {"quality": "70", "dpi": "240", "max_file_size": "2MB", "suffix": ""}.items():
        user.type(panel.fields[name], text)
    check(quality=70, dpi=240, max_file_size=2_000_000, suffix="")
    for name in ("seamless", "normal_map", "overwrite"):
        user.qtbot.keyClick(panel.fields[name], Qt.Key.Key_Space)
        check(**{name: True})
    user.qtbot.keyClick(panel.strength, Qt.Key.Key_Left)
    user.qtbot.keyClick(panel.denoise, Qt.Key.Key_Right)
    user.pick(panel.fields["output"], fields.OTHER)
    user.choose_path(tmp_path)
    user.click("Phase shift")
    check(strength=0.95, denoise=0.05, output=tmp_path, subpixel="phase-shift")
    assert seen.keys() == OPTIONS.keys() - {"crop_position"}  # which is dragged in the preview

    settings = user.settings
    panel.load(Settings())
    panel.write(settings)
    assert sizing.read().items() <= vars(settings).items()
    assert replace(settings, **{n: field.read() for n, field in panel.fields.items()}) == settings


@pytest.mark.parametrize(("name", "usual"), [("quality", 90), ("dpi", 300)])
def test_a_number_leaves_automatic_for_a_usual_value_and_returns_when_emptied(user, name, usual):
    user.click("More options")
    field = user.window.panel.fields[name]
    for key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
        user.qtbot.keyClick(field, key)
        assert getattr(user.settings, name) == usual
        user.type(field, "")
        assert getattr(user.settings, name) is None and field.text() == "Automatic"
    field.setFocus()
    field.lineEdit().setCursorPosition(4)  # as after a click on the word
    user.qtbot.keyClicks(field, "72\r")
    assert getattr(user.settings, name) == 72


def test_an_emptied_file_size_says_that_there_is_no_limit(user):
    user.click("More options")
    field = user.window.panel.fields["max_file_size"]
    for text in ("2MB", ""):
        user.type(field, text)
    assert user.settings.max_file_size is None and field.currentText() == "No limit"


def test_an_edit_leaves_the_controls_under_the_pointer(user, tmp_path):
    panel, totals = user.window.panel, user.window.summary.totals
    user.window.resize(1024, 560)
    user.drop(folder_of(tmp_path / "in", 2), rows=2)
    user.click("More options")
    user.wait(lambda: totals.text().endswith(" s"))
    user.qtbot.wait(50)
    bar = panel.verticalScrollBar()
    bar.setValue(end := bar.maximum())
    user.qtbot.keyClick(panel.fields["quality"], Qt.Key.Key_Up)
    user.wait(lambda: totals.text().endswith(" s"))
    assert bar.value() == end > 0


@pytest.mark.parametrize("goal", SIZE_OPTIONS)
def test_tab_never_shifts_the_panel_sideways(user, goal):
    panel = user.window.panel
    user.window.resize(960, 500)
    user.click("Other")
    user.pick(panel.sizing.goal, goal)
    user.click("More options")
    panel.sizing.goal.setFocus()
    for _ in range(20):
        user.qtbot.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
        QApplication.processEvents()
        assert panel.widget().x() == 0 and panel.widget().width() <= panel.viewport().width()


def test_in_a_low_window_all_that_matters_is_in_view(user, tmp_path):
    panel, view = user.window.panel, user.window.queue_panel.view

    def is_whole(widget):
        return widget.visibleRegion().boundingRect() == widget.rect()

    user.window.resize(1024, 560)
    user.drop(folder_of(tmp_path / "in", 9), rows=9)
    user.wait(lambda: panel.auto_choice.text() and user.window.summary.totals.text())
    user.wait(lambda: is_whole(panel.strength) and is_whole(panel.denoise))

    panel.load(Settings(seamless=True, quality=50, suffix="_a", metadata="none"))
    user.click_row("8.png")
    user.window.banner.warn("One\nTwo")
    user.wait(lambda: view.viewport().rect().contains(view.visualRect(view.currentIndex())))
    changed = panel.changed_options
    user.wait(lambda: changed.height() >= changed.heightForWidth(changed.width()))
    assert changed.wordWrap() and changed.text().endswith("Repeating texture")

    user.click("Other")
    user.wait(lambda: is_whole(panel.sizing.goal))
    user.pick(panel.sizing.goal, "print")
    user.wait(lambda: is_whole(panel.sizing.fit))


def test_strength_is_not_offered_where_it_would_do_nothing(user):
    panel = user.window.panel
    for model in ("pixels", "fast"):
        user.pick(panel.model.choice, model)
        assert panel.strength.isVisible() == (model == "fast")


def test_a_number_that_is_still_being_typed_counts_at_the_start_shortcut(user, tmp_path):
    sizing = user.window.panel.sizing
    user.window.panel.load(Settings(width=50, model="fast"))
    user.drop(picture(tmp_path / "a.png"), rows=1)
    sizing.length.setFocus()
    sizing.length.selectAll()
    user.qtbot.keyClicks(sizing.length, "100")
    user.command("start")
    user.finish()
    assert user.queue.items[0].result.output_size == (100, 75)


def test_a_stray_key_on_a_closed_menu_opens_it_and_resets_or_downloads_nothing(user, monkeypatch):
    panel, downloads = user.window.panel, []
    monkeypatch.setattr(user.window.library, "download", downloads.append)
    panel.load(settings := Settings(scale=3, model="pixels"))
    for menu in (panel.presets, panel.model.choice, panel.fields["output"]):
        for key in (Qt.Key.Key_Down, Qt.Key.Key_End, Qt.Key.Key_R):
            user.qtbot.keyClick(menu, key)
            assert menu.view().isVisible() and user.settings == settings and not downloads
            menu.hidePopup()


def test_folded_options_that_are_not_at_their_defaults_are_named_after_a_restart(launch):
    user = launch()
    assert not user.window.panel.changed_options.isVisible()
    user.window.panel.load(Settings(seamless=True, quality=50, scale=3))
    user.quit()
    changed = launch().window.panel.changed_options
    assert changed.isVisible() and changed.text() == "Changed: Quality, Repeating texture"


def test_what_auto_chose_is_shown_and_can_be_overridden(user, tmp_path):
    panel, source = user.window.panel, tmp_path / "a.jpg"
    Image.open(resource("sample.jpg")).crop((0, 0, 160, 128)).save(source, quality=15)
    user.drop(source, rows=1)
    user.wait(panel.auto_choice.text)
    user.run()
    result = user.queue.items[0].result
    assert panel.auto_choice.text() == f"For this picture: {model_title(result.model)}"
    assert result.denoise > 0 and panel.denoise.figure.text() == f"{result.denoise:.0%}"
    assert user.settings.denoise == "auto"

    user.qtbot.keyClick(panel.denoise, Qt.Key.Key_Home)
    assert user.settings.denoise == 0 and not panel.auto_denoise.isChecked()


def test_place_size_and_time_are_shown_before_start(user, tmp_path):
    panel, summary = user.window.panel, user.window.summary
    user.drop(folder_of(tmp_path / "in", 2), rows=2)
    user.wait(lambda: place_in(summary) == tmp_path / "in_2x" / "0.png")
    assert summary.dimensions.text() == "80 × 60 pixels"

    panel.load(Settings(print="3x4in", dpi=100))
    user.pick(panel.format, "jpeg")
    user.pick(panel.fields["output"], fields.OTHER)
    user.choose_path(tmp_path)
    user.wait(lambda: place_in(summary) == tmp_path / "0.jpg")
    assert summary.dimensions.text() == "400 × 300 pixels"
    assert summary.on_paper.text() == "Prints 4.0 × 3.0 in at 100 dpi"
    user.wait(lambda: summary.totals.text().endswith(" s"))
    assert summary.totals.text().startswith("2 pictures: about")


def test_the_disk_estimate_follows_the_quality(user, tmp_path):
    totals, estimates = user.window.summary.totals, []
    user.drop(picture(tmp_path / "a.jpg", (300, 200)), rows=1)
    for quality in (40, 98):
        user.window.panel.load(Settings(quality=quality))
        user.wait(totals.text)
        estimates.append(int(re.search(r"about (\d+) kB", totals.text())[1]))
    assert estimates[1] > 2 * estimates[0]


def test_a_change_of_format_is_told_before_start(user, tmp_path):
    summary = user.window.summary
    pillow_heif.from_pillow(Image.new("RGB", (64, 64))).save(tmp_path / "b.heic")
    user.drop(picture(tmp_path / "a.png"), tmp_path / "b.heic", rows=2)
    user.wait(lambda: "1 will be saved as JPEG" in summary.totals.text())
    user.click_row("b.heic")
    user.wait(lambda: "JPEG" in summary.notes.text())


def test_a_size_that_the_format_cannot_hold_is_told_before_start(user, tmp_path):
    user.window.panel.load(Settings(width=20_000, format="webp"))
    user.drop(picture(tmp_path / "a.png", (2000, 4)), rows=1)
    user.wait(lambda: "too large for WebP" in user.window.summary.problem.text())


def test_nonsense_is_explained_and_holds_back_start(user, tmp_path):
    w = user.window
    user.drop(picture(tmp_path / "a.png"), rows=1)
    w.panel.fields["suffix"].setCurrentText("a/b")
    assert "usable in a file name" in w.summary.problem.text()
    assert not w.run_bar.start.isEnabled()
    w.panel.fields["suffix"].setCurrentText("_big")
    assert w.run_bar.start.isEnabled() and not w.summary.problem.text()
    assert user.settings == replace(Settings(), suffix="_big")


def test_the_wheel_scrolls_the_panel_and_changes_no_setting(user):
    panel = user.window.panel
    user.window.resize(960, 500)
    user.click("More options")
    bar = panel.verticalScrollBar()
    user.wait(bar.value)
    for control in (panel.format, panel.strength, panel.fields["quality"], panel.sizing):
        for turn in (120, -120):
            panel.ensureWidgetVisible(control, 0, 80)
            before, point = bar.value(), control.mapTo(user.window, QPoint(9, 9))
            QTest.wheelEvent(user.window.windowHandle(), point, QPoint(0, turn))
            assert user.settings == Settings() and (before - bar.value()) * turn > 0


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
