"""Paints a model's row with its before and after."""

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.models.library import Library

Index = QModelIndex | QPersistentModelIndex
NAME, DETAIL = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
HALF = QSize(64, 44)  # of the before, and of the after
PADDING = 4


class SampleDelegate(QStyledItemDelegate):
    """An installed model has a sample beside its title and detail. Others have their icon there."""

    def __init__(self, library: Library, parent: QObject) -> None:
        super().__init__(parent)
        self._library = library

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        metrics, texts = option.fontMetrics, _texts(index)
        width = 2 * HALF.width() + 6 * PADDING + max(map(metrics.horizontalAdvance, texts))
        sample = HALF.height() if index.data(NAME) in self._library.models else 0
        return QSize(width, max(sample, len(texts) * metrics.height()) + 2 * PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, metrics, name = theme.colours(), option.fontMetrics, index.data(NAME)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selected))
        place = QRect(option.rect.x() + PADDING, 0, 2 * HALF.width(), HALF.height())
        place.moveTop(option.rect.y() + (option.rect.height() - place.height()) // 2)
        if sample := self._library.samples.get(name):
            painter.drawImage(place, sample)
            painter.fillRect(
                place.x() + HALF.width(), place.y(), 1, place.height(), QColor("white")
            )
        elif name in self._library.models:
            painter.fillRect(place, QColor(colours.canvas))
        elif isinstance(icon := index.data(Qt.ItemDataRole.DecorationRole), QIcon):
            icon.paint(painter, place.adjusted(0, 14, 0, -14))
        texts, left = _texts(index), place.right() + 3 * PADDING
        top = option.rect.y() + (option.rect.height() - len(texts) * metrics.height()) // 2
        line = QRect(left, top, option.rect.right() - left, metrics.height())
        for text, colour in zip(texts, (colours.text, colours.muted), strict=False):
            painter.setPen(QColor(colour))
            painter.drawText(
                line, 0, metrics.elidedText(text, Qt.TextElideMode.ElideRight, line.width())
            )
            line.translate(0, metrics.height())
        painter.restore()


def _texts(index: Index) -> list[str]:
    return [index.data(), *filter(None, [index.data(DETAIL)])]
