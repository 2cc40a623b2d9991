"""Unexpected errors: into the log file, and into a dialog from which they can be copied."""

import logging
import platform
import sys
import threading
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from neural_enlarge import __version__
from neural_enlarge.gui.common.widgets import message
from neural_enlarge.gui.common.words import APP_NAME, tr
from neural_enlarge.gui.queue.results import show_in_folder
from neural_enlarge.locations import data_folder

_log = logging.getLogger("neural_enlarge")


def log_file() -> Path:
    return data_folder() / "window.log"


def show_log() -> None:
    log_file().touch()  # a file manager cannot select a file that is not there
    show_in_folder(log_file())


class CrashReporter(QObject):
    """Takes every exception that nothing else does, on any thread."""

    caught = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._is_showing = False
        self.caught.connect(self._show, Qt.ConnectionType.QueuedConnection)
        self._handler = RotatingFileHandler(log_file(), "a", 1_000_000, 1, "utf-8", delay=True)
        # Not the decisions about each picture, which would keep a list of the user's files.
        self._handler.addFilter(lambda r: bool(r.levelno > logging.INFO or r.exc_info))
        self._handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))

    def install(self) -> None:
        _log.addHandler(self._handler)
        _log.setLevel(logging.INFO)
        sys.excepthook = self._catch
        threading.excepthook = lambda args: self._catch(*args[:3])

    def _catch(
        self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> None:
        lines = traceback.format_exception(kind, error, trace)
        details = f"{APP_NAME} {__version__} on {platform.platform()}\n{''.join(lines)}"
        _log.error(details)
        self.caught.emit(details)

    def _show(self, details: str) -> None:
        if self._is_showing:
            return  # an error that repeats must not bury the window in dialogs
        self._is_showing = True
        box = message(
            self._window,
            tr("Something unexpected went wrong."),
            tr("Your queue is kept. The details are also in {}.").format(log_file()),
        )
        box.setIcon(QMessageBox.Icon.Warning)
        box.setDetailedText(details)
        box.addButton(QMessageBox.StandardButton.Close)
        copy = box.addButton(tr("Copy details"), QMessageBox.ButtonRole.AcceptRole)
        copy.clicked.connect(lambda: QApplication.clipboard().setText(details))
        box.finished.connect(lambda: setattr(self, "_is_showing", False))
        box.open()
