"""The queue: which pictures are in it, and how each one ended."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
    Signal,
)

from neural_enlarge.batch.events import Result
from neural_enlarge.batch.planning.sources import Source
from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.words import tr

Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True, slots=True)
class Item:
    source: Source
    result: Result | None = None
    again: bool = False  # to be made anew even if its result is there

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def output(self) -> Path | None:
        return self.result.output if self.result else None

    @property
    def status(self) -> str:
        return self.result.status if self.result else "waiting"

    @property
    def status_text(self) -> str:
        if self.result is None:
            return tr("Waiting")
        if self.result.status == "done":
            return " · ".join([words.duration(self.result.seconds), *self.result.notes])
        return words.sentence(self.result.reason or "")

    @property
    def description(self) -> str:
        lines = [str(self.path)]
        if self.output:
            lines.append(tr("Saved as {}").format(self.output))
        return "\n".join([*lines, self.status_text])


class QueueModel(QAbstractListModel):
    """Each source file is in it once."""

    edited = Signal()  # pictures were added, removed or put back to wait
    removed = Signal(object)  # a list of items

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.items: list[Item] = []
        self.counts: Counter[str] = Counter()
        self.revision = 0  # rises with every change that is worth saving
        self.working: dict[Path, float] = {}  # how far each picture is that has been begun
        self._unannounced: set[int] = set()
        self._rows: dict[Path, int] = {}

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.items)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        item = self.items[index.row()]
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return item.path.name
        if role == Qt.ItemDataRole.AccessibleDescriptionRole:
            return item.description
        return words.tooltip(item.description) if role == Qt.ItemDataRole.ToolTipRole else None

    def row_of(self, path: Path) -> int | None:
        return self._rows.get(path)

    def with_status(self, *statuses: str) -> list[Item]:
        return [item for item in self.items if item.status in statuses]

    def add(self, items: Iterable[Item]) -> None:
        """Append the new ones. One that is here already takes the place of its older self."""
        new = {}
        for item in items:
            if (row := self._rows.get(item.path)) is None:
                new[item.path] = item
            else:
                self._put(row, item)
        if new:
            first = len(self.items)
            self.beginInsertRows(QModelIndex(), first, first + len(new) - 1)
            self._rows.update(zip(new, range(first, first + len(new)), strict=True))
            self.items += new.values()
            self.counts.update(item.status for item in new.values())
            self.revision += 1
            self.endInsertRows()
        self._announce()
        self.edited.emit()

    def wait_again(self, items: Iterable[Item], again: bool = False) -> None:
        self.add([Item(item.source, None, again) for item in items])

    def record(self, result: Result) -> None:
        """Views hear of it with the next `show_working`, so that a flood of results is cheap."""
        self.working.pop(result.source, None)
        if (row := self._rows.get(result.source)) is not None:
            item = self.items[row]
            if result.status != "skipped" or result.output != item.output:
                self._put(row, Item(item.source, result))

    def show_working(self, path: Path | None, fraction: float) -> None:
        """Those begun earlier are through the network, and being written."""
        before = self.working
        self.working = dict.fromkeys(before, 1.0) | ({path: fraction} if path else {})
        self._announce(key for key, value in self.working.items() if value != before.get(key))

    def show_idle(self) -> None:
        before, self.working = self.working, {}
        self._announce(before)

    def remove(self, items: Collection[Item]) -> None:
        gone = {item.path for item in items}
        self.beginResetModel()
        self._unannounced.clear()
        self.items = [item for item in self.items if item.path not in gone]
        self._rows = {item.path: row for row, item in enumerate(self.items)}
        self.counts = Counter(item.status for item in self.items)
        self.revision += 1
        self.endResetModel()
        self.removed.emit(items)
        self.edited.emit()

    def _put(self, row: int, item: Item) -> None:
        self.counts[self.items[row].status] -= 1
        self.counts[item.status] += 1
        self.revision += 1
        self.items[row] = item
        self._unannounced.add(row)

    def _announce(self, also: Iterable[Path] = ()) -> None:
        rows = self._unannounced | {self._rows[path] for path in also if path in self._rows}
        self._unannounced = set()
        if rows:
            self.dataChanged.emit(self.index(min(rows)), self.index(max(rows)))
