"""Listing, adding, removing and downloading models, off the window's thread."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from neural_enlarge.batch.planning.task import reason_for
from neural_enlarge.gui.common.background import Background, Cancelled, ignore
from neural_enlarge.models.library.catalogue import CatalogueEntry
from neural_enlarge.models.library.download import download_model
from neural_enlarge.models.library.library import (
    BUNDLED,
    ListedModel,
    add_model,
    list_models,
    load_model,
    remove_model,
)


class Library(QObject):
    changed = Signal()
    arrived = Signal(str)  # the name of a model that was just added or downloaded
    left = Signal(str)  # the name of a model that is no longer there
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

    def if_it_takes_a_level(self, name: str, then: Callable[[], object]) -> None:
        """Most models from elsewhere cannot be told how much noise to remove."""

        def takes_level() -> bool:
            return next(iter(load_model(name).networks.values())).takes_level

        # The preview reports a model that cannot be read.
        self._files.submit(takes_level, lambda takes: takes and then(), ignore)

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
        before, self.models = self.models, {model.name: model for model in models}
        for name in before.keys() - self.models.keys():
            self.left.emit(name)
        self.changed.emit()
        if len(arrived) == 1:
            self.arrived.emit(arrived[0].name)

    def _fail(self, error: Exception) -> None:
        self.failed.emit(reason_for(error))
