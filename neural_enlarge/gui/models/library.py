"""Listing, adding, removing and downloading models, off the window's thread."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.errors import reason_for
from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.models.titles import ModelFacts, entry_for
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
    facts_read = Signal(str)
    samples_wanted = Signal(bool)  # whether a list that shows them is open
    sample_made = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.models = {name: ListedModel(name, "bundled") for name in BUNDLED}
        self.facts: dict[str, ModelFacts] = {}
        self.samples: dict[str, QImage] = {}  # each a before and an after, side by side
        self.downloading: CatalogueEntry | None = None
        self.downloaded_bytes = 0
        self._files = Background("models", self)
        self._reader = Background("model facts", self)
        self._network = Background("download", self)
        self._download = CancelToken()
        self.refresh()

    def refresh(self, arrived: list[ListedModel] | None = None) -> None:
        self._files.submit(list_models, partial(self._listed, arrived or []), self._fail)

    def add(self, path: Path) -> None:
        self._files.submit(partial(add_model, path), self.refresh, self._fail)

    def remove(self, name_or_folder: str | Path) -> None:
        self._files.submit(partial(remove_model, name_or_folder), self.refresh, self._fail)

    def read_facts(self, names: Iterable[str], cancel: CancelToken | None = None) -> None:
        """`facts_read` follows for each whose facts are not yet known."""

        def read(name: str, is_installed: bool) -> ModelFacts:
            if cancel:
                cancel.check()
            return self.facts.get(name) or _facts_of(name, is_installed)

        def keep(name: str, outcome: ModelFacts | Exception) -> None:
            if isinstance(outcome, Exception):
                outcome = ModelFacts(problem=words.sentence(reason_for(outcome)))
            self.facts[name] = outcome
            self.facts_read.emit(name)

        for name in names:
            if name not in self.facts:
                ended = partial(keep, name)
                self._reader.submit(partial(read, name, name in self.models), ended, ended)

    def keep_sample(self, name: str, sample: QImage) -> None:
        self.samples[name] = sample
        self.sample_made.emit()

    def download(self, entry: CatalogueEntry) -> None:
        self.cancel_download()
        cancel = self._download = CancelToken(self._network.token)

        def on_progress(done: int, total: int) -> None:
            cancel.check()
            self._network.post(show, entry, done)

        def show(entry: CatalogueEntry | None, done: int = 0) -> None:
            if not cancel.cancelled:
                self.downloading, self.downloaded_bytes = entry, done
                self.download_changed.emit()

        def ended(outcome: ListedModel | Exception) -> None:
            show(None)
            if isinstance(outcome, ListedModel):
                self.refresh([] if cancel.cancelled else [outcome])
            elif not cancel.cancelled:
                self._fail(outcome)

        show(entry)
        self._network.submit(partial(download_model, entry, on_progress), ended, ended)

    def cancel_download(self) -> None:
        self._download.cancel()
        self.downloading = None
        self.download_changed.emit()

    def _listed(self, arrived: list[ListedModel], models: list[ListedModel]) -> None:
        before, self.models = self.models, {model.name: model for model in models}
        for name in before.keys() | self.models.keys():
            if before.get(name) != self.models.get(name):
                self.facts.pop(name, None)
                self.samples.pop(name, None)
        for name in before.keys() - self.models.keys():
            self.left.emit(name)
        self.changed.emit()
        if len(arrived) == 1:
            self.arrived.emit(arrived[0].name)

    def _fail(self, error: Exception) -> None:
        self.failed.emit(reason_for(error))


def _facts_of(name: str, is_installed: bool) -> ModelFacts:
    standard = load_model("standard").specs[4].multiply_adds
    if not is_installed and (entry := entry_for(name)):
        return ModelFacts(entry.architecture, (entry.scale,), entry.multiply_adds / standard)
    model = load_model(name)
    if not model.specs:
        return ModelFacts(takes_level=model.takes_level)
    spec = model.specs[max(model.specs)]
    work = spec.multiply_adds / standard
    return ModelFacts(spec.architecture, tuple(model.specs), work, model.takes_level)
