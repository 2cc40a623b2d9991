"""What Start will do: where the results go, how large they are and how long it takes."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from neural_enlarge.batch.source import Source
from neural_enlarge.cancellation import CancelToken
from neural_enlarge.errors import reason_for
from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.common.widgets import ElidedLabel, column, heading, label
from neural_enlarge.gui.common.words import plural, tr
from neural_enlarge.measures import Size
from neural_enlarge.settings import DEFAULT_PRINT_DPI, Settings

SETTLE_MS = 150
Groups = list[tuple[Settings, list[Source]]]


class _Planned(NamedTuple):
    output: Path
    size: Size
    settings: Settings
    notes: tuple[str, ...] = ()


@dataclass
class _Forecast:
    outcomes: dict[Path, _Planned | str] = field(default_factory=dict)  # or why it has no result
    to_enlarge: list[tuple[list[Size], Settings]] = field(default_factory=list)
    pictures: int = 0
    file_bytes: int = 0
    new_formats: Counter[str] = field(default_factory=Counter)  # that nobody asked for
    warning: str | None = None


class PlanSummary(QFrame):
    def __init__(self, engine: EngineThread) -> None:
        super().__init__()
        self.setObjectName("card")
        self.dimensions, self.on_paper = heading(scale=1.15), ElidedLabel("muted")
        self.folder = ElidedLabel("muted", Qt.TextElideMode.ElideLeft)
        self.name = ElidedLabel("muted", Qt.TextElideMode.ElideMiddle)
        self.notes = label(role="note", wrap=True)
        self.totals, self.problem = label(wrap=True), label(role="bad", wrap=True)
        about_one = self.dimensions, self.on_paper, self.folder, self.name, self.notes
        self._lines = *about_one, self.totals, self.problem
        self.setLayout(column(*self._lines, margin=10, spacing=2))
        self._engine = engine
        # Two threads, so that one picture's answer never waits for a long queue's.
        self._for_one, self._for_all = Background("plan one", self), Background("plan all", self)
        self._one_token, self._all_token = CancelToken(), CancelToken()
        self._current: tuple[Source, Settings] | None = None
        self._groups: Groups = []
        self._one: _Forecast | None = None
        self._all: _Forecast | None = None
        self._seconds: float | None = None
        self._invalid = ""  # what is wrong with the settings
        self._error, self._is_compact = "", False
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self._plan_all)
        self._show()

    def set_job(self, groups: Groups) -> None:
        self._all_token.cancel()
        self._all_token = CancelToken(self._for_all.token)
        self._groups, self._all, self._seconds = groups, None, None
        self._timer.start()
        self._show()

    def set_current(self, current: tuple[Source, Settings] | None) -> None:
        """The picture whose result is yet to be made, with its settings."""
        if current != self._current:
            self._one_token.cancel()
            self._one_token = token = CancelToken(self._for_one.token)
            self._current, self._error = current, ""
            if current:
                work = partial(_forecast, [(current[1], [current[0]])], token)
                self._for_one.submit(work, self._one_planned, self.show_failure)
            else:
                self._show()

    def set_compact(self, is_compact: bool) -> None:
        """On a low screen, the settings need the room."""
        if is_compact != self._is_compact:
            self._is_compact = is_compact
            self._show()

    def show_invalid(self, text: str) -> None:
        self._invalid = text
        self._show()

    def show_failure(self, error: Exception) -> None:
        self._error = reason_for(error)
        self._show()

    def _one_planned(self, forecast: _Forecast) -> None:
        self._one = forecast
        self._show()

    def _plan_all(self) -> None:
        token = self._all_token

        def planned(forecast: _Forecast) -> None:
            if not token.cancelled:
                self._all = forecast
                self._show()
                self._engine.submit(partial(estimate, forecast), timed, self.show_failure)

        def estimate(forecast: _Forecast) -> float:
            token.check()
            return sum(
                self._engine.enlarger.estimate_seconds(*group) for group in forecast.to_enlarge
            )

        def timed(seconds: float) -> None:
            if not token.cancelled:
                self._seconds = seconds
                self._show()

        if self._groups:
            self._for_all.submit(
                partial(_forecast, self._groups, token), planned, self.show_failure
            )

    def _show(self) -> None:
        path = self._current[0].path if self._current else None
        forecasts = (each for each in (self._all, self._one) if each)
        outcome = next((each.outcomes[path] for each in forecasts if path in each.outcomes), "")
        error, about_one = self._invalid or self._error, 5 * [""]
        problem = error or (self._all and self._all.warning) or ""
        if isinstance(outcome, str):
            problem = problem or outcome
        elif not error:
            output, size, settings, notes = outcome
            about_one = [
                words.pixels(size),
                words.print_size(size, settings.output_dpi or DEFAULT_PRINT_DPI, settings.print),
                str(output).removesuffix(output.name),
                output.name,
                "\n".join(map(words.sentence, notes)),
            ]
        texts = [*about_one, "" if self._invalid else self._totals(), words.sentence(problem)]
        details = self.on_paper, self.folder, self.name
        # The totals keep their room, or each edit would move the settings from under the pointer.
        is_awaited = self._groups and not (self._all or error or self.totals.isHidden())
        self.totals.setMinimumHeight(self.totals.height() if is_awaited else 0)
        for line, text in zip(self._lines, texts, strict=True):
            line.setText(text)
            is_needed = bool(text or line.minimumHeight())
            line.setVisible(is_needed and not (self._is_compact and line in details))
        self.setToolTip(words.tooltip("\n".join(filter(None, texts)) * self._is_compact))
        self.setVisible(any(texts) or bool(is_awaited))

    def _totals(self) -> str:
        if not self._all or not self._all.pictures:
            return ""
        amounts = [words.file_size(self._all.file_bytes)]
        if self._seconds is not None:
            amounts.append(words.rough_duration(self._seconds))
        lines = [tr("{}: about {}").format(words.pictures(self._all.pictures), ", ".join(amounts))]
        if self._all.pictures > 1:
            lines += [
                plural(
                    "{count} will be saved as {name}",
                    "{count} will be saved as {name}",
                    n,
                    name=name,
                )
                for name, n in self._all.new_formats.items()
            ]
        return "\n".join(lines)


def _forecast(groups: Groups, token: CancelToken) -> _Forecast:
    from neural_enlarge.batch.planning.plan import make_plan

    forecast = _Forecast()
    for settings, sources in groups:
        token.check()
        plan = make_plan(sources, settings, check=token.check)
        tasks = plan.tasks + plan.in_the_way
        for task in tasks:
            planned = _Planned(task.output, task.sizes[0], settings, task.notes)
            forecast.outcomes[task.source.path] = planned
            format = task.conversions[0].format
            if settings.format == "same" and task.header.format != format.name:
                forecast.new_formats[format.label] += 1
        for each in plan.ended:
            size = each.output_size
            made = each.output and size and _Planned(each.output, size, settings)
            forecast.outcomes[each.source] = made or each.reason or ""
        forecast.to_enlarge.append(([size for t in tasks for size in t.input_sizes], settings))
        forecast.pictures += len(tasks)
        forecast.file_bytes += plan.estimated_bytes
        forecast.warning = forecast.warning or plan.space_warning
    return forecast
