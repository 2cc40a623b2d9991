import logging
import subprocess
import sys
import threading

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QFileOpenEvent
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.crashes import CrashReporter, log_file
from tests.gui.user import picture

# Runs the real entry point, and once the path given is queued, copies it and closes.
PROGRAM = """
import sys
from neural_enlarge.gui import app
from neural_enlarge.gui.queue import results
from neural_enlarge.gui import window

print("numpy" in sys.modules)

def showEvent(self, event):
    print("tensorflow" in sys.modules)
    self.adder.arrived.connect(lambda path: print(path.name))
    self.adder.arrived.connect(lambda path: results.copy([path], self.engine))
    self.adder.arrived.connect(self.close)

window.Window.showEvent = showEvent
sys.exit(app.main())
"""


def test_the_window_is_up_before_numpy_and_tensorflow_and_queues_its_arguments(tmp_path):
    picture(tmp_path / "a b.png")
    command = [sys.executable, "-c", PROGRAM, "a b.png"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (process.returncode, process.stdout) == (0, "False\nFalse\na b.png\n")
    assert "Traceback" not in process.stderr


def test_a_file_opened_by_the_system_is_passed_on(qapp, qtbot, tmp_path):
    with qtbot.waitSignal(qapp.file_opened) as opened:
        QApplication.sendEvent(qapp, QFileOpenEvent(str(tmp_path / "a.png")))
    assert opened.args == [tmp_path / "a.png"]


def test_an_unexpected_error_is_shown_and_logged_and_loses_no_queue(user, tmp_path, monkeypatch):
    logger = logging.getLogger("neural_enlarge")
    for owner, name in ((sys, "excepthook"), (threading, "excepthook"), (logger, "level")):
        monkeypatch.setattr(owner, name, getattr(owner, name))
    monkeypatch.setattr(logger, "handlers", [])
    CrashReporter(user.window).install()
    user.drop(picture(tmp_path / "a.png"), rows=1)
    user.window.engine.submit(lambda: 1 / 0)

    assert "ZeroDivisionError" in user.dialog(QMessageBox).detailedText()
    user.answer("Copy details")
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert "ZeroDivisionError" in log_file().read_text(encoding="utf-8")
    logger.handlers[0].close()
    user.run()
    assert user.statuses == {"a.png": "done"}


def test_every_control_is_named_and_reached_by_tab_and_no_label_takes_markup(user, tmp_path):
    w = user.window
    user.drop(picture(tmp_path / "a.png"), rows=1)
    user.click("More options")
    user.click("Other")
    reached = set()
    for _ in range(100):
        user.qtbot.keyClick(w.focusWidget(), Qt.Key.Key_Tab)
        reached.add(w.focusWidget())
    for control in reached:
        name = QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)
        assert name, control
    settings = [w.panel.presets, w.panel.denoise, *w.panel.fields.values()]
    assert {*settings, w.queue_panel.view, w.pane.viewer, w.run_bar.start} <= reached
    labels = [label for label in w.findChildren(QLabel) if label.pixmap().isNull()]
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}


def test_it_fits_a_small_screen_and_follows_the_theme(user, qapp, tmp_path):
    user.drop(picture(tmp_path / f"{'long ' * 40}.png"), rows=1)
    user.run()
    needed = user.window.minimumSizeHint()
    assert needed.width() <= 960 and needed.height() <= 500  # 1920×1080 at 200%
    user.window.resize(960, 500)
    user.click("More options")
    panel = user.window.panel
    user.wait(panel.verticalScrollBar().isVisible)
    assert panel.widget().width() <= panel.viewport().width()
    for scheme, colours in ((Qt.ColorScheme.Dark, theme.DARK), (Qt.ColorScheme.Light, theme.LIGHT)):
        qapp.styleHints().colorSchemeChanged.emit(scheme)
        assert user.viewer.grab().toImage().pixelColor(0, 0).name() == colours.canvas
        assert user.window.queue_panel.grab().toImage().pixelColor(0, 0).name() == colours.panel
