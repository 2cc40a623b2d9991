"""The queue on screen."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QDrag, QImage, QKeyEvent, QMouseEvent, QPainter, QPainterPath
from PySide6.QtWidgets import (
    QApplication,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from neural_enlarge.enlarging.sizing import target_size
from neural_enlarge.errors import EnlargeError
from neural_enlarge.gui.common import theme, words
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.queue.model import Index, Item, QueueModel
from neural_enlarge.gui.queue.results import as_files
from neural_enlarge.gui.queue.thumbnails import Thumbnails
from neural_enlarge.settings import Settings

PADDING = 8
MARK = 13  # the side of the tick or the warning sign


class QueueView(QTableView):
    """A table of one column, since a list view visits every row whenever one is added."""

    current_changed = Signal()
    space_held = Signal(bool)

    def __init__(self, queue: QueueModel) -> None:
        super().__init__()
        self.queue = queue
        self.settings = Settings()  # for the new size of pictures that wait
        self.thumbnails = Thumbnails(self)
        self._pressed: QPoint | None = None
        self.setModel(queue)
        self.setItemDelegate(_Row(self))
        self.setAccessibleName(tr("Queue"))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setDefaultSectionSize(3 * self.fontMetrics().height() + 22)
        self.thumbnails.arrived.connect(self.viewport().update)
        self.selectionModel().currentChanged.connect(self.current_changed)

    @property
    def current(self) -> Item | None:
        index = self.currentIndex()
        return self.queue.items[index.row()] if index.isValid() else None

    @property
    def selected(self) -> list[Item]:
        """With nothing selected, the picture in the viewer."""
        spans = self.selectionModel().selection().toList()
        rows = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        chosen = [self.queue.items[row] for row in sorted(rows)]
        return chosen or ([self.current] if self.current else [])

    def set_settings(self, settings: Settings) -> None:
        self.settings = settings
        self.viewport().update()

    def select(self, row: int) -> None:
        index = self.queue.index(min(row, len(self.queue.items) - 1))
        flag = self.selectionModel().SelectionFlag.ClearAndSelect
        self.selectionModel().setCurrentIndex(index, flag)

    def selected_results(self) -> list[Path]:
        return [item.output for item in self.selected if item.output]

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

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        index = self.indexAt(point)
        has_result = index.isValid() and self.queue.items[index.row()].output
        self._pressed = point if has_result else None
        # With dragging on, Qt keeps a selection of several rows through the press.
        self.setDragEnabled(bool(has_result))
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


class _Row(QStyledItemDelegate):
    def __init__(self, view: QueueView) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item, colours = self._view.queue.items[index.row()], theme.colours()
        thumbnail = self._view.thumbnails.get(item.path)
        card = option.rect.adjusted(6, 1, -6, -1)
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        is_selected = option.state & QStyle.StateFlag.State_Selected
        has_focus = option.state & QStyle.StateFlag.State_HasFocus
        painter.setPen(QColor(colours.accent if has_focus else "transparent"))
        painter.setBrush(QColor(colours.selected if is_selected else "transparent"))
        painter.drawRoundedRect(QRectF(card).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        inner = card.adjusted(PADDING, PADDING, -PADDING, -PADDING)
        square = QRect(inner.topLeft(), QSize(inner.height(), inner.height()))
        _paint_thumbnail(painter, square, thumbnail.image)
        line = inner.adjusted(square.width() + 10, 0, 0, 0)
        line.setHeight(inner.height() // 3)
        _paint_text(painter, line, item.path.name, colours.text, Qt.TextElideMode.ElideMiddle)
        if sizes := self._sizes(item, thumbnail.size):
            line.translate(0, line.height() + 1)
            _paint_text(painter, line, sizes, colours.muted)
        self._paint_status(painter, line.translated(0, line.height() + 1), item, thumbnail.problem)
        painter.restore()

    def _sizes(self, item: Item, size: tuple[int, int] | None) -> str:
        new_size = None
        if item.result:
            size, new_size = item.result.source_size or size, item.result.output_size
        elif size:
            with suppress(EnlargeError):
                new_size = target_size(size, self._view.settings)
        return " → ".join(f"{each[0]}×{each[1]}" for each in (size, new_size) if each)

    def _paint_status(
        self, painter: QPainter, line: QRect, item: Item, problem: str | None
    ) -> None:
        colours, fraction = theme.colours(), self._view.queue.working.get(item.path)
        if item.result is None and fraction is not None:
            bar = QRectF(line.x(), line.center().y() - 1, line.width(), 4)
            painter.setPen(Qt.PenStyle.NoPen)
            for colour, share in ((colours.line, 1), (colours.button, fraction)):
                painter.setBrush(QColor(colour))
                painter.drawRoundedRect(bar.adjusted(0, 0, (share - 1) * bar.width(), 0), 2, 2)
            return
        text, colour = item.status_text, colours.muted
        if problem and not item.result:
            text = words.sentence(problem)
        if item.result or problem:
            is_failure = item.output is None
            colour = colours.bad if is_failure else colours.good
            mark = QRect(line.x(), line.center().y() - MARK // 2, MARK, MARK)
            theme.icon("failed" if is_failure else "done", colour).paint(painter, mark)
            line = line.adjusted(MARK + 4, 0, 0, 0)
        _paint_text(painter, line, text, colour)


def _paint_text(
    painter: QPainter,
    line: QRect,
    text: str,
    colour: str,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    painter.setPen(QColor(colour))
    flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip
    painter.drawText(line, flags, painter.fontMetrics().elidedText(text, elide, line.width()))


def _paint_thumbnail(painter: QPainter, square: QRect, image: QImage | None) -> None:
    outline = QPainterPath()
    outline.addRoundedRect(square, 6, 6)
    painter.fillPath(outline, QColor(theme.colours().hover))
    if image is None:
        theme.icon("picture").paint(painter, square.adjusted(13, 13, -13, -13))
        return
    side = min(image.width(), image.height())
    middle = QRect((image.width() - side) // 2, (image.height() - side) // 2, side, side)
    painter.save()
    painter.setClipPath(outline)
    painter.drawImage(square, image, middle)
    painter.restore()
