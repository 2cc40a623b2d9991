"""A dialog that lists every model: bundled, added, and in the catalogue."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.gui.common import dialogs, theme, words
from neural_enlarge.gui.common.widgets import STRETCH, button, column, label, named, row
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.models.library import Library
from neural_enlarge.gui.models.menu import DownloadBar
from neural_enlarge.gui.models.sample_delegate import DETAIL, NAME, SampleDelegate
from neural_enlarge.gui.models.titles import (
    entry_for,
    kind_text,
    model_purpose,
    model_title,
    speed_text,
)
from neural_enlarge.models.files import MODEL_SUFFIXES
from neural_enlarge.models.library.catalogue import catalogue

COLUMNS = tr("Before and after"), tr("Design and scale"), tr("Speed"), tr("From")


class ModelBrowser(QDialog):
    chosen = Signal(str)

    def __init__(self, parent: QWidget, library: Library, in_use: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Models"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(self.screen().availableSize().boundedTo(QSize(1180, 680)))
        self._library, self._reading = library, CancelToken()
        self._rows: dict[str, QTreeWidgetItem] = {}
        self.table = named(QTreeWidget(), tr("Models"))
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(COLUMNS)
        self.table.setItemDelegateForColumn(0, SampleDelegate(library, self.table))
        self.table.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.use = button("", self._use, "primary")
        self.remove = button("", self._remove)
        self.problem = label(role="bad", wrap=True)
        hint = tr(
            "Each sample is a spot of the selected picture, before and after. Downloads come from "
            "their authors' pages. You can also add Compact, ESRGAN and SPAN models of your own, "
            "or a folder of them such as Upscayl's."
        )
        buttons = row(
            button(tr("Add a file…"), self._add_files),
            button(tr("Add a folder…"), self._add_folder),
            self.remove,
            STRETCH,
            button(tr("Close"), self.reject),
            self.use,
        )
        parts = (
            label(hint, "muted", wrap=True),
            self.table,
            DownloadBar(library, self),
            self.problem,
        )
        self.setLayout(column(*parts, buttons, margin=16, spacing=10))
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)
        self.table.currentItemChanged.connect(self._enable)
        self.table.itemActivated.connect(self._use)
        library.changed.connect(self._fill)
        library.failed.connect(self._show_problem)
        library.facts_read.connect(self._describe)
        library.sample_made.connect(self.table.viewport().update)
        self._fill(in_use)
        library.refresh()
        library.samples_wanted.emit(True)

    def done(self, result: int) -> None:
        self._reading.cancel()
        self._library.samples_wanted.emit(False)
        super().done(result)

    @property
    def current(self) -> str:
        item = self.table.currentItem()
        return item.data(0, NAME) if item else ""

    def _fill(self, first_choice: str = "") -> None:
        before = self.current or first_choice
        self.table.clear()
        names = dict.fromkeys([*self._library.models, *(entry.name for entry in catalogue())])
        self._rows = {name: QTreeWidgetItem(self.table) for name in names}
        for name, item in self._rows.items():
            item.setData(0, NAME, name)
            item.setIcon(0, theme.icon("download"))
            self._describe(name)
        self.table.setCurrentItem(self._rows.get(before) or next(iter(self._rows.values())))
        self._library.read_facts(names, self._reading)

    def _describe(self, name: str) -> None:
        if (item := self._rows.get(name)) is None:
            return
        facts, model, entry = (
            self._library.facts.get(name),
            self._library.models.get(name),
            entry_for(name),
        )
        purpose = model_purpose(name, facts)
        if entry:
            source = f"{entry.author}\n{entry.licence}, {entry.size_text}"
        elif model and model.path:
            source = tr("Added by you")
            purpose = (facts and facts.problem) or str(model.path)
        else:
            source = tr("Built in") + "\nCC-BY-SA-4.0" * bool(facts and facts.scales)
        known = [kind_text(facts), speed_text(facts).replace(": ", ":\n")] if facts else ["", ""]
        for number, text in enumerate([name if entry else model_title(name), *known, source]):
            item.setText(number, text)
        item.setData(0, DETAIL, purpose)
        item.setToolTip(0, words.tooltip(purpose))

    def _enable(self) -> None:
        model = self._library.models.get(self.current)
        self.use.setText(tr("Use this model") if model else tr("Download and use"))
        is_linked = model and model.source == "folder"
        self.remove.setText(tr("Stop listing its folder") if is_linked else tr("Remove"))
        self.remove.setEnabled(bool(model and model.path))
        self.problem.hide()

    def _show_problem(self, text: str) -> None:
        self.problem.setText(words.sentence(text))
        self.problem.show()

    def _use(self) -> None:
        if self.current in self._library.models:
            self.chosen.emit(self.current)
            self.accept()
        elif entry := entry_for(self.current):
            self._library.download(entry)

    def _remove(self) -> None:
        model = self._library.models[self.current]
        is_linked = model.path and model.source == "folder"
        self._library.remove(model.path.parent if model.path and is_linked else model.name)

    def _add_files(self) -> None:
        def add(paths: list[Path]) -> None:
            for path in paths:
                self._library.add(path)

        dialogs.choose_files(self, tr("Add Models"), tr("Models"), MODEL_SUFFIXES, add)

    def _add_folder(self) -> None:
        dialogs.choose_folder(self, tr("Add a Folder of Models"), self._library.add)
