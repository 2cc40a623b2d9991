"""The comparison's bar chart."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from neural_enlarge.comparison.cases import layer_cases, published_speedup
from neural_enlarge.comparison.report import Report
from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.words import tr


class SpeedupChart(QWidget):
    """For each case, a bar for the speed-up here and one for the published speed-up."""

    def __init__(self) -> None:
        super().__init__()
        self.bars: list[tuple[str, float | None, float]] = []
        self.setAccessibleName(tr("Bar chart of the speed-ups in the table"))
        self.setFixedHeight(12 * self.fontMetrics().height())

    def show_report(self, report: Report | None) -> None:
        """The published bars are there from the start, and ours join them."""
        measured = {(row.shape, row.scale): row.speedup for row in report.layers} if report else {}
        self.bars = []
        for shape, scale in layer_cases():
            count, side, _, channels = shape
            name = f"{count}×{side}²\n×{channels}, {scale}x"
            self.bars.append((name, measured.get((shape, scale)), published_speedup(shape, scale)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme.colours(), self.fontMetrics().height()
        area = QRectF(self.rect()).adjusted(2 * line, 3 * line, 0, -2.4 * line)
        top = max([2.0, *(value or 0 for _, *values in self.bars for value in values)])
        slot, centred = area.width() / len(self.bars), Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_legend(painter, line)
            painter.setFont(theme.font(0.8))
            level = area.bottom() - area.height() / top
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(0, level - line / 2, 2 * line, line), centred, "1×")
            painter.setPen(QPen(QColor(colours.line), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(area.left(), level), QPointF(area.right(), level))
            for number, (name, here, published) in enumerate(self.bars):
                middle, width = area.x() + (number + 0.5) * slot, min(slot * 0.4, 30)
                pair = (middle - width, here, colours.button), (middle, published, colours.faint)
                for x, value, colour in pair:
                    if value is not None:
                        height = value / top * area.height()
                        bar = QRectF(x + 1, area.bottom() - height, width - 2, height)
                        painter.fillRect(bar, QColor(colour))
                        painter.setPen(QColor(colours.muted))
                        above = QRectF(x - 10, bar.top() - line, width + 20, line)
                        painter.drawText(above, centred, f"{value:.1f}")
                painter.setPen(QColor(colours.muted))
                below = QRectF(middle - slot / 2, area.bottom() + 2, slot, 2.2 * line)
                painter.drawText(below, centred | Qt.TextFlag.TextDontClip, name)
            painter.setPen(QColor(colours.line))
            painter.drawLine(area.bottomLeft(), area.bottomRight())

    def _paint_legend(self, painter: QPainter, line: int) -> None:
        colours, x = theme.colours(), 0
        for text, colour in (
            (tr("Deconvolution's speed, as a multiple of the phase shift's:"), None),
            (tr("this computer"), colours.button),
            (tr("published, on a GTX 1060"), colours.faint),
        ):
            if colour:
                painter.fillRect(QRectF(x, line / 2 - 4, 9, 9), QColor(colour))
                x += 14
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(x, 0, self.width(), line), text)
            x += self.fontMetrics().horizontalAdvance(text) + 16
