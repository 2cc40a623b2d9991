"""The last step alone, on the sixteen published cases."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QGridLayout

from neural_enlarge.comparison.cases import case_label, layer_cases
from neural_enlarge.comparison.report import ImageRow, Report
from neural_enlarge.errors import reason_for
from neural_enlarge.gui.common import dialogs
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.widgets import STRETCH, button, column, heading, label, row
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.comparison.chart import SpeedupChart
from neural_enlarge.gui.comparison.section import Measurement, OnProgress, Section
from neural_enlarge.gui.comparison.table import ComparisonTable
from neural_enlarge.gui.preview.selection import Selection

INTRODUCTION = tr(
    "The deconvolution's author timed the last step by itself, without the rest of a model, on 16 "
    "cases. Measure them here to see this computer beside the published figures."
)
TERMS = {
    tr("Case"): tr(
        "What the step is given (pictures × height × width × numbers a pixel), and the scale."
    ),
    tr("Speed-up"): tr("The phase shift's time divided by the deconvolution's."),
    tr("Published"): tr("The author's figures, on an NVIDIA GTX 1060 graphics card."),
    tr("Steady"): tr(
        "The usual time of a run once it is set up. Half of the runs fell within the ± figure."
    ),
    tr("First call"): tr("The first run, which includes setting up."),
    tr("Backward"): tr("The step in reverse. Only the training of a model needs that."),
    tr("Depth to space"): tr("A third way, built into TensorFlow. The quickest way is in bold."),
    tr("Pixels"): tr("Whether all three ways gave exactly the right result."),
}


class LayerCases(Section):
    def __init__(
        self, background: Background, selection: Selection, race: Callable[[], ImageRow | None]
    ) -> None:
        super().__init__(background, tr("Measure the cases"))
        self._selection, self._race = selection, race
        self.report: Report | None = None
        self.quick = QCheckBox(tr("Only the 8 small cases"))
        self.quick.setToolTip(tr("The large ones take minutes"))
        self.quick.setChecked(True)
        self.exports = [
            button(tr("Export CSV…"), partial(self._choose_file, "comparison.csv")),
            button(tr("Export JSON…"), partial(self._choose_file, "comparison.json")),
        ]
        self.chart, self.table = SpeedupChart(), ComparisonTable()
        self.notes, terms = label(role="muted", wrap=True), QGridLayout()
        for number, (term, meaning) in enumerate(TERMS.items()):
            terms.addWidget(heading(term), number, 0)
            terms.addWidget(label(meaning, "muted", wrap=True), number, 1)
        terms.setColumnStretch(1, 1)
        title = self.title_row(tr("The 16 published cases"), self.quick)
        parts = title, self.answer, self.chart, self.table, self.notes, terms
        self.setLayout(column(*parts, row(STRETCH, *self.exports), spacing=10))
        self.state_changed.connect(self._enable)
        self.show_result(None)

    def measurement(self) -> Measurement:
        cases, device_id = layer_cases(self.quick.isChecked()), self._selection.settings.device
        self.show_result(None)

        def measure(on_progress: OnProgress) -> Iterator[Report]:
            from neural_enlarge.comparison.run import add_layers
            from neural_enlarge.engines.listing import tensorflow_device

            def on_wait(done: int) -> None:
                on_progress(done / len(cases), case_label(*cases[done]))

            device = tensorflow_device(device_id)
            return add_layers(Report(device.id, device.name), device, cases, on_wait)

        return measure

    def show_result(self, result: Report | None) -> None:
        self.report = result
        self.chart.show_report(result)
        self.table.show_report(result)
        self.answer.setText(result.verdict() if result else INTRODUCTION)
        where = tr("Measured with TensorFlow on {} (float32).")
        notes = [where.format(result.device_name)] if result else []
        notes += [tr("Skipped: {}.").format(line) for line in (result.skipped if result else ())]
        self.notes.setText(" ".join(notes))
        self.notes.setVisible(bool(notes))
        self._enable()

    def _enable(self) -> None:
        self.quick.setEnabled(not self.is_running)
        for each in self.exports:
            each.setEnabled(bool(self.report and not self.is_running))

    def _choose_file(self, name: str) -> None:
        export = partial(self._export, as_json=name.endswith(".json"))
        dialogs.choose_new_file(self, tr("Export the Comparison"), name, export)

    def _export(self, path: Path, as_json: bool) -> None:
        if self.report:
            report = replace(self.report, image=self._race())
            try:
                path.write_text(report.to_json() if as_json else report.to_csv(), encoding="utf-8")
                self.notes.setText(tr("Saved as {}").format(path))
            except OSError as error:
                self.notes.setText(f"{path}: {reason_for(error)}")
