"""The comparison's figures, one row for each of the sixteen cases."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTreeWidget, QTreeWidgetItem

from neural_enlarge.comparison.cases import (
    case_label,
    layer_cases,
    published_seconds,
    published_speedup,
)
from neural_enlarge.comparison.report import LayerRow, Report
from neural_enlarge.gui.common import theme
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


class PageTable(QTreeWidget):
    """As tall as its rows, since the page scrolls."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setRootIsDecorated(False)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToContents)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A bar for scrolling sideways needs room of its own, once it has been shown.
        self.horizontalScrollBar().rangeChanged.connect(
            self.updateGeometry, Qt.ConnectionType.QueuedConnection
        )
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setStretchLastSection(False)

    def set_columns(self, titles: list[str]) -> None:
        self.setColumnCount(len(titles))
        self.setHeaderLabels(titles)
        for number in range(1, len(titles)):
            self.headerItem().setTextAlignment(number, RIGHT)


class ComparisonTable(PageTable):
    _report: Report | None = None

    def __init__(self) -> None:
        super().__init__(tr("The 16 published cases"))
        timed = [
            f"{'' if number else measure}\n{method}"
            for measure in MEASURES.values()
            for number, method in enumerate(METHODS.values())
        ]
        ratios = tr("Speed-up\nthis\ncomputer"), tr("\n\npublished")
        published = tr("Published, ms") + "\n" + METHODS["phase_shift"], "\n" + METHODS["deconv"]
        self.set_columns(["\n\n" + tr("Case"), *ratios, *published, *timed, "\n\n" + tr("Pixels")])

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._report:
            self.show_report(self._report)  # in the new theme's colours

    def show_report(self, report: Report | None) -> None:
        self._report = report
        self.clear()
        measured = {(row.shape, row.scale): row for row in report.layers} if report else {}
        for case in layer_cases():
            published = (
                f"{published_speedup(*case):.2f}×",
                *map(_milliseconds, published_seconds(*case)),
            )
            item = QTreeWidgetItem(self, [case_label(*case), "", *published])
            for number in range(1, self.columnCount()):
                item.setTextAlignment(number, RIGHT)
            if case in measured:
                self._fill(item, measured[case])

    def _fill(self, item: QTreeWidgetItem, row: LayerRow) -> None:
        last, colours = self.columnCount() - 1, theme.colours()
        item.setText(1, f"{row.speedup:.2f}×")
        item.setText(last, tr("identical") if row.identical else tr("DIFFERENT"))
        item.setForeground(last, QColor(colours.good if row.identical else colours.bad))
        number = 5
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


def _milliseconds(seconds: float) -> str:
    value = 1000 * seconds
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
