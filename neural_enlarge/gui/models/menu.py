"""The models as the window offers them: in plain words, with one-click downloads."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from neural_enlarge.gui.common import theme, words
from neural_enlarge.gui.common.widgets import Choice, ElidedLabel, button, column, label, row
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.models.library import Library
from neural_enlarge.models.files import is_model_file
from neural_enlarge.models.library.catalogue import CatalogueEntry, catalogue
from neural_enlarge.models.library.library import BUNDLED
from neural_enlarge.settings import Settings

BROWSE = "\0browse"


def entry_for(name: str) -> CatalogueEntry | None:
    return next((entry for entry in catalogue() if entry.name == name), None)


def model_title(name: str) -> str:
    if (entry := entry_for(name)) and entry.menu:
        return tr(entry.menu)
    titles = {"standard": tr("Standard"), "fast": tr("Fast")}
    return titles.get(name) or (Path(name).stem if is_model_file(Path(name)) else name)


def model_purpose(name: str) -> str:
    entry = entry_for(name)
    purpose = entry.purpose if entry else BUNDLED.get(name)
    return tr(purpose) if purpose else tr("A model of your own")


class DownloadBar(QWidget):
    """Visible while a model is being downloaded."""

    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library = library
        self._text, self._bar = ElidedLabel("muted"), QProgressBar(textVisible=False)
        self._bar.setAccessibleName(tr("Download"))
        self.cancel = button(tr("Cancel"), library.cancel_download)
        self.setLayout(row(column(self._text, self._bar, spacing=4), self.cancel))
        library.download_changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        entry, done = self._library.downloading, self._library.downloaded_bytes
        self.setHidden(entry is None)
        if entry:
            self._bar.setValue(100 * done // entry.size)
            self._text.setText(tr("Downloading {}").format(entry.size_text))


class ModelMenu(QWidget):
    changed = Signal()
    browse_requested = Signal()

    def __init__(self, library: Library) -> None:
        super().__init__()
        self.model, self.takes_level = Settings.model, True
        self.choice = Choice(tr("Model"))
        self._library, self._purpose = library, label(role="muted", wrap=True)
        self.setLayout(column(self.choice, self._purpose, DownloadBar(library), spacing=4))
        self.setFocusProxy(self.choice)
        self.choice.activated.connect(self._activated)
        library.changed.connect(self._fill)
        library.arrived.connect(self.choose)
        library.left.connect(self._fall_back)
        self._fill()

    def choose(self, name: str) -> None:
        self.model, self.takes_level = name, name in BUNDLED
        if not self.takes_level:
            self._library.if_it_takes_a_level(name, partial(self._takes_level, name))
        self._fill()
        self.changed.emit()

    def _takes_level(self, name: str) -> None:
        if name == self.model:
            self.takes_level = True
            self.changed.emit()

    def _fall_back(self, gone: str) -> None:
        if gone == self.model:
            self.choose(Settings.model)

    def _fill(self) -> None:
        offered = [entry.name for entry in catalogue() if entry.menu]
        others = [*self._library.models, self.model]
        groups = [*BUNDLED], offered, [n for n in others if n not in (*BUNDLED, *offered)]
        with QSignalBlocker(self.choice):
            self.choice.clear()
            for names in filter(None, groups):
                for name in dict.fromkeys(names):
                    self._add(name)
            self.choice.addItem(tr("More models…"), BROWSE)
        self.choice.choose(self.model)
        self._purpose.setText(model_purpose(self.model))

    def _add(self, name: str) -> None:
        if entry := self._missing(name):
            text = tr("{}, {} download").format(model_title(name), entry.size_text)
            self.choice.addItem(theme.icon("download"), text, name)
        else:
            self.choice.addItem(model_title(name), name)
        tip = words.tooltip(model_purpose(name))
        self.choice.setItemData(self.choice.count() - 1, tip, Qt.ItemDataRole.ToolTipRole)

    def _missing(self, name: str) -> CatalogueEntry | None:
        return None if name in self._library.models else entry_for(name)

    def _activated(self) -> None:
        name = self.choice.currentData()
        self.choice.choose(self.model)
        if name == BROWSE:
            self.browse_requested.emit()
        elif entry := self._missing(name):
            self._library.download(entry)
        else:
            self.choose(name)
