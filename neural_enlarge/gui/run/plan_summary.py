"""What Start will do: where the results go, how large they are and how long it takes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from neural_enlarge.batch.planning.sources import Source
from neural_enlarge.batch.planning.task import reason_for
from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.background import Background, Cancelled
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.common.widgets import ElidedLabel, column, heading, label
from neural_enlarge.gui.common.words import tr
from neural_enlarge.settings import DEFAULT_PRINT_DPI, Settings

SETTLE_MS = 150
Size = tuple[int, int]


@dataclass(frozen=True)
class _Forecast:
    outcomes: dict[Path, tuple[Path, Size] | str]  # by source: its result, or why it has none
    to_enlarge: list[Size]
    pictures: int
    file_bytes: int
    warning: str | None


class PlanSummary(QFrame):
    def __init__(self, engine: EngineThread) -> None:
        super().__init__()
        self.setObjectName("card")
        self.dimensions, self.on_paper = heading(scale=1.15), label(role="muted", wrap=True)
        self.folder = ElidedLabel("muted", Qt.TextElideMode.ElideLeft)
        self.name = ElidedLabel("muted", Qt.TextElideMode.ElideMiddle)
        self.totals, self.problem = label(wrap=True), label(role="bad", wrap=True)
        about_one = self.dimensions, self.on_paper, self.folder, self.name
        self._lines = *about_one, self.totals, self.problem
        self.setLayout(column(*self._lines, margin=12, spacing=4))
        self._engine = engine
        # Two threads, so that one picture's answer never waits for a long queue's.
        self._for_one, self._for_all = Background("plan one", self), Background("plan", self)
        self._settings = Settings()
        self._current: Source | None = None
        self._waiting: list[Source] = []
        self._one: _Forecast | None = None
        self._all: _Forecast | None = None
        self._seconds: float | None = None
        self._invalid = ""  # what is wrong with the settings
        self._error = ""
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self._plan_all)
        self._show()

    def set_job(self, settings: Settings, waiting: list[Source]) -> None:
        self._waiting, self._all, self._seconds, self._error = waiting, None, None, ""
        self._invalid = ""
        self._timer.start()
        if settings != self._settings:
            self._settings = settings
            self.set_current(self._current)
        self._show()

    def set_current(self, source: Source | None) -> None:
        self._current, self._error, settings = source, "", self._settings

        def check() -> None:
            if source is not self._current or settings is not self._settings:
                raise Cancelled

        if source:
            work = partial(_forecast, [source], settings, check)
            self._for_one.submit(work, self._one_planned, self.show_failure)
        else:
            self._show()

    def show_invalid(self, text: str) -> None:
        self._timer.stop()
        self._waiting, self._all, self._invalid = [], None, text
        self._show()

    def _one_planned(self, forecast: _Forecast) -> None:
        self._one = forecast
        self._show()

    def _plan_all(self) -> None:
        waiting, settings = self._waiting, self._settings

        def check() -> None:
            if waiting is not self._waiting or self._for_all.closed:
                raise Cancelled

        def planned(forecast: _Forecast) -> None:
            if waiting is self._waiting:
                self._all = forecast
                self._show()
                self._engine.submit(
                    partial(estimate, forecast.to_enlarge), timed, self.show_failure
                )

        def estimate(sizes: list[Size]) -> float:
            check()
            return self._engine.enlarger.estimate_seconds(sizes, settings)

        def timed(seconds: float) -> None:
            if waiting is self._waiting:
                self._seconds = seconds
                self._show()

        if waiting:
            self._for_all.submit(
                partial(_forecast, waiting, settings, check), planned, self.show_failure
            )

    def show_failure(self, error: Exception) -> None:
        self._error = reason_for(error)
        self._show()

    def _show(self) -> None:
        path = self._current.path if self._current else None
        forecasts = (each for each in (self._all, self._one) if each)
        outcome = next((each.outcomes[path] for each in forecasts if path in each.outcomes), "")
        error, about_one = self._invalid or self._error, 4 * [""]
        problem = error or (self._all and self._all.warning) or ""
        if isinstance(outcome, str):
            problem = problem or outcome
        elif not error:
            (output, size), dpi = outcome, self._settings.output_dpi or DEFAULT_PRINT_DPI
            on_paper = words.print_size(size, dpi, self._settings.print)
            folder = str(output).removesuffix(output.name)
            about_one = [words.pixels(size), on_paper, folder, output.name]
        texts = [*about_one, self._totals(), words.sentence(problem)]
        for line, text in zip(self._lines, texts, strict=True):
            line.setText(text)
            line.setVisible(bool(text))
        self.setVisible(any(texts))

    def _totals(self) -> str:
        if not self._all or not self._all.pictures:
            return ""
        amounts = [words.file_size(self._all.file_bytes)]
        if self._seconds is not None:
            amounts.append(words.rough_duration(self._seconds))
        return tr("{}: about {}").format(words.pictures(self._all.pictures), ", ".join(amounts))


def _forecast(sources: list[Source], settings: Settings, check: Callable[[], None]) -> _Forecast:
    from neural_enlarge.batch.planning.plan import make_plan

    check()
    plan = make_plan(sources, settings, check=check)
    tasks = plan.tasks + plan.in_the_way
    outcomes: dict[Path, tuple[Path, Size] | str] = {
        task.source.path: (task.output, task.sizes[0]) for task in tasks
    }
    for each in plan.ended:
        made = each.output and each.output_size and (each.output, each.output_size)
        outcomes[each.source] = made or each.reason or ""
    sizes = [s for t in tasks if not t.copies for s in t.header.sizes[: len(t.sizes)]]
    return _Forecast(outcomes, sizes, len(tasks), plan.estimated_bytes, plan.space_warning)
