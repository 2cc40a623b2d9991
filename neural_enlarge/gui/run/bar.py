"""The bottom of the window: Start, progress, throughput, the device and the sub-pixel toggle."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QProgressBar, QToolButton

from neural_enlarge.batch.events import Progress
from neural_enlarge.gui.common import theme, words
from neural_enlarge.gui.common.actions import Actions
from neural_enlarge.gui.common.widgets import (
    STRETCH,
    ElidedLabel,
    Segments,
    button,
    column,
    frame,
    heading,
    label,
    named,
    row,
)
from neural_enlarge.gui.common.words import plural, tr
from neural_enlarge.gui.run.rate_graph import RateGraph
from neural_enlarge.gui.run.runner import Run

if TYPE_CHECKING:
    from neural_enlarge.engines.devices.device import Device

PATHS = {"deconv": tr("Deconvolution"), "phase-shift": tr("Phase shift")}
METHOD_TIP = tr(
    "Two ways to do the last step of enlarging. They give exactly the same picture, and "
    "Deconvolution is usually quicker. The Speed tab times them."
)


class RunBar(QFrame):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("runBar")
        self._actions = actions
        self.start = button("", actions["start"].trigger, "primary")
        self.start.setMinimumSize(124, 38)
        self.stop = button(tr("Stop"), actions["stop"].trigger)
        self.stop.setMinimumHeight(38)
        self.status, self.detail = ElidedLabel(), ElidedLabel("muted")
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setAccessibleName(tr("Progress"))
        self.graph, self.rate = RateGraph(), heading(scale=1.3)
        self._throughput = frame(
            row(self.graph, column(self.rate, label(tr("megapixels/s"), "muted"), spacing=0))
        )
        self.subpixel = Segments(tr("Speed"), PATHS)
        self.subpixel.setToolTip(words.tooltip(METHOD_TIP))
        method_title = label(tr("Speed only: the picture is the same"), "muted")
        self.figures = {path: label(role="muted") for path in PATHS}
        for small in (method_title, *self.figures.values()):
            small.setAlignment(Qt.AlignmentFlag.AlignCenter)
            small.setFont(theme.font(0.9))
        self.device = named(QToolButton(), tr("Device"))
        self.device.setText(tr("Starting…"))
        self.device.setIcon(theme.icon("chip"))
        self.device.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.device.clicked.connect(actions["devices"].trigger)
        progress = column(self.status, self.bar, self.detail, spacing=4)
        figures = row(*self.figures.values(), spacing=0)
        method = column(STRETCH, method_title, self.subpixel, figures, STRETCH, spacing=1)
        layout = row(row(self.start, self.stop), progress, self._throughput, method, self.device)
        layout.setContentsMargins(14, 4, 10, 4)
        layout.setSpacing(18)
        layout.setStretchFactor(progress, 1)
        self.setLayout(layout)
        self.setMinimumHeight(2 * self.fontMetrics().height() + 36)
        self.clear()

    def clear(self) -> None:
        self.graph.samples.clear()
        self._throughput.hide()
        self.bar.setValue(0)
        for figure in self.figures.values():
            figure.setText("–")
            figure.hide()

    def show_device(self, device: Device) -> None:
        name = tr("Processor") if device.id == "cpu" else device.name
        short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideLeft, 170)
        self.device.setText(short.replace("&", "&&"))
        self.device.setToolTip(words.tooltip(f"{device.name} ({device.id})"))
        self.device.setAccessibleName(tr("Device: {}").format(device.name))

    def show_buttons(self, run: Run | None, can_start: bool) -> None:
        text, icon = tr("Start"), "play"
        if run:
            text, icon = (tr("Resume"), "play") if run.paused else (tr("Pause"), "pause")
        is_running = run is not None and not run.stopped
        can_press = is_running or (can_start and run is None)
        self._actions["start"].setText(text)
        self._actions.enable(start=can_press, stop=is_running)
        self.start.setText(text)
        self.start.setIcon(theme.icon(icon, "white" if can_press else theme.colours().faint))
        self.start.setEnabled(can_press)
        self.stop.setEnabled(is_running)
        self.bar.setVisible(run is not None)

    def show_text(self, status: str, detail: str = "") -> None:
        self.status.setText(status)
        self.detail.setText(detail)
        self.detail.setVisible(bool(detail))

    def show_queue(self, counts: Mapping[str, int], outdated: int) -> None:
        if not any(counts.values()):
            self.clear()
        if counts["waiting"]:
            self.show_text(tr("{} waiting").format(words.pictures(counts["waiting"])))
        elif outdated:
            self.show_text(
                plural(
                    "{count} result has old settings", "{count} results have old settings", outdated
                ),
                tr("Start enlarges with the new ones."),
            )
        else:
            self.show_text(tally(counts) or tr("Add some pictures to begin"))

    def show_progress(self, progress: Progress, run: Run, waiting: int) -> None:
        status = tr("{:,} of {:,} finished").format(run.ended, run.ended + waiting)
        details = []
        if progress.seconds_left is not None:
            details.append(tr("About {} left").format(words.rough_duration(progress.seconds_left)))
        if rate := progress.pictures_per_minute:
            details.append(tr("{} pictures a minute").format(_figure(rate)))
        if progress.state == "watching":
            names = ", ".join(folder.name for folder in run.watch)
            status, details = tr("Watching {} for new pictures").format(names), [tally(run.counts)]
        elif progress.state == "paused":
            status = tr("Paused: {}").format(status)
        elif progress.megapixels_per_second:
            self.graph.add(progress.megapixels_per_second, progress.subpixel)
            self.rate.setText(_figure(progress.megapixels_per_second))
            self._throughput.show()
        self.show_text(status, " · ".join(details) or tr("Getting ready…"))
        self.bar.setValue(round(1000 * progress.fraction))
        for path, rate in progress.by_subpixel.items():
            self.figures[path].setText(tr("{} MP/s").format(_figure(rate)))
            self.figures[path].setToolTip(tr("Megapixels a second, without opening and saving"))
            for figure in self.figures.values():
                figure.show()

    def show_summary(self, run: Run, waiting: int) -> None:
        took = words.duration(run.seconds)
        title = tr("Stopped after {}") if run.stopped else tr("Finished in {}")
        self.show_text(title.format(took), tally({**run.counts, "waiting": waiting}))


def tally(counts: Mapping[str, int]) -> str:
    texts = {
        "enlarged": tr("{:,} enlarged"),
        "reduced": tr("{:,} made smaller"),
        "same size": tr("{:,} left the same size"),
        "skipped": tr("{:,} already done"),
        "failed": tr("{:,} failed"),
        "waiting": tr("{:,} still waiting"),
    }
    return ", ".join(text.format(counts[key]) for key, text in texts.items() if counts.get(key))


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"
