"""Counts a batch's results, and tells its front."""

import time
from collections import deque
from collections.abc import Callable, Iterator

from neural_enlarge.batch.events import Event, Notice, Result, Started, State, Summary
from neural_enlarge.batch.planning.task import Task
from neural_enlarge.batch.progress.awake import Awake
from neural_enlarge.batch.progress.meter import Meter
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.models.library.library import load_model
from neural_enlarge.settings import Settings

PROGRESS_SECONDS = 0.1
# With a light model, less work than this is over about as soon as a trial for its time would be.
BRIEF_PIXELS = 2_000_000


class Reporter:
    def __init__(self, on_event: Callable[[Event], object]) -> None:
        self.send = on_event
        self.meter = Meter()
        self._awake = Awake()
        self._device: str | None = None
        self._untaken: deque[Result] = deque()
        self._state: State = "working"
        self._next_progress = 0.0

    @property
    def summary(self) -> Summary:
        return self.meter.summary(self._device)

    def announce(
        self, by_settings: dict[Settings, list[Task]], pictures: int, enlarger: Enlarger
    ) -> None:
        """Open the engine for these tasks. If they are the first, say how long they will take."""
        devices = [enlarger.device(settings) for settings in by_settings]
        if self._device is None:
            self.meter.estimated_seconds = sum(
                _seconds(*each, enlarger) for each in by_settings.items()
            )
            self._device = devices[0].id
            self.send(Started(devices[0], pictures, self.meter.estimated_seconds))
        if any(s.denoise != "auto" and not load_model(s.model).takes_level for s in by_settings):
            self.send(Notice("this model cannot be told how much noise to remove"))

    def result(self, result: Result, pixels: int = 0) -> None:
        self.meter.count(result, pixels)
        self._untaken.append(result)
        self.send(result)

    def take_results(self) -> Iterator[Result]:
        while self._untaken:
            yield self._untaken.popleft()

    def progress(self, state: State, unended: int, subpixel: str, now: bool = False) -> None:
        is_working = state == "working" and self._device is not None
        self.meter.set_working(is_working)
        if now or state != self._state or time.monotonic() >= self._next_progress:
            self._state, self._next_progress = state, time.monotonic() + PROGRESS_SECONDS
            self._awake.set_working(is_working)
            self.send(self.meter.progress(state, subpixel, unended))

    def close(self) -> None:
        self.meter.set_working(False)
        self._awake.set_working(False)


def _seconds(settings: Settings, tasks: list[Task], enlarger: Enlarger) -> float:
    if load_model(settings.model).is_light and sum(task.pixels for task in tasks) < BRIEF_PIXELS:
        return 0.0
    return enlarger.estimate_seconds([size for t in tasks for size in t.input_sizes], settings)
