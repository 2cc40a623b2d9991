"""The live graph of throughput."""

from collections import deque
from itertools import groupby

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.words import tr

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
