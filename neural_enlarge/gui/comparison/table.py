"""The comparison's figures, one row for each case."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from neural_enlarge.comparison.report import ImageRow, LayerRow, Report
from neural_enlarge.gui.common import theme, words
from neural_enlarge.gui.common.words import tr

METHODS = {
    "phase_shift": tr("phase\nshift"),
    "deconv": tr("decon-\nvolution"),
    "depth_to_space": "depth to\nspace",
}
MEASURES = {
    "median_s": tr("Steady, ms"),
    "first_call_s": tr("First call, ms"),
    "backward_s": tr("Backward, ms"),
}
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ComparisonTable(QTreeWidget):
    _report: Report | None = None

    def __init__(self) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setAccessibleName(tr("Comparison results"))
        timed = [
            f"{'' if number else measure}\n{method}"
            for measure in MEASURES.values()
            for number, method in enumerate(METHODS.values())
        ]
        ratios = tr("Speed-up\nthis\ncomputer"), tr("\npublished\nGTX 1060")
        self.setHeaderLabels(["\n\n" + tr("Case"), *ratios, *timed, "\n\n" + tr("Pixels")])
        for number in range(1, self.columnCount()):
            self.headerItem().setTextAlignment(number, RIGHT)
        for number in range(5, self.columnCount(), len(METHODS)):
            self.headerItem().setToolTip(number, tr("TensorFlow's own depth_to_space"))
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._report:
            self.show_report(self._report)  # in the new theme's colours

    def show_report(self, report: Report | None) -> None:
        self._report = report
        self.clear()
        for row in (report.image, *report.layers) if report else ():
            if row:
                self._add(row)
        self.scrollToBottom()

    def _add(self, row: ImageRow | LayerRow) -> None:
        published = f"{row.published_speedup:.2f}×" if isinstance(row, LayerRow) else ""
        same = tr("identical") if row.identical else tr("DIFFERENT")
        cells = [words.sentence(row.label), f"{row.speedup:.2f}×", published]
        item, last, colours = QTreeWidgetItem(self, cells), self.columnCount() - 1, theme.colours()
        item.setText(last, same)
        item.setForeground(last, QColor(colours.good if row.identical else colours.bad))
        number = len(cells)
        for measure in MEASURES:
            seconds = {name: getattr(timing, measure) for name, timing in row.timings.items()}
            for method in METHODS:
                if (value := seconds.get(method)) is not None:
                    text = _milliseconds(value)
                    if measure == "median_s":
                        text += f" ±{_milliseconds(row.timings[method].spread_s / 2)}"
                    item.setText(number, text)
                    item.setFont(number, theme.font(strong=value == min(seconds.values())))
                number += 1
        for number in range(1, self.columnCount()):
            item.setTextAlignment(number, RIGHT)


def _milliseconds(seconds: float) -> str:
    value = 1000 * seconds
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
