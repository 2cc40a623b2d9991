"""The models as the window offers them: in plain words, with one-click downloads."""

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.widgets import (
    CommandComboBox,
    ElidedLabel,
    button,
    column,
    label,
    row,
)
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.models.library import Library
from neural_enlarge.gui.models.sample_delegate import DETAIL, SampleDelegate
from neural_enlarge.gui.models.titles import entry_for, model_purpose, model_title
from neural_enlarge.models.library.catalogue import CatalogueEntry, catalogue
from neural_enlarge.models.library.library import BUNDLED, PIXELS
from neural_enlarge.settings import Settings

BROWSE = "\0browse"


class DownloadBar(QWidget):
    """Visible while a model is being downloaded."""

    def __init__(self, library: Library, parent: QWidget) -> None:
        super().__init__(parent)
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
        self._reading = CancelToken()
        self.choice = CommandComboBox(tr("Model"))
        self._library, self._purpose = library, label(role="muted", wrap=True)
        self.setLayout(column(self.choice, self._purpose, DownloadBar(library, self), spacing=4))
        self.setFocusProxy(self.choice)
        self.choice.setItemDelegate(SampleDelegate(library, self.choice))
        self.choice.view().installEventFilter(self)
        self.choice.activated.connect(self._activated)
        library.sample_made.connect(self.choice.view().viewport().update)
        library.facts_read.connect(self._facts_read)
        library.changed.connect(self._fill)
        library.arrived.connect(self.choose)
        library.left.connect(self._fall_back)
        self._fill()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            is_open = event.type() == QEvent.Type.Show
            self._reading.cancel()
            self._reading = CancelToken()
            self._library.read_facts(self._library.models if is_open else (), self._reading)
            self._library.samples_wanted.emit(is_open)
        return False

    def choose(self, name: str) -> None:
        facts = self._library.facts.get(name)
        self.model = name
        self.takes_level = facts.takes_level if facts else name in BUNDLED and name != PIXELS
        self._fill()
        self.changed.emit()

    def _facts_read(self, name: str) -> None:
        facts = self._library.facts[name]
        if (index := self.choice.findData(name)) >= 0:
            self.choice.setItemData(index, model_purpose(name, facts), DETAIL)
        if name == self.model:
            self._purpose.setText(model_purpose(name, facts))
            if facts.takes_level != self.takes_level:
                self.takes_level = facts.takes_level
                self.changed.emit()

    def _fall_back(self, gone: str) -> None:
        if gone == self.model:
            self.choose(Settings.model)

    def _fill(self) -> None:
        offered = [entry.name for entry in catalogue() if entry.menu]
        with QSignalBlocker(self.choice):
            self.choice.clear()
            for name in dict.fromkeys([*self._library.models, self.model, *offered]):
                self._add(name)
            self.choice.addItem(tr("More models…"), BROWSE)
        self.choice.choose(self.model)
        self._purpose.setText(model_purpose(self.model, self._library.facts.get(self.model)))
        if self.model not in BUNDLED:
            self._library.read_facts([self.model])

    def _add(self, name: str) -> None:
        if entry := self._missing(name):
            text = tr("{}, {} download").format(model_title(name), entry.size_text)
            self.choice.addItem(theme.icon("download"), text, name)
        else:
            self.choice.addItem(model_title(name), name)
        purpose = model_purpose(name, self._library.facts.get(name))
        self.choice.setItemData(self.choice.count() - 1, purpose, DETAIL)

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
