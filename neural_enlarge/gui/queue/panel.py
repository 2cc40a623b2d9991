"""The left of the window: the queue, its filter, and what can be done with its rows."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.actions import QUEUE_MENU, ROW_MENU, Actions
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.widgets import (
    STRETCH,
    Segments,
    column,
    frame,
    heading,
    label,
    row,
    tool_button,
)
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.queue import results
from neural_enlarge.gui.queue.model import Queue
from neural_enlarge.gui.queue.view import QueueView

MOST_OPENED = 10
FILTERS = {None: tr("All"), "failed": tr("Failed ({:,})"), "noted": tr("Notes ({:,})")}


class QueuePanel(QWidget):
    failed = Signal(str)

    def __init__(self, queue: Queue, actions: Actions) -> None:
        super().__init__()
        self.view, self.filter = QueueView(queue), Segments(tr("Show"), FILTERS)
        self._queue, self._actions = queue, actions
        self._background = Background("clipboard", self)
        self._count = label(role="muted")
        more = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        more.setIcon(theme.icon("more"))
        more.setAccessibleName(tr("Queue actions"))
        more.setMenu(actions.fill(QMenu(more), QUEUE_MENU))
        buttons = row(*(tool_button(actions[n]) for n in ("open", "open_folder")), more, spacing=0)
        top = row(6, heading(tr("Queue")), self._count, STRETCH, buttons, margin=8)
        self._filter_bar = frame(column(row(8, self.filter, 8, spacing=0), 6, spacing=0))
        self.setLayout(column(top, self._filter_bar, self.view, spacing=0))
        self.setMinimumWidth(200)
        row_menu = actions.fill(QMenu(self), ROW_MENU)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(
            lambda point: row_menu.popup(self.view.mapToGlobal(point))
        )
        actions.handle(
            remove=lambda: queue.remove(self.view.selected),
            select_all=self.view.selectAll,
            reset_selected=lambda: queue.reset_own(self.view.selected),
            clear_finished=lambda: queue.remove(queue.with_status("done", "skipped")),
            clear_queue=lambda: queue.remove(queue.items),
            open_result=lambda: self._with_results(results.open_file, MOST_OPENED),
            show_result=lambda: self._with_results(results.show_in_folder, 1),
            copy=lambda: results.copy(self.view.selected_results(), self._background),
        )
        self.filter.chosen.connect(self.view.rows.show_only)
        self.view.activated.connect(actions["open_result"].trigger)
        for signal in (self.view.selection_changed, queue.edited, queue.progressed):
            signal.connect(self._update)
        self._update()

    def reveal(self, path: Path) -> None:
        """Select a picture that was just given. It is read afresh, since it may have changed."""
        self.view.thumbnails.renew()
        self.view.reveal(self._queue.by_path[path])
        self.view.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self._update()

    def hideEvent(self, event: QHideEvent) -> None:
        self._update()

    def _with_results(self, action: Callable[[Path], None], most: int) -> None:
        for path in self.view.selected_results()[:most]:
            if path.exists():
                action(path)
            else:
                self.failed.emit(tr("The result {} has been moved or deleted.").format(path.name))

    def _update(self) -> None:
        counts, selected, rows = self._queue.counts, self.view.selected, self.view.rows
        if rows.tag and not counts[rows.tag]:
            rows.show_only(None)
        self.filter.choose(rows.tag)
        for tag in filter(None, FILTERS):
            self.filter.buttons[tag].setText(FILTERS[tag].format(counts[tag]))
            self.filter.buttons[tag].setVisible(bool(counts[tag]))
        self._filter_bar.setVisible(any(counts[tag] for tag in FILTERS if tag))
        self._count.setText(f"{len(self._queue.by_path):,}")
        has_result = any(item.output for item in selected)
        self._actions.enable(
            remove=selected and self.isVisible(),  # Delete on the other tab must cost no row
            again=any(item.result for item in selected),
            reset_selected=any(item.own for item in selected),
            open_result=has_result,
            show_result=has_result,
            copy=has_result,
            retry=counts["failed"],
            clear_finished=counts["done"] + counts["skipped"],
            clear_queue=self._queue.by_path,
            select_all=self._queue.by_path,
        )
