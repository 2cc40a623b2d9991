"""The queue on screen: selecting, folding, and dragging results out."""

from itertools import groupby
from pathlib import Path

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPoint,
    Qt,
    Signal,
)
from PySide6.QtGui import QDrag, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.queue.item import Item
from neural_enlarge.gui.queue.model import Queue
from neural_enlarge.gui.queue.results import as_files
from neural_enlarge.gui.queue.row_painter import ARROW_WIDTH, RowPainter
from neural_enlarge.gui.queue.rows import Folder, Row, Rows
from neural_enlarge.gui.queue.thumbnails import Thumbnails

Select = QItemSelectionModel.SelectionFlag


class QueueView(QTableView):
    """A table of one column, since a list view visits every row whenever one is added."""

    selection_changed = Signal()  # the selected pictures, or the current one
    space_held = Signal(bool)

    def __init__(self, queue: Queue) -> None:
        super().__init__()
        self.rows, self.thumbnails = Rows(queue), Thumbnails(self)
        self._queue = queue
        self._painter = RowPainter(self, queue, self.rows, self.thumbnails)
        self._current: Path | None = None
        self._headings: list[int] = []
        self._pressed: QPoint | None = None
        self._before_reset: tuple[set[Row], Row | None, int, int] | None = None
        self.setModel(self.rows)
        self.setItemDelegate(self._painter)
        self.setAccessibleName(tr("Queue"))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setDefaultSectionSize(3 * self.fontMetrics().height() + 22)
        for signal in (self.thumbnails.arrived, queue.edited, queue.progressed):
            signal.connect(self.viewport().update)
        self.selectionModel().currentChanged.connect(self._selection_changed)
        self.selectionModel().selectionChanged.connect(self._selection_changed)
        self.rows.rowsInserted.connect(lambda _, first, last: self._rows_added(first))
        self.rows.modelAboutToBeReset.connect(self._remember_selection)
        self.rows.modelReset.connect(self._restore_selection)

    @property
    def current(self) -> Item | None:
        """The picture in the viewer."""
        return self._queue.by_path.get(self._current) if self._current else None

    @property
    def selected(self) -> list[Item]:
        """With nothing selected, the current picture."""
        items = filter(None, map(self._queue.by_path.get, self._painter.selected))
        return list(items) or list(filter(None, [self.current]))

    @property
    def has_folder_selected(self) -> bool:
        return any(isinstance(row, Folder) for row in self._selected_rows())

    def select(self, position: int) -> None:
        """The picture at this position in the queue."""
        self.reveal(self._queue.items[position])

    def reveal(self, item: Item) -> None:
        index = self.rows.index(self.rows.reveal(item))
        self.selectionModel().setCurrentIndex(index, Select.ClearAndSelect)

    def selected_results(self) -> list[Path]:
        return [item.output for item in self.selected if item.output]

    def _row(self, number: int) -> Row | None:
        return self.rows.rows[number] if number >= 0 else None

    def _selected_rows(self) -> list[Row]:
        spans = sorted((s.top(), s.bottom()) for s in self.selectionModel().selection().toList())
        return [row for top, bottom in spans for row in self.rows.rows[top : bottom + 1]]

    def _selection_changed(self) -> None:
        if self._before_reset is None:
            row = self._row(self.currentIndex().row())
            self._current = row.shown[0] if isinstance(row, Folder) else row
            self._painter.selected = self.rows.pictures_of(self._selected_rows())
            self.viewport().update()
            self.selection_changed.emit()

    def _rows_added(self, first: int) -> None:
        height = self.fontMetrics().height() + 14
        self.setUpdatesEnabled(False)  # or each heading would lay out all the rows again
        while self._headings and self._headings[-1] >= first:  # heights outlast a reset
            self.setRowHeight(self._headings.pop(), self.verticalHeader().defaultSectionSize())
        for number, row in enumerate(self.rows.rows[first:], first):
            if isinstance(row, Folder):
                self._headings.append(number)
                self.setRowHeight(number, height)
        self.setUpdatesEnabled(True)
        if self.currentIndex().isValid():
            self._selection_changed()  # a selected folder may have grown
        elif self._before_reset is None:
            self._select_picture_near(0)

    def _select_picture_near(self, number: int) -> None:
        rows = self.rows.rows
        number = min(number, len(rows) - 1)
        near = (*range(number, len(rows)), *range(number, -1, -1)) if rows else ()
        number = next((n for n in near if isinstance(rows[n], Path)), number)
        self.selectionModel().setCurrentIndex(self.rows.index(number), Select.ClearAndSelect)

    def _remember_selection(self) -> None:
        number, scrolled = self.currentIndex().row(), self.verticalScrollBar().value()
        self._before_reset = set(self._selected_rows()), self._row(number), number, scrolled

    def _restore_selection(self) -> None:
        assert self._before_reset is not None
        (chosen, current, number, scrolled), rows = self._before_reset, self.rows.rows
        self._rows_added(0)
        if current and current in rows:
            selection, top = QItemSelection(), 0
            for is_chosen, span in groupby(rows, chosen.__contains__):
                first, top = top, top + len(list(span))
                if is_chosen:
                    selection.select(self.rows.index(first), self.rows.index(top - 1))
            index = self.rows.index(rows.index(current))
            self.selectionModel().setCurrentIndex(index, Select.NoUpdate)
            self.selectionModel().select(selection, Select.ClearAndSelect)
        else:
            self._select_picture_near(max(number, 0))
        self.updateGeometries()
        self.verticalScrollBar().setValue(scrolled)
        self._before_reset = None
        self._selection_changed()

    def event(self, event: QEvent) -> bool:
        """Space shows the original, as it does in the viewer."""
        if event.type() == QEvent.Type.FocusOut:
            self.space_held.emit(False)
        elif (
            isinstance(event, QKeyEvent)
            and event.key() == Qt.Key.Key_Space
            and not event.modifiers()
            and event.type() != QEvent.Type.ShortcutOverride
        ):
            self.space_held.emit(event.type() == QEvent.Type.KeyPress or event.isAutoRepeat())
            return True
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A banner or the filters take room, and must not push the current row out of sight."""
        was_in_view = 0 <= self.visualRect(self.currentIndex()).top() < event.oldSize().height()
        super().resizeEvent(event)
        if was_in_view and event.size().height() < event.oldSize().height():
            self.scrollTo(self.currentIndex())

    def moveCursor(
        self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier
    ) -> QModelIndex:
        """In a table, Home and End alone would stay within the row."""
        if action in (self.CursorAction.MoveHome, self.CursorAction.MoveEnd):
            modifiers |= Qt.KeyboardModifier.ControlModifier
        return super().moveCursor(action, modifiers)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self._row(self.currentIndex().row())
        if isinstance(row, Folder) and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.rows.collapse(row, event.key() == Qt.Key.Key_Left)
        else:
            super().keyPressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        row = self._row(self.indexAt(event.position().toPoint()).row())
        if isinstance(row, Folder):
            self.rows.collapse(row, not row.is_collapsed)
        else:
            super().mouseDoubleClickEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        row = self._row(self.indexAt(point).row())
        has_result = isinstance(row, Path) and self._queue.by_path[row].output
        self._pressed = point if has_result else None
        # With dragging on, Qt keeps a selection of several rows through the press.
        self.setDragEnabled(bool(has_result))
        if isinstance(row, Folder) and point.x() < ARROW_WIDTH:
            self.rows.collapse(row, not row.is_collapsed)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None or event.buttons() != Qt.MouseButton.LeftButton:
            super().mouseMoveEvent(event)
        elif (event.position().toPoint() - self._pressed).manhattanLength() >= (
            QApplication.startDragDistance()
        ):
            self._pressed = None
            drag = QDrag(self)
            drag.setMimeData(as_files(self.selected_results()))
            drag.setPixmap(theme.icon("picture").pixmap(32))
            drag.exec(Qt.DropAction.CopyAction)
