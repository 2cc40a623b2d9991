"""The two ways side by side, replayed from their measured times."""

from PySide6.QtCore import QRectF, QSizeF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from neural_enlarge.comparison.report import ImageRow, Timing
from neural_enlarge.gui.common import theme, words
from neural_enlarge.gui.common.words import tr

WAYS = {"deconv": tr("Deconvolution"), "phase_shift": tr("Phase shift")}
REPLAY_MS = 2500
GAP = 24


def setup_seconds(timing: Timing) -> float:
    """What the first run takes beyond the later ones, unless they vary as much themselves."""
    extra = timing.first_call_s - timing.median_s
    return extra if extra > timing.spread_s else 0.0


def total_seconds(timing: Timing) -> float:
    return setup_seconds(timing) + timing.median_s


class RaceTrack(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("The race between the deconvolution and the phase shift"))
        self.setFixedHeight(15 * self.fontMetrics().height())
        self._picture, self._timings = QImage(), dict[str, Timing]()
        self.replay = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=REPLAY_MS)
        self.replay.valueChanged.connect(lambda _: self.update())

    def show_race(self, picture: QImage, row: ImageRow | None) -> None:
        self._picture, self._timings = picture, row.timings if row else {}
        self.replay.stop()
        if row:
            self.replay.start()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        longest = max(map(total_seconds, self._timings.values()), default=1.0)
        now, width = longest * self.replay.currentValue(), (self.width() - GAP) / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for number, way in enumerate(WAYS):
                lane = QRectF(number * (width + GAP), 0, width, self.height())
                self._paint_lane(painter, lane, way, now, longest)

    def _paint_lane(
        self, painter: QPainter, lane: QRectF, way: str, now: float, longest: float
    ) -> None:
        colours, line = theme.colours(), self.fontMetrics().height()
        timing = self._timings.get(way)
        setup, work = (setup_seconds(timing), timing.median_s) if timing else (0.0, 1.0)
        now = min(now, setup + work) if timing else 0.0
        set_up, worked = min(now, setup), max(0.0, now - setup)
        self._paint_picture(painter, lane.adjusted(0, 1.5 * line, 0, -2.4 * line), worked / work)
        bar = QRectF(lane.x(), lane.bottom() - 2 * line, lane.width(), line / 2)
        painter.fillRect(bar, QColor(colours.line))
        x, legend_x = bar.x(), bar.x()
        for seconds, colour, text in (
            (set_up, colours.second, tr("Setting up: {}")),
            (worked, colours.button, tr("Enlarging: {}")),
        ):
            if timing:
                length = seconds / longest * bar.width()
                painter.fillRect(QRectF(x, bar.y(), length, bar.height()), QColor(colour))
                painter.fillRect(
                    QRectF(legend_x, lane.bottom() - line / 2 - 4, 9, 9), QColor(colour)
                )
                painter.setPen(QColor(colours.muted))
                below = QRectF(legend_x + 14, lane.bottom() - line, lane.width() / 2, line)
                painter.drawText(below, text.format(words.duration(seconds) if seconds else "–"))
                x, legend_x = x + length, legend_x + min(lane.width() / 2, 11 * line)
        painter.setFont(theme.font(1.1, strong=True))
        painter.setPen(QColor(colours.text))
        painter.drawText(lane, WAYS[way])
        if timing:
            painter.drawText(lane, Qt.AlignmentFlag.AlignRight, words.duration(now))
        painter.setFont(self.font())

    def _paint_picture(self, painter: QPainter, area: QRectF, done: float) -> None:
        """It clears from the top as the work goes on."""
        veil = QColor(theme.colours().canvas)
        painter.fillRect(area, veil)
        size = QSizeF(self._picture.size()).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
        place = QRectF(area.topLeft(), size)
        place.moveCenter(area.center())
        painter.drawImage(place, self._picture)
        veil.setAlpha(170)
        painter.fillRect(place.adjusted(0, done * place.height(), 0, 0), veil)
