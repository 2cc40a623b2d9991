"""The models as the window offers them: in plain words, with one-click downloads."""

import threading
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from neural_enlarge.batch.task import reason_for
from neural_enlarge.gui import theme, words
from neural_enlarge.gui.background import Background, Cancelled
from neural_enlarge.gui.widgets import Choice, ElidedLabel, button, column, label, row
from neural_enlarge.gui.words import tr
from neural_enlarge.models.catalogue import CatalogueEntry, catalogue
from neural_enlarge.models.download import download_model
from neural_enlarge.models.files import is_model_file
from neural_enlarge.models.library import BUNDLED, ListedModel, add_model, list_models, remove_model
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
    return tr(purpose) if purpose else tr("A model that you added")


class Library(QObject):
    """The model library, kept off the window's thread."""

    changed = Signal()
    arrived = Signal(str)  # the name of a model that was just added or downloaded
    failed = Signal(str)
    download_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.models = {name: ListedModel(name, "bundled") for name in BUNDLED}
        self.downloading: CatalogueEntry | None = None
        self.downloaded_bytes = 0
        self._files = Background("models", self)
        self._network = Background("download", self)
        self._cancel = threading.Event()
        self.refresh()

    def refresh(self, arrived: list[ListedModel] | None = None) -> None:
        self._files.submit(list_models, partial(self._listed, arrived or []), self._fail)

    def add(self, path: Path) -> None:
        self._files.submit(partial(add_model, path), self.refresh, self._fail)

    def remove(self, name_or_folder: str | Path) -> None:
        self._files.submit(partial(remove_model, name_or_folder), self.refresh, self._fail)

    def download(self, entry: CatalogueEntry) -> None:
        self.cancel_download()
        cancel = self._cancel = threading.Event()

        def on_progress(done: int, total: int) -> None:
            if cancel.is_set() or self._network.closed:
                raise Cancelled
            self._network.post(show, entry, done)

        def show(entry: CatalogueEntry | None, done: int = 0) -> None:
            if not cancel.is_set():
                self.downloading, self.downloaded_bytes = entry, done
                self.download_changed.emit()

        def ended(outcome: ListedModel | Exception) -> None:
            show(None)
            if isinstance(outcome, ListedModel):
                self.refresh([] if cancel.is_set() else [outcome])
            elif not cancel.is_set():
                self._fail(outcome)

        show(entry)
        self._network.submit(partial(download_model, entry, on_progress), ended, ended)

    def cancel_download(self) -> None:
        self._cancel.set()
        self.downloading = None
        self.download_changed.emit()

    def _listed(self, arrived: list[ListedModel], models: list[ListedModel]) -> None:
        self.models = {model.name: model for model in models}
        self.changed.emit()
        if len(arrived) == 1:
            self.arrived.emit(arrived[0].name)

    def _fail(self, error: Exception) -> None:
        self.failed.emit(reason_for(error))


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
        self.model = Settings.model
        self.choice = Choice(tr("Model"))
        self._library, self._purpose = library, label(role="muted", wrap=True)
        self.setLayout(column(self.choice, self._purpose, DownloadBar(library), spacing=4))
        self.setFocusProxy(self.choice)
        self.choice.activated.connect(self._activated)
        library.changed.connect(self._fill)
        library.arrived.connect(self.choose)
        self._fill()

    def choose(self, name: str) -> None:
        self.model = name
        self._fill()
        self.changed.emit()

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
