"""Which device and which model are the quickest on this computer."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTreeWidgetItem

from neural_enlarge.gui.common import theme, words
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.widgets import STRETCH, button, column, label, row
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.comparison.section import Measurement, OnProgress, Section
from neural_enlarge.gui.comparison.table import RIGHT, PageTable
from neural_enlarge.gui.models.titles import model_title

if TYPE_CHECKING:
    from neural_enlarge.engines.benchmark import BenchmarkRow

MEGAPIXELS = 1920 * 1080 / 1e6
INTRODUCTION = tr("Times each model on the processor and on each graphics card.")
SHAPES = {"compact": tr("Compact downloads"), "esrgan": tr("ESRGAN downloads")}
LEGEND = tr(
    "The model's time for a picture of 1920 × 1080 pixels, without opening and saving it. "
    "The built-in models are timed at 2×. Each model does a different job, so choose by eye too."
)


class Quickest(Section):
    model_chosen = Signal(str)
    device_chosen = Signal(str)

    def __init__(self, background: Background) -> None:
        super().__init__(background, tr("Measure"))
        self._rows: list[BenchmarkRow] = []
        self._best: BenchmarkRow | None = None
        self.table = PageTable(tr("The time for a 1920 × 1080 picture"))
        self.use_device = button(tr("Use this device"), self._use_device)
        self.use_model = button("", self._use_model)
        self._legend = label(LEGEND, "muted", wrap=True)
        title = self.title_row(tr("What is quickest on this computer?"))
        buttons = row(self.use_device, self.use_model, STRETCH)
        self.setLayout(column(title, self.answer, self.table, self._legend, buttons, spacing=10))
        self._show()

    def measurement(self) -> Measurement:
        self._rows = []
        self._show()

        def measure(on_progress: OnProgress) -> Iterator[BenchmarkRow]:
            from neural_enlarge.engines.benchmark import benchmark

            return benchmark(on_progress)

        return measure

    def show_result(self, result: BenchmarkRow) -> None:
        self._rows.append(result)
        self._show()

    def _use_device(self) -> None:
        if self._best:
            self.device_chosen.emit(self._best.device)
            self.status.setText(tr("{} is now chosen.").format(self._best.device_name))

    def _use_model(self) -> None:
        if self._best:
            self.model_chosen.emit(self._best.model)
            self.status.setText(tr("{} is now chosen.").format(model_title(self._best.model)))

    def _show(self) -> None:
        ours = [row for row in self._rows if row.megapixels_per_second and row.model not in SHAPES]
        self._best = best = min(ours, key=_seconds, default=None)
        self._fill_table()
        self.table.setVisible(bool(self._rows))
        self._legend.setVisible(bool(self._rows))
        self.use_model.setVisible(bool(best))
        self.use_device.setVisible(bool(best and not best.picked_by_auto))
        if best is None:
            self.answer.setText(INTRODUCTION)
            return
        title = model_title(best.model)
        answer = tr("The quickest is the {} model on {}: {} for a picture of 1920 × 1080 pixels.")
        sentences = [answer.format(title, best.device_name, words.duration(_seconds(best)))]
        sentences += [tr("That device is the automatic choice.")] * best.picked_by_auto
        self.answer.setText(" ".join(sentences))
        self.use_model.setText(tr("Use {}").format(title))

    def _fill_table(self) -> None:
        models = list(dict.fromkeys(row.model for row in self._rows))
        self.table.clear()
        self.table.set_columns([tr("Device"), *(SHAPES.get(m) or model_title(m) for m in models)])
        for device, name in {each.device: each.device_name for each in self._rows}.items():
            item = QTreeWidgetItem(self.table, [name])
            for each in [each for each in self._rows if each.device == device]:
                number, works = models.index(each.model) + 1, each.megapixels_per_second
                item.setText(number, words.duration(_seconds(each)) if works else tr("failed"))
                item.setToolTip(number, words.tooltip(each.problem or ""))
                item.setFont(number, theme.font(strong=each is self._best))
                item.setTextAlignment(number, RIGHT)


def _seconds(row: BenchmarkRow) -> float:
    return MEGAPIXELS / row.megapixels_per_second if row.megapixels_per_second else float("inf")
