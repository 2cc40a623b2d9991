"""Remembers how the window looked: its place, its panels, its theme and the view's layout."""

import json
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QByteArray, QObject, QSettings

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.window import Window
from neural_enlarge.locations import data_folder


class ViewMemory(QObject):
    """Apart from the queue's file, so that it can be read before the window is shown."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._file = QSettings(str(data_folder() / "view.ini"), QSettings.Format.IniFormat, self)
        for name in theme.THEMES:
            window.commands.handle(**{f"{name}_theme": partial(self._choose_theme, name)})
        self._restore()
        window.closing.connect(self._save)

    def _choose_theme(self, name: str) -> None:
        theme.choose(name)
        self._file.setValue("theme", name)

    def _restore(self) -> None:
        w, stored = self._window, self._file.value
        name = next((name for name in theme.THEMES if name == stored("theme")), theme.THEMES[0])
        theme.choose(name)
        w.commands[f"{name}_theme"].setChecked(True)
        for key, restore in (("geometry", w.restoreGeometry), ("panels", w.splitter.restoreState)):
            if isinstance(value := stored(key), QByteArray):
                restore(value)
        w.panel.more.setChecked(stored("more_options") in (True, "true"))
        with suppress(ValueError, TypeError):  # a damaged file costs only the look
            w.pane.restore_view(dict(json.loads(str(stored("preview")))))

    def _save(self) -> None:
        w = self._window
        self._file.setValue("geometry", w.saveGeometry())
        if not w.queue_panel.isHidden():  # hidden, it has no width to remember
            self._file.setValue("panels", w.splitter.saveState())
        self._file.setValue("more_options", w.panel.more.isChecked())
        self._file.setValue("preview", json.dumps(w.pane.view_state()))
        self._file.sync()
