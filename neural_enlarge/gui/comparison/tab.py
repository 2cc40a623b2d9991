"""The speed comparison, as a tab."""

from __future__ import annotations

import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QProgressBar, QWidget

from neural_enlarge.batch.planning.task import reason_for
from neural_enlarge.comparison.cases import layer_cases
from neural_enlarge.comparison.report import Report
from neural_enlarge.gui.common import dialogs, theme, words
from neural_enlarge.gui.common.background import Cancelled
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.common.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    frame,
    heading,
    label,
    named,
    row,
)
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.comparison.chart import SpeedupChart
from neural_enlarge.gui.comparison.table import ComparisonTable
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.pictures.picture import Picture

INTRODUCTION = tr(
    "A network's last step shuffles its channels into pixels. This times the two ways of doing "
    "so: on the selected picture (or the sample) through the whole model, then as a layer alone."
)


class ComparisonTab(QWidget):
    start_requested = Signal()
    state_changed = Signal()

    def __init__(self, engine: EngineThread) -> None:
        super().__init__()
        self.report: Report | None = None
        self._engine = engine
        self._cancel: threading.Event | None = None
        self._blocked = False
        self.start = button("", self._start_or_cancel, "primary")
        self.start.setMinimumWidth(150)
        self.quick = QCheckBox(tr("Quick (small shapes only)"))
        self.quick.setChecked(True)
        self.exports = [
            button(tr("Export CSV…"), partial(self._choose_file, "comparison.csv")),
            button(tr("Export JSON…"), partial(self._choose_file, "comparison.json")),
        ]
        self.verdict, self.status = label(wrap=True), ElidedLabel("muted")
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.verdict.setFont(theme.font(1.1))
        self.bar = named(QProgressBar(textVisible=False), tr("Progress"))
        self.chart, self.table = SpeedupChart(), ComparisonTable()
        title = heading(tr("Deconvolution against phase shift"), 1.3)
        top = row(title, STRETCH, self.quick, *self.exports, self.start)
        verdict = frame(row(self.verdict, margin=12), "card")
        parts = top, verdict, self.bar, self.chart, self.table, self.status
        layout = column(*parts, margin=16, spacing=10)
        layout.setStretchFactor(self.chart, 2)
        layout.setStretchFactor(self.table, 3)
        self.setLayout(layout)
        self.quick.toggled.connect(lambda: None if self.report else self._clear())
        self._clear()

    @property
    def is_running(self) -> bool:
        return self._cancel is not None

    def set_blocked(self, blocked: bool) -> None:
        if blocked != self._blocked:
            self._blocked = blocked
            self.status.setText(tr("A batch would spoil the timing: stop it first.") * blocked)
            self._enable()

    def run(self, picture: Picture | None, settings: Settings) -> None:
        cancel = self._cancel = threading.Event()
        quick, engine = self.quick.isChecked(), self._engine

        def on_progress(fraction: float, case: str) -> None:
            if cancel.is_set() or engine.closed:
                raise Cancelled
            engine.post(self._show_progress, fraction, case)

        def measure() -> bool:
            from neural_enlarge.comparison.run import compare

            try:
                for report in compare(
                    picture,
                    settings,
                    quick=quick,
                    enlarger=engine.enlarger,
                    on_progress=on_progress,
                ):
                    engine.post(self._show_report, report)
            except Cancelled:
                return False
            return True

        self._clear()
        self._show_progress(0, "")
        self.state_changed.emit()
        engine.submit(measure, self._ended, self._failed)

    def export(self, path: Path, as_json: bool) -> None:
        if self.report:
            try:
                text = self.report.to_json() if as_json else self.report.to_csv()
                path.write_text(text, encoding="utf-8")
                self.status.setText(tr("Saved as {}").format(path))
            except OSError as error:
                self.status.setText(f"{path}: {reason_for(error)}")

    def _choose_file(self, name: str) -> None:
        export = partial(self.export, as_json=name.endswith(".json"))
        dialogs.choose_new_file(self, tr("Export the Comparison"), name, export)

    def _start_or_cancel(self) -> None:
        if self._cancel:
            self._cancel.set()
            self.status.setText(tr("Cancelling…"))
        else:
            self.start_requested.emit()

    def _show_progress(self, fraction: float, case: str) -> None:
        self.bar.setValue(round(100 * fraction))
        self.status.setText(tr("Measuring {}…").format(case) if case else tr("Getting ready…"))

    def _show_report(self, report: Report | None) -> None:
        self.report = report
        self.chart.show_report(layer_cases(self.quick.isChecked()), report)
        self.table.show_report(report)

    def _clear(self) -> None:
        self.verdict.setText(INTRODUCTION)
        self._show_report(None)
        self._enable()

    def _ended(self, is_complete: bool) -> None:
        notes = [] if is_complete else [tr("Cancelled.")]
        if report := self.report:
            self.verdict.setText(report.verdict())
            if report.image and report.image.device != report.device:
                both = tr("The picture ran on {}, and the layers on {}.")
                notes.append(both.format(report.image.device_name, report.device_name))
            else:
                notes.append(tr("Measured on {}.").format(report.device_name))
            notes += [tr("Skipped: {}.").format(line) for line in report.skipped]
            notes.append(tr("Bold is the quickest, and ± is half of the interquartile range."))
        self._stop(" ".join(notes))

    def _failed(self, error: Exception) -> None:
        self.verdict.setText(words.sentence(reason_for(error)))
        self._stop("")

    def _stop(self, status: str) -> None:
        self._cancel = None
        self.status.setText(status)
        self._enable()
        self.state_changed.emit()

    def _enable(self) -> None:
        self.start.setText(tr("Cancel") if self.is_running else tr("Run comparison"))
        self.start.setEnabled(not self._blocked)
        self.quick.setEnabled(not self.is_running)
        self.bar.setVisible(self.is_running)
        for each in self.exports:
            each.setEnabled(bool(self.report and not self.is_running))
