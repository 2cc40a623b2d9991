"""The live throughput graph and the comparison's bar chart."""

from collections import deque
from itertools import groupby

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from neural_enlarge.gui import theme
from neural_enlarge.gui.words import tr

SAMPLES = 300  # half a minute, at the batch's ten reports a second
FEWEST_SLOTS = 40


def path_colour(subpixel: str) -> QColor:
    return QColor(theme.colours().accent if subpixel == "deconv" else theme.colours().second)


class RateGraph(QWidget):
    """Each sub-pixel path has its colour, and a dashed line marks a switch."""

    def __init__(self) -> None:
        super().__init__()
        self.samples: deque[tuple[float, str]] = deque(maxlen=SAMPLES)
        self.setAccessibleName(tr("Graph of megapixels a second"))
        self.setFixedSize(120, 40)

    def add(self, rate: float, subpixel: str) -> None:
        self.samples.append((rate, subpixel))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(1, 3, -1, -1)
        top = max((rate for rate, _ in self.samples), default=0) or 1
        step = area.width() / max(len(self.samples) - 1, FEWEST_SLOTS)
        points = [
            (QPointF(area.x() + n * step, area.bottom() - rate / top * area.height()), subpixel)
            for n, (rate, subpixel) in enumerate(self.samples)
        ]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.colours().line))
            painter.drawLine(area.bottomLeft(), area.bottomRight())
            line: list[QPointF] = []
            for subpixel, stretch in groupby(points, key=lambda point: point[1]):
                is_switch, line = bool(line), line[-1:] + [point for point, _ in stretch]
                feet = [QPointF(end.x(), area.bottom()) for end in (line[-1], line[0])]
                wash = path_colour(subpixel)
                wash.setAlpha(45)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(wash)
                painter.drawPolygon(line + feet)
                painter.setPen(QPen(path_colour(subpixel), 1.5))
                painter.drawPolyline(line)
                if is_switch:
                    painter.setPen(QPen(QColor(theme.colours().muted), 1, Qt.PenStyle.DashLine))
                    painter.drawLine(feet[1], QPointF(feet[1].x(), 0))


class SpeedupChart(QWidget):
    """For each case, a bar for the speed-up here and one for the published speed-up."""

    def __init__(self) -> None:
        super().__init__()
        self.bars: list[tuple[str, float, float | None]] = []
        self.slots = 1
        self.setAccessibleName(tr("Bar chart of the speed-ups in the table"))
        self.setFixedHeight(13 * self.fontMetrics().height())
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme.colours(), self.fontMetrics().height()
        area = QRectF(self.rect()).adjusted(2 * line, 3 * line, 0, -2.4 * line)
        top = max([2.0, *(value or 0 for _, *values in self.bars for value in values)])
        slot, centred = area.width() / self.slots, Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_legend(painter, line)
            painter.setFont(theme.font(0.8))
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
                below = QRectF(middle - slot / 2, area.bottom() + 2, slot, 2.2 * line)
                painter.drawText(below, centred | Qt.TextFlag.TextDontClip, name)
            level = area.bottom() - area.height() / top
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(0, level - line / 2, 2 * line, line), centred, "1×")
            painter.setPen(QColor(colours.line))
            painter.drawLine(area.bottomLeft(), area.bottomRight())
            painter.drawLine(QPointF(area.left() - 4, level), QPointF(area.left() + 2, level))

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
