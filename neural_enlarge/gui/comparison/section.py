"""One question of the speed tab, with the measurement that answers it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QProgressBar, QWidget

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.errors import reason_for
from neural_enlarge.gui.common import theme, words
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.widgets import (
    STRETCH,
    ElidedLabel,
    Part,
    button,
    heading,
    label,
    named,
    row,
)
from neural_enlarge.gui.common.words import tr

OnProgress = Callable[[float, str], None]  # the fraction done, and what is being measured
Measurement = Callable[[OnProgress], Iterable[Any]]


class Section(QWidget):
    """A subclass gives the measurement, and shows what it yields."""

    state_changed = Signal()

    def __init__(self, background: Background, start_text: str) -> None:
        super().__init__()
        self._background, self._start_text = background, start_text
        self._running: CancelToken | None = None
        self.start = button(start_text, lambda: self.cancel() if self._running else self.run())
        self.start.setMinimumWidth(120)
        self.answer, self.status = label(wrap=True), ElidedLabel("muted")
        self.answer.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.answer.setFont(theme.font(1.1))
        self.bar = named(QProgressBar(textVisible=False), tr("Progress"))
        self.bar.setFixedWidth(120)
        self.bar.hide()

    @property
    def is_running(self) -> bool:
        return self._running is not None

    def measurement(self) -> Measurement:
        """Clear the last results, and give the work for the background thread."""
        raise NotImplementedError

    def show_result(self, result: Any) -> None:
        raise NotImplementedError

    def title_row(self, title: str, *controls: Part) -> QBoxLayout:
        top = row(heading(title, 1.3), 12, self.status, STRETCH, self.bar, *controls, self.start)
        top.setStretchFactor(self.status, 100)
        return top

    def run(self) -> None:
        token = self._running = CancelToken(self._background.token)
        measure = self.measurement()

        def unless_cancelled(call: Callable[..., object], *arguments: object) -> None:
            if not token.cancelled:
                call(*arguments)

        def on_progress(fraction: float, case: str) -> None:
            token.check()
            self._background.post(unless_cancelled, self._show_progress, fraction, case)

        def work() -> str:
            token.check()
            for result in measure(on_progress):
                self._background.post(unless_cancelled, self.show_result, result)
            return ""

        ended, failed = (partial(unless_cancelled, call) for call in (self._show_state, self._fail))
        self._background.submit(work, ended, failed)
        self.bar.setValue(0)
        self._show_state(tr("Getting ready…"), token)

    def cancel(self) -> None:
        if self._running:
            self._running.cancel()
            self._show_state(tr("Cancelled."))

    def _show_progress(self, fraction: float, case: str) -> None:
        self.bar.setValue(round(100 * fraction))
        self.status.setText(tr("Measuring {}…").format(case))

    def _fail(self, error: Exception) -> None:
        self.answer.setText(words.sentence(reason_for(error)))
        self._show_state("")

    def _show_state(self, status: str, running: CancelToken | None = None) -> None:
        self._running = running
        self.status.setText(status)
        self.start.setText(tr("Cancel") if running else self._start_text)
        self.bar.setVisible(self.is_running)
        self.state_changed.emit()
