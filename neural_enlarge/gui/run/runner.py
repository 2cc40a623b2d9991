"""Gives the queue's pictures to a batch, and brings its events back to the window's thread."""

import time
from collections import Counter, deque
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, QTimer, Signal

from neural_enlarge.batch.events import Added, Event, InTheWay, Notice, Progress, Result, Started
from neural_enlarge.errors import reason_for
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.queue.item import Item
from neural_enlarge.gui.queue.model import Queue
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.batch.run import Batch
    from neural_enlarge.engines.devices.device import Device

SLOW_SECONDS = 60
REFRESH_MS = 100
LONGEST_TURN_SECONDS = 0.02  # for events, before the window has its turn


@dataclass
class Run:
    """From Start to the end."""

    settings: Settings  # for the pictures that arrive meanwhile
    takes_arrivals: bool = False
    watch: list[Path] = field(default_factory=list)
    given_settings: list[Settings] = field(default_factory=list)
    paused: bool = False
    stopped: bool = False
    is_time_asked: bool = False
    device: Device | None = None
    began: float = field(default_factory=time.perf_counter)
    seconds: float = 0.0
    counts: Counter[str] = field(default_factory=Counter)  # by tag
    failures: list[Result] = field(default_factory=list)
    last_output: Path | None = None

    @property
    def ended(self) -> int:
        return self.counts["done"] + self.counts["skipped"] + self.counts["failed"]


@dataclass
class _TooSlow:
    seconds: float


class QueueRunner(QObject):
    state_changed = Signal()
    progressed = Signal(object, object, int)  # a Progress, the Run, and how many it has left
    device_opened = Signal(object)
    noticed = Signal(str)
    ended = Signal(object)  # the Run
    failed = Signal(str)
    # The run waits after each of these two, until it is answered or stopped.
    results_in_the_way = Signal(object)  # their paths; answer with `resolve`
    slow = Signal(float)  # the estimate in seconds; answer with `resume`

    def __init__(self, queue: Queue) -> None:
        super().__init__(queue)
        self.run: Run | None = None
        self._queue = queue
        self._thread = Background("batch", self)
        self._batch: Batch | None = None
        self._held: list[tuple[list[Item], Settings, bool]] = []  # while no batch takes them
        self._events: deque[Event | _TooSlow | Exception | None] = deque()  # the last two end it
        self._timer = QTimer(self, interval=REFRESH_MS)
        self._timer.timeout.connect(self._take_events)
        queue.edited.connect(self._take_arrivals)
        queue.removed.connect(self._withdraw)

    def start(self, items: Collection[Item], takes_arrivals: bool = False) -> None:
        """Enlarge these with the settings that they have now, in the run under way if any."""
        if self.run is None:
            run = self.run = Run(self._queue.settings)
            self._timer.start()
            load = partial(import_module, "neural_enlarge.batch.run")  # too slow for this thread
            self._thread.submit(load, lambda _: self._open(run), self._ended)
        for settings, group in self._queue.by_settings(items):
            self._give(group, settings)
        self.run.takes_arrivals |= takes_arrivals
        self._queue.progressed.emit()
        self.state_changed.emit()

    def watch(self, folder: Path) -> None:
        if self.run and folder not in self.run.watch:
            self.run.watch.append(folder)
            if self._batch:
                self._batch.watch(folder)
            self.state_changed.emit()

    def pause(self) -> None:
        if self.run:
            self.run.paused = True
            self._pass_on_state()

    def resume(self) -> None:
        if self.run:
            self.run.paused = False
            self._pass_on_state()

    def stop(self) -> None:
        if self.run:
            self.run.stopped = True
            self._pass_on_state()
            if self._batch is None:
                self._finish(self.run)

    def abandon(self) -> None:
        """Stop and delete unfinished files now, without waiting for the engine."""
        if self._batch:
            self._batch.abandon()
        self._timer.stop()

    def resolve(self, answer: Literal["keep", "replace"]) -> None:
        if self._batch:
            self._batch.resolve(answer)

    def set_subpixel(self, subpixel: str) -> None:
        if self.run and self.run.settings.subpixel != subpixel:
            self.run.settings = replace(self.run.settings, subpixel=subpixel)
            self._pass_on_state()

    def _pass_on_state(self) -> None:
        if self.run and (batch := self._batch):
            batch.set_subpixel(self.run.settings.subpixel)
            (batch.stop if self.run.stopped else batch.pause if self.run.paused else batch.resume)()
        self.state_changed.emit()

    def _give(self, items: list[Item], settings: Settings) -> None:
        assert self.run is not None
        self.run.given_settings.append(settings)
        self._queue.started.update((item.path, settings) for item in items)
        for again in {item.again for item in items}:
            group = [item for item in items if item.again == again]
            if not (self._batch and self._batch.add([i.source for i in group], settings, again)):
                self._held.append((group, settings, again))

    def _take_arrivals(self) -> None:
        queue, run = self._queue, self.run
        if run and run.takes_arrivals:
            new = [item for item in queue.with_status("waiting") if item.path not in queue.started]
            for settings, group in queue.by_settings(new):
                self._give(group, settings if group[0].own else run.settings)

    def _withdraw(self, items: list[Item]) -> None:
        started = [item.source for item in items if self._queue.started.pop(item.path, None)]
        if self._batch:
            self._batch.remove(started)

    def _open(self, run: Run) -> None:
        from neural_enlarge.batch.run import Batch

        if run is not self.run:  # stopped while that was being imported
            return

        def on_event(event: Event) -> None:
            self._events.append(event)
            if isinstance(event, Started) and not run.is_time_asked and _is_too_slow(event, run):
                run.is_time_asked = True
                batch.pause()
                self._events.append(_TooSlow(event.estimated_seconds))

        batch = Batch((), run.settings, in_the_way="ask", on_event=on_event)
        for items, settings, again in self._held:
            batch.add([i.source for i in items if i.path in self._queue.started], settings, again)
        for folder in run.watch:  # afterwards, so that it does not find those again
            batch.watch(folder)
        self._batch, self._held = batch, []
        self._pass_on_state()
        self._thread.submit(partial(_run_through, batch), self._ended, self._ended)

    def _ended(self, error: Exception | None) -> None:
        self._events.append(error)
        self._take_events()

    def _take_events(self) -> None:
        deadline = time.perf_counter() + LONGEST_TURN_SECONDS
        while self._events and self.run and time.perf_counter() < deadline:
            self._take(self._events.popleft(), self.run)
        self._timer.setInterval(REFRESH_MS // 10 if self._events else REFRESH_MS)

    def _take(self, event: Event | _TooSlow | Exception | None, run: Run) -> None:
        queue = self._queue
        match event:
            case Result() if event.source in queue.by_path:
                run.counts.update(queue.record(event).tags)
                run.last_output = event.output or run.last_output
                if event.status == "failed":
                    run.failures.append(event)
            case Progress():
                queue.show_working(event.current, event.current_fraction)
                self.progressed.emit(event, run, len(queue.started))
            case Added():
                new = [Item(source) for source in event.sources if source.path not in queue.by_path]
                queue.started.update((item.path, run.settings) for item in new)
                queue.add(new)
            case Notice():
                self.noticed.emit(event.message)
            case Started():
                run.device = event.device
                self.device_opened.emit(event.device)
            case InTheWay() if not run.stopped:
                self.results_in_the_way.emit(event.outputs)
            case _TooSlow() if not run.stopped:
                self.pause()
                self.slow.emit(event.seconds)
            case Exception() if not run.stopped:
                self._batch = None
                self.stop()
                self.failed.emit(reason_for(event))
            case None if (self._held or run.watch) and not run.stopped:
                self._open(run)  # they came just as the batch was ending
            case None | Exception():
                self._finish(run)

    def _finish(self, run: Run) -> None:
        self.run, self._batch, self._held = None, None, []
        run.seconds = time.perf_counter() - run.began
        self._events.clear()
        self._timer.stop()
        self._queue.show_idle()
        self.state_changed.emit()
        self.ended.emit(run)


def _is_too_slow(started: Started, run: Run) -> bool:
    """With a light model, a long time only means many pictures. This reads weights."""
    from neural_enlarge.enlarging.passes import is_quick

    return started.estimated_seconds > SLOW_SECONDS and not all(map(is_quick, run.given_settings))


def _run_through(batch: Batch) -> None:
    for _ in batch:
        pass
