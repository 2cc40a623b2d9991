"""The queue as rows: grouped by folder, and filtered."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt

from neural_enlarge.batch.source import Source
from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.queue import row_text
from neural_enlarge.gui.queue.item import Item
from neural_enlarge.gui.queue.model import Queue

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole


@dataclass(eq=False)
class Folder:
    path: str  # ends in a separator; empty for pasted pictures
    title: str
    pictures: list[Path] = field(default_factory=list)
    shown: list[Path] = field(default_factory=list)  # those that pass the filter
    is_collapsed: bool = False


Row = Folder | Path


class Rows(QAbstractListModel):
    """A flat list with headings, since a tree view visits every row whenever one is added."""

    def __init__(self, queue: Queue) -> None:
        super().__init__(queue)
        self.rows: list[Row] = []
        self.tag: str | None = None  # only pictures with it are shown
        self._queue = queue
        self._folders: dict[str, Folder] = {}
        queue.added.connect(self._group)
        queue.removed.connect(self._drop_removed)
        for signal in (queue.edited, queue.progressed):
            signal.connect(lambda: self.tag and self._arrange())

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role in (Role.DisplayRole, Role.AccessibleTextRole):
            return row.title if isinstance(row, Folder) else row.name
        if role == Role.AccessibleDescriptionRole:
            return self._description(row)
        return words.tooltip(self._description(row)) if role == Role.ToolTipRole else None

    def show_only(self, tag: str | None) -> None:
        self.tag = tag
        self._arrange()

    def collapse(self, folder: Folder, is_collapsed: bool) -> None:
        folder.is_collapsed = is_collapsed
        self._arrange()

    def reveal(self, item: Item) -> int:
        """Its row, after undoing whatever hides it."""
        self._folders[_folder_path(item.source)].is_collapsed = False
        self.show_only(self.tag if self.tag in item.tags else None)
        return self.rows.index(item.path)

    def pictures_of(self, rows: Iterable[Row]) -> dict[Path, None]:
        """An ordered set. A folder stands for its subfolders too."""
        pictures: dict[Path, None] = {}
        chosen = set()
        for row in rows:
            if isinstance(row, Folder):
                chosen.add(row.path)
            else:
                pictures[row] = None
        for folder in self._folders.values() if chosen else ():
            if _is_within(folder.path, chosen):
                pictures.update(dict.fromkeys(folder.shown))
        return pictures

    def _description(self, row: Row) -> str:
        if isinstance(row, Folder):
            return f"{row.path or row.title}\n{words.pictures(len(row.shown))}"
        item = self._queue.by_path.get(row)
        return row_text.description(item, self._queue.is_outdated(item)) if item else ""

    def _group(self, items: list[Item]) -> None:
        for item in items:
            if (path := _folder_path(item.source)) not in self._folders:
                self._folders[path] = Folder(path, _folder_title(item.source))
            self._folders[path].pictures.append(item.path)
        self._arrange()

    def _drop_removed(self) -> None:
        for folder in self._folders.values():
            folder.pictures = [path for path in folder.pictures if path in self._queue.by_path]
        self._folders = {path: each for path, each in self._folders.items() if each.pictures}
        self._arrange()

    def _arrange(self) -> None:
        rows: list[Row] = []
        items, has_headings = self._queue.by_path, len(self._folders) > 1
        for folder in self._folders.values():
            folder.shown = folder.pictures
            if self.tag:
                folder.shown = [path for path in folder.pictures if self.tag in items[path].tags]
            if has_headings and folder.shown:
                rows.append(folder)
            if not (has_headings and folder.is_collapsed):
                rows += folder.shown
        if rows[: len(self.rows)] != self.rows:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        elif len(rows) > len(self.rows):
            self.beginInsertRows(QModelIndex(), len(self.rows), len(rows) - 1)
            self.rows = rows
            self.endInsertRows()


def _folder_path(source: Source) -> str:
    return "" if source.pasted else str(source.path).removesuffix(source.path.name)


def _folder_title(source: Source) -> str:
    """From the folder that was given downwards, as in `Holiday/Day 2`."""
    if source.pasted:
        return tr("Pasted")
    given = source.root or source.path.parent
    return given.name + _folder_path(source).removeprefix(str(given)).rstrip(os.sep) or str(given)


def _is_within(folder: str, others: set[str]) -> bool:
    while folder not in others:
        if not (folder := folder[: folder.rfind(os.sep, 0, -1) + 1]):
            return False
    return True
