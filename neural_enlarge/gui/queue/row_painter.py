"""Paints the queue's rows."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from neural_enlarge.enlarging.sizing import target_size
from neural_enlarge.errors import EnlargeError
from neural_enlarge.gui.common import theme, words
from neural_enlarge.gui.queue import row_text
from neural_enlarge.gui.queue.item import Item
from neural_enlarge.gui.queue.model import Queue
from neural_enlarge.gui.queue.rows import Folder, Index, Rows
from neural_enlarge.gui.queue.thumbnails import Thumbnails
from neural_enlarge.measures import Size

PADDING = 8
MARK = 13  # the side of a small icon
ARROW_WIDTH = 30  # the part of a folder's heading that folds it


class RowPainter(QStyledItemDelegate):
    def __init__(self, parent: QObject, queue: Queue, rows: Rows, thumbnails: Thumbnails) -> None:
        super().__init__(parent)
        self.selected: dict[Path, None] = {}  # with the pictures of selected folders
        self._queue, self._rows, self._thumbnails = queue, rows, thumbnails

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, colours = self._rows.rows[index.row()], theme.colours()
        card = option.rect.adjusted(6, 1, -6, -1)
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        is_selected = option.state & QStyle.StateFlag.State_Selected or row in self.selected
        has_focus = option.state & QStyle.StateFlag.State_HasFocus
        painter.setPen(QColor(colours.accent if has_focus else "transparent"))
        painter.setBrush(QColor(colours.selected if is_selected else "transparent"))
        painter.drawRoundedRect(QRectF(card).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        if isinstance(row, Folder):
            _paint_heading(painter, card.adjusted(PADDING, 0, -PADDING, 0), row)
        else:
            inner = card.adjusted(PADDING, PADDING, -PADDING, -PADDING)
            self._paint_picture(painter, inner, self._queue.as_shown(self._queue.by_path[row]))
        painter.restore()

    def _paint_picture(self, painter: QPainter, area: QRect, item: Item) -> None:
        colours, thumbnail = theme.colours(), self._thumbnails.get(item.path)
        square = QRect(area.topLeft(), QSize(area.height(), area.height()))
        _paint_thumbnail(painter, square, thumbnail.image)
        line = area.adjusted(square.width() + 10, 0, 0, 0)
        line.setHeight(area.height() // 3)
        name = QRect(line)
        if item.own:
            name = _paint_mark(painter, name, "own", colours.accent, at_end=True)
        if "noted" in item.tags:
            name = _paint_mark(painter, name, "note", colours.second, at_end=True)
        _paint_text(painter, name, item.path.name, colours.text, Qt.TextElideMode.ElideMiddle)
        if sizes := self._sizes(item, thumbnail.size):
            line.translate(0, line.height() + 1)
            _paint_text(painter, line, sizes, colours.muted)
        self._paint_status(painter, line.translated(0, line.height() + 1), item, thumbnail.problem)

    def _sizes(self, item: Item, size: Size | None) -> str:
        new_size = None
        if item.result:
            size, new_size = item.result.source_size or size, item.result.output_size
        elif size:
            settings = self._queue.started.get(item.path) or self._queue.settings_for(item)
            with suppress(EnlargeError):
                new_size = target_size(size, settings)
        return " → ".join(f"{each[0]}×{each[1]}" for each in (size, new_size) if each)

    def _paint_status(
        self, painter: QPainter, line: QRect, item: Item, problem: str | None
    ) -> None:
        colours, fraction = theme.colours(), self._queue.working.get(item.path)
        if item.result is None and fraction is not None:
            _paint_bar(painter, line, fraction)
            return
        is_outdated = self._queue.is_outdated(item)
        text, mark = row_text.status(item, is_outdated), ""
        if item.output:
            mark, colour = ("outdated", colours.second) if is_outdated else ("done", colours.good)
        elif item.result or problem:
            mark, colour = "failed", colours.bad
            text = text if item.result else words.sentence(problem or "")
        else:
            colour = colours.accent if item.own else colours.muted
        _paint_text(
            painter, _paint_mark(painter, line, mark, colour) if mark else line, text, colour
        )


def _paint_heading(painter: QPainter, line: QRect, folder: Folder) -> None:
    colours, count = theme.colours(), f"{len(folder.shown):,}"
    line = _paint_mark(
        painter, line, "folded" if folder.is_collapsed else "unfolded", colours.muted
    )
    room = line.width() - painter.fontMetrics().horizontalAdvance(count)
    _paint_text(painter, line.adjusted(room - 1, 0, 1, 0), count, colours.muted)
    line.setWidth(room - PADDING)
    painter.setFont(theme.font(strong=True))
    _paint_text(painter, line, folder.title, colours.text, Qt.TextElideMode.ElideLeft)


def _paint_mark(
    painter: QPainter, line: QRect, icon: str, colour: str, at_end: bool = False
) -> QRect:
    """Returns what is left of the line."""
    left = line.right() - MARK if at_end else line.left()
    theme.icon(icon, colour).paint(painter, QRect(left, line.center().y() - MARK // 2, MARK, MARK))
    return line.adjusted(0, 0, -MARK - 4, 0) if at_end else line.adjusted(MARK + 4, 0, 0, 0)


def _paint_bar(painter: QPainter, line: QRect, fraction: float) -> None:
    bar = QRectF(line.x(), line.center().y() - 1, line.width(), 4)
    painter.setPen(Qt.PenStyle.NoPen)
    for colour, share in ((theme.colours().line, 1), (theme.colours().button, fraction)):
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(bar.adjusted(0, 0, (share - 1) * bar.width(), 0), 2, 2)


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
