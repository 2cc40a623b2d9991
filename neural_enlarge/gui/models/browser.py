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

from neural_enlarge.gui.common import dialogs, theme, words
from neural_enlarge.gui.common.widgets import STRETCH, button, column, label, named, row
from neural_enlarge.gui.common.words import APP_NAME, tr
from neural_enlarge.gui.models.library import Library
from neural_enlarge.gui.models.menu import DownloadBar, entry_for, model_purpose
from neural_enlarge.models.files import MODEL_SUFFIXES
from neural_enlarge.models.library.catalogue import CatalogueEntry, catalogue

NAME = Qt.ItemDataRole.UserRole
COLUMNS = tr("Model"), tr("Good for"), tr("Size"), tr("Speed"), tr("Author"), tr("Licence")


class ModelBrowser(QDialog):
    chosen = Signal(str)

    def __init__(self, parent: QWidget, library: Library) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Models"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(self.screen().availableSize().boundedTo(QSize(1200, 480)))
        self._library = library
        self.table = named(QTreeWidget(), tr("Models"))
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(COLUMNS)
        figure = tr("The work is given as a multiple of the quickest download's")
        self.table.headerItem().setToolTip(COLUMNS.index(tr("Speed")), figure)
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.use = button("", self._use, "primary")
        self.remove = button("", self._remove)
        self.problem = label(role="bad", wrap=True)
        hint = tr(
            "Downloads come from their authors' pages. You can also add Compact, ESRGAN and SPAN "
            "models of your own, or a folder of them such as Upscayl's."
        )
        buttons = row(
            button(tr("Add a file…"), self._add_files),
            button(tr("Add a folder…"), self._add_folder),
            self.remove,
            STRETCH,
            button(tr("Close"), self.reject),
            self.use,
        )
        parts = label(hint, "muted", wrap=True), self.table, DownloadBar(library), self.problem
        self.setLayout(column(*parts, buttons, margin=16, spacing=10))
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)
        self.table.currentItemChanged.connect(self._enable)
        self.table.itemActivated.connect(self._use)
        library.changed.connect(self._fill)
        library.failed.connect(self._show_problem)
        self._fill()
        library.refresh()

    @property
    def current(self) -> str:
        item = self.table.currentItem()
        return item.data(0, NAME) if item else "standard"

    def _fill(self) -> None:
        before, models = self.current, self._library.models
        self.table.clear()
        for name in dict.fromkeys([*models, *(entry.name for entry in catalogue())]):
            item = QTreeWidgetItem(self.table, [name, model_purpose(name), *self._facts(name)])
            item.setData(0, NAME, name)
            item.setIcon(0, theme.icon("done" if name in models else "download"))
            item.setToolTip(1, words.tooltip(item.text(1)))
            if name == before or self.table.currentItem() is None:
                self.table.setCurrentItem(item)

    def _facts(self, name: str) -> list[str]:
        if entry := entry_for(name):
            return [entry.size_text, _speed(entry), entry.author, entry.licence]
        if self._library.models[name].source == "bundled":
            return [tr("built in"), tr("very quick"), APP_NAME, "CC-BY-SA-4.0"]
        return []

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


def _speed(entry: CatalogueEntry) -> str:
    times = round(entry.relative_time)
    word = tr("moderate") if times < 4 else tr("slow") if times < 15 else tr("very slow")
    return tr("{} ({}× the work)").format(word, times) if times > 1 else word
