"""Starts the window."""

import argparse
import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QLibraryInfo, QLocale, QTimer, QTranslator, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from neural_enlarge import __version__
from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.words import APP_NAME
from neural_enlarge.gui.controller import Controller
from neural_enlarge.gui.crashes import CrashReporter
from neural_enlarge.gui.window import Window

# Each call from Qt into Python waits this long for a busy background thread. The default is 5 ms.
THREAD_SWITCH_SECONDS = 0.0005
# A full garbage collection stops every thread, for 0.1 s with 10,000 files. The default is 10.
FULL_COLLECTION_THRESHOLD = 200


class Application(QApplication):
    file_opened = Signal(object)

    def __init__(self) -> None:
        super().__init__(["neural-enlarge"])
        self.setApplicationName(APP_NAME)
        self.setApplicationVersion(__version__)
        self.setDesktopFileName("neural-enlarge")
        self.setWindowIcon(theme.app_icon())
        translator = QTranslator(self)
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if translator.load(QLocale(), "qtbase", "_", folder):
            self.installTranslator(translator)
        theme.install(self)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):  # macOS: Open With, or a drop on the icon
            self.file_opened.emit(Path(event.file()))
            return True
        return super().event(event)


def open_window(app: Application, paths: Sequence[Path]) -> Window:
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    gc.set_threshold(*gc.get_threshold()[:2], FULL_COLLECTION_THRESHOLD)
    window = Window()
    controller = Controller(window)
    CrashReporter(window).install()
    app.file_opened.connect(lambda path: window.adder.add_paths([path]))
    if paths:
        # The saved settings say which folder holds results, and so is not to be searched.
        controller.autosave.restored.connect(lambda: window.adder.add_paths(paths))
    window.show()
    return window


def _provide_streams() -> None:
    """A Windows program without a console has none, and libraries print regardless."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115


def main(argv: Sequence[str] | None = None) -> int:
    """Open the window with these files and folders queued, and return when it is closed."""
    _provide_streams()
    parser = argparse.ArgumentParser("neural-enlarge-gui", description="Open the window.")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="what to queue")
    parser.add_argument("--verbose", action="store_true", help="also show the log on the terminal")
    args = parser.parse_args(argv)
    if args.verbose:
        logging.getLogger("neural_enlarge").addHandler(logging.StreamHandler())
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):  # Qt would abort
        print("There is no screen for the window. See `neural-enlarge --help`.", file=sys.stderr)
        return 1
    app = Application()
    window = open_window(app, args.paths)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close_without_asking))
    status = app.exec()
    window.close_without_asking()
    window.wait_for_threads()
    return status
