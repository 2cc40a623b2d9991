"""Works the window as a person does: with drops, clicks and keys."""

import os
import threading
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image
from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLineEdit

from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.gui.controller import Controller
from neural_enlarge.gui.queue import row_text
from neural_enlarge.gui.window import Window

PATIENCE_MS = 90_000


def picture(path, size=(40, 30), channels=3, seed=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], channels), np.uint8)
    Image.fromarray(pixels).save(path, **options)
    return path


def folder_of(path, count):
    for number in range(count):
        picture(path / f"{number}.png", seed=number)
    return path


def files_in(folder):
    # Unlike `rglob`, a walk passes over a subfolder that is being removed.
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def pixels_of(image):
    if not isinstance(image, QImage):
        with Image.open(image) as opened:
            return np.asarray(opened.convert("RGB"))
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


class User:
    def __init__(self, qtbot):
        self.qtbot, self.window, self._gate = qtbot, Window(), threading.Event()
        self._patches = ExitStack()
        self.controller = Controller(self.window)
        self.queue, self.viewer = self.window.queue, self.window.pane.viewer
        with qtbot.waitSignal(self.controller.autosave.restored, timeout=PATIENCE_MS):
            self.window.show()
        self.window.activateWindow()

    def quit(self):
        if self.window:
            self.release()
            self.window.close_without_asking()
            self.window.wait_for_threads()
            self._patches.close()
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = None

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def drop_data(self, data, on=None):
        """Through the native window, so that Qt picks the receiver as it does for a real drop."""
        point = on.mapTo(self.window, on.rect().center()) if on else QPoint(400, 300)
        actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        rest = actions, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window.windowHandle(), kind(point.toPointF(), *rest))

    def drop(self, *paths, rows=None, on=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        self.drop_data(data, on)
        if rows is not None:
            self.wait(lambda: len(self.queue.items) == rows)

    def click(self, button, within=None):
        if isinstance(button, str):
            buttons = (within or self.window).findChildren(QAbstractButton)
            [button] = [b for b in buttons if b.isVisible() and b.text().replace("&", "") == button]
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def command(self, name):
        assert self.window.commands[name].isEnabled()
        self.window.commands[name].trigger()

    def pick(self, choice, value):
        """Open a menu, move to the value and press Enter."""
        choice.showPopup()
        choice.view().setCurrentIndex(choice.model().index(choice.findData(value), 0))
        self.qtbot.keyClick(choice.view(), Qt.Key.Key_Return)

    def type(self, control, text):
        """In place of what the field holds, and then Tab."""
        self.window.activateWindow()
        control.setFocus()
        self.wait(control.hasFocus)
        self.qtbot.keyClick(control, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        self.qtbot.keyClick(control, Qt.Key.Key_Backspace)
        self.qtbot.keyClicks(control, text)
        self.qtbot.keyClick(control, Qt.Key.Key_Tab)

    def click_row(self, title, modifier=Qt.KeyboardModifier.NoModifier, x=120):
        view = self.window.queue_panel.view
        index = view.rows.index(self.rows.index(title))
        view.scrollTo(index)
        point = QPoint(x, view.visualRect(index).center().y())
        self.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, modifier, point)

    def dialog(self, kind=QDialog):
        def shown():
            return [each for each in self.window.findChildren(kind) if each.isVisible()]

        self.wait(shown)
        return shown()[-1]

    def answer(self, text):
        self.click(text, self.dialog())

    def choose_path(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def start(self):
        self.click(self.window.run_bar.start)

    def finish(self):
        self.wait(lambda: self.window.runner.run is None)

    def run(self):
        self.start()
        self.finish()

    def hold_at(self, number):
        """Start, and keep the real engine waiting before its `number`th picture until `release`."""
        enlarge, reached, self.pictures_begun = Enlarger.enlarge_many, threading.Event(), 0

        def held(*arguments, **options):
            self.pictures_begun += 1
            if self.pictures_begun == number:
                reached.set()
                self._gate.wait()
            return enlarge(*arguments, **options)

        self._patches.enter_context(patch.object(Enlarger, "enlarge_many", held))
        self.start()
        self.wait(reached.is_set)

    def release(self):
        self._gate.set()

    def preview(self, side=1):
        """The side's patch, once it is complete and covers what is in view."""

        def is_complete():
            shown = self.viewer.scene.sides[side]
            return shown.patch and "enlarging" not in shown.caption and self.viewer.scene.original

        self.wait(is_complete)
        return self.viewer.scene.sides[side].patch

    def told(self, text):
        self.wait(lambda: self.window.banner.isVisible() and text in self.window.banner.text.text())

    @property
    def settings(self):
        return self.queue.settings

    @property
    def rows(self):
        """The headings and names in the queue, from the top."""
        rows = self.window.queue_panel.view.rows
        return [rows.index(number).data().replace(os.sep, "/") for number in range(rows.rowCount())]

    def row_status(self, name):
        [item] = [item for item in self.queue.items if item.path.name == name]
        return row_text.status(item, self.queue.is_outdated(item))

    @property
    def statuses(self):
        return {item.path.name: item.status for item in self.queue.items}
