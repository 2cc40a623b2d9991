"""The left of the window: the queue, and what can be done with its rows."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.actions import QUEUE_MENU, ROW_MENU, Actions
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.widgets import STRETCH, column, heading, label, row, tool_button
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.queue import results
from neural_enlarge.gui.queue.model import Item, QueueModel
from neural_enlarge.gui.queue.view import QueueView

MOST_OPENED = 10


class QueuePanel(QWidget):
    shown_changed = Signal()  # another picture is the current one, or none is
    run_requested = Signal()
    failed = Signal(str)

    def __init__(self, queue: QueueModel, actions: Actions) -> None:
        super().__init__()
        self.view = QueueView(queue)
        self._queue, self._actions = queue, actions
        self._background = Background("clipboard", self)
        self._shown: Path | None = None
        self._count = label(role="muted")
        more = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        more.setIcon(theme.icon("more"))
        more.setAccessibleName(tr("Queue actions"))
        more.setMenu(actions.fill(QMenu(more), QUEUE_MENU))
        buttons = row(*(tool_button(actions[n]) for n in ("open", "open_folder")), more, spacing=0)
        top = row(6, heading(tr("Queue")), self._count, STRETCH, buttons, margin=8)
        self.setLayout(column(top, self.view, spacing=0))
        self.setMinimumWidth(200)
        row_menu = actions.fill(QMenu(self), ROW_MENU)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(
            lambda point: row_menu.popup(self.view.mapToGlobal(point))
        )
        actions.handle(
            remove=lambda: self.remove(self.view.selected),
            select_all=self.view.selectAll,
            clear_finished=lambda: self.remove(queue.with_status("done", "skipped")),
            clear_queue=lambda: self.remove(queue.items),
            retry=lambda: self._run(queue.with_status("failed"), again=False),
            again=lambda: self._run(self.view.selected, again=True),
            open_result=lambda: self._with_results(results.open_file, MOST_OPENED),
            show_result=lambda: self._with_results(results.show_in_folder, 1),
            copy=lambda: results.copy(self.view.selected_results(), self._background),
        )
        self.view.activated.connect(actions["open_result"].trigger)
        self.view.current_changed.connect(self._current_changed)
        self.view.selectionModel().selectionChanged.connect(self._enable)
        queue.dataChanged.connect(self._enable)
        queue.edited.connect(self._enable)
        queue.edited.connect(self._keep_a_current_row)
        self._enable()

    def reveal(self, path: Path) -> None:
        """Select a picture that was just given. It is read afresh, since it may have changed."""
        self.view.thumbnails.renew()
        self._shown = None
        self.view.select(self._queue.row_of(path) or 0)
        self.view.setFocus()
        self._current_changed()

    def remove(self, items: list[Item]) -> None:
        current, row_before = self.view.current, self.view.currentIndex().row()
        self._queue.remove(items)
        if current and self._queue.items:
            row_now = self._queue.row_of(current.path)
            self.view.select(row_before if row_now is None else row_now)
        self._current_changed()

    def showEvent(self, event: QShowEvent) -> None:
        self._enable()

    def hideEvent(self, event: QHideEvent) -> None:
        self._enable()

    def _keep_a_current_row(self) -> None:
        if self._queue.items and self._shown is None:
            self.view.select(0)

    def _current_changed(self) -> None:
        current = self.view.current
        if (path := current.path if current else None) != self._shown:
            self._shown = path
            self.shown_changed.emit()

    def _run(self, items: list[Item], again: bool) -> None:
        self.view.thumbnails.renew()
        self._queue.wait_again((item for item in items if item.result), again)
        self.run_requested.emit()

    def _with_results(self, action: Callable[[Path], None], most: int) -> None:
        for path in self.view.selected_results()[:most]:
            if path.exists():
                action(path)
            else:
                self.failed.emit(tr("The result {} has been moved or deleted.").format(path.name))

    def _enable(self) -> None:
        counts, selected = self._queue.counts, self.view.selected
        has_result = any(item.output for item in selected)
        self._count.setText(f"{len(self._queue.items):,}")
        self._actions.enable(
            remove=selected and self.isVisible(),  # Delete on the other tab must cost no row
            again=any(item.result for item in selected),
            open_result=has_result,
            show_result=has_result,
            copy=has_result,
            retry=counts["failed"],
            clear_finished=counts["done"] + counts["skipped"],
            clear_queue=self._queue.items,
            select_all=self._queue.items,
        )
