"""Runs the queue on the engine's thread, and brings the batch's events back to the window."""

from __future__ import annotations

import time
from collections import Counter, deque
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from neural_enlarge.batch.events import Added, Event, Notice, Progress, Result, Started
from neural_enlarge.batch.planning.sources import Source
from neural_enlarge.batch.planning.task import reason_for
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.queue.model import Item, QueueModel
from neural_enlarge.models.library.library import BUNDLED
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.batch.planning.names import Conflicts
    from neural_enlarge.batch.run import Batch
    from neural_enlarge.engines.devices.device import Device

SLOW_SECONDS = 60
REFRESH_MS = 100
EVENTS_AT_ONCE = 1000


@dataclass
class Run:
    """From Start to the end. It takes a new batch whenever the queue outgrows the current one."""

    settings: Settings
    watch: list[Path] = field(default_factory=list)
    in_the_way: Conflicts = "stop"
    paused: bool = False
    stopped: bool = False
    time_accepted: bool = False
    device: Device | None = None
    began: float = field(default_factory=time.perf_counter)
    seconds: float = 0.0
    counts: Counter[str] = field(default_factory=Counter)
    failures: list[Result] = field(default_factory=list)
    last_output: Path | None = None


class QueueRunner(QObject):
    state_changed = Signal()
    progressed = Signal(object, object, int)  # a Progress, the Run, and how many wait
    noticed = Signal(str)
    failed = Signal(str)
    ended = Signal(object)  # the Run
    # The run waits after each of these two, until it is answered or stopped.
    results_in_the_way = Signal(object)  # their paths; answer with `resolve`
    slow = Signal(float)  # the estimate in seconds; answer with `resume`

    def __init__(self, queue: QueueModel, engine: EngineThread) -> None:
        super().__init__(queue)
        self.run: Run | None = None
        self._queue, self._engine = queue, engine
        self._planner = Background("additions", self)
        self._batch: Batch | None = None
        self._given: set[Path] = set()  # to the batch, and not yet back
        self._redoing = False
        self._events: deque[Event | Exception | None] = deque()  # the last two end a batch
        self._timer = QTimer(self, interval=REFRESH_MS)
        self._timer.timeout.connect(self._take_events)
        queue.edited.connect(self._follow_queue)
        queue.removed.connect(self._withdraw)

    def start(self, settings: Settings) -> None:
        run = self.run = Run(settings, time_accepted=settings.model in BUNDLED)
        self._events.clear()
        self._timer.start()
        self.state_changed.emit()
        self._engine.submit(
            self._load, lambda _: self._next_batch() if run is self.run else None, self._batch_ended
        )

    def watch(self, folder: Path) -> None:
        if self.run and folder not in self.run.watch:
            self.run.watch.append(folder)
            self._replace_batch()
            self.state_changed.emit()

    def pause(self) -> None:
        if self.run:
            self.run.paused = True
            self._obey()

    def resume(self) -> None:
        if self.run:
            self.run.paused = False
            self._obey()

    def stop(self) -> None:
        if self.run:
            self.run.stopped = True
            self._obey()
            if self._batch is None:
                self._finish(self.run)

    def abandon(self) -> None:
        """Stop and delete unfinished files now, without waiting for the engine."""
        if self._batch:
            self._batch.abandon()
        self._timer.stop()

    def resolve(self, in_the_way: Conflicts) -> None:
        if self.run:
            self.run.in_the_way = in_the_way
            self._next_batch()

    def set_subpixel(self, subpixel: str) -> None:
        if self.run:
            self.run.settings = replace(self.run.settings, subpixel=subpixel)
            self._obey()

    def _load(self) -> object:
        """These imports are too slow for the window's thread."""
        return import_module("neural_enlarge.batch.run"), self._engine.enlarger

    def _obey(self) -> None:
        if self.run and (batch := self._batch):
            batch.set_subpixel(self.run.settings.subpixel)
            (batch.stop if self.run.stopped else batch.pause if self.run.paused else batch.resume)()
        self.state_changed.emit()

    def _replace_batch(self) -> None:
        if self._batch:
            self._batch.stop()

    def _follow_queue(self) -> None:
        if self._batch is None:
            return
        new = [item for item in self._queue.with_status("waiting") if item.path not in self._given]
        if any(item.again for item in new):
            self._replace_batch()
        elif new and self.run and not self._redoing:
            self._given.update(item.path for item in new)
            self._offer(self._batch, [item.source for item in new], self.run.in_the_way)

    def _withdraw(self, items: list[Item]) -> None:
        self._given -= {item.path for item in items}
        if self._batch:
            self._batch.remove(item.source for item in items)

    def _offer(self, batch: Batch, sources: list[Source], in_the_way: Conflicts) -> None:
        """Only a new batch asks about results in the way, so look before adding to this one."""
        from neural_enlarge.batch.planning.plan import make_plan

        def add() -> None:
            batch.add(source for source in sources if source.path in self._given)

        self._planner.submit(
            lambda: make_plan(sources, batch.settings, in_the_way, check=self._planner.check),
            lambda plan: batch.stop() if plan.in_the_way else add(),
            lambda error: batch.stop(),  # the next batch meets the error too, and reports it
        )

    def _next_batch(self) -> None:
        from neural_enlarge.batch.run import Batch

        run, waiting = self.run, self._queue.with_status("waiting")
        assert run is not None
        if run.stopped or not (waiting or run.watch):
            self._finish(run)
            return
        redo = [item for item in waiting if item.again]
        self._redoing, self._given = bool(redo), {item.path for item in redo or waiting}
        batch: Batch = Batch(
            [item.source for item in redo or waiting],
            run.settings,
            enlarger=self._engine.enlarger,
            watch=() if redo else tuple(run.watch),
            in_the_way=run.in_the_way,
            again=bool(redo),
            on_event=lambda event: self._on_event(event, run, batch),
        )
        self._batch = batch
        self._obey()
        self._engine.submit(partial(_run_through, batch), self._batch_ended, self._batch_ended)

    def _on_event(self, event: Event, run: Run, batch: Batch) -> None:
        """On the engine's thread."""
        if _needs_asking(event, run):
            batch.pause()
        self._events.append(event)

    def _batch_ended(self, error: Exception | None) -> None:
        self._events.append(error)
        self._take_events()

    def _take_events(self) -> None:
        for _ in range(min(len(self._events), EVENTS_AT_ONCE)):
            if self.run:
                self._take(self._events.popleft(), self.run)

    def _take(self, event: Event | Exception | None, run: Run) -> None:
        match event:
            case Result(status="failed") if self._was_removed(event.source):
                pass  # a pasted picture's file goes with its row
            case Result():
                self._given.discard(event.source)
                self._queue.record(event)
                run.counts[event.status] += 1
                run.last_output = event.output or run.last_output
                if event.status == "failed":
                    run.failures.append(event)
            case Progress():
                # Only stopping ends a picture that has begun, but a new watch would find it again.
                if event.current and self._was_removed(event.current) and not run.watch:
                    self._replace_batch()
                self._queue.show_working(event.current, event.current_fraction)
                self.progressed.emit(event, run, self._queue.counts["waiting"])
            case Added():
                new = [Item(s) for s in event.sources if self._queue.row_of(s.path) is None]
                self._given.update(item.path for item in new)
                self._queue.add(new)
            case Notice():
                self.noticed.emit(event.message)
            case Started():
                run.device = event.device
                self._engine.device_opened.emit(event.device)
                if _needs_asking(event, run):
                    run.time_accepted = True
                    self.pause()
                    self.slow.emit(event.estimated_seconds)
            case _:
                self._after_batch(event, run)

    def _was_removed(self, path: Path) -> bool:
        return self._queue.row_of(path) is None

    def _after_batch(self, error: Exception | None, run: Run) -> None:
        from neural_enlarge.batch.planning.plan import ResultsInTheWay

        self._batch = None
        self._queue.show_idle()
        if isinstance(error, ResultsInTheWay) and not run.stopped:
            self.results_in_the_way.emit(error.outputs)
        elif error and not run.stopped:
            self.stop()
            self.failed.emit(reason_for(error))
        else:
            self._next_batch()

    def _finish(self, run: Run) -> None:
        self.run, run.seconds = None, time.perf_counter() - run.began
        self._timer.stop()
        self.state_changed.emit()
        self.ended.emit(run)


def _needs_asking(event: Event, run: Run) -> bool:
    is_slow = isinstance(event, Started) and event.estimated_seconds > SLOW_SECONDS
    return is_slow and not run.time_accepted


def _run_through(batch: Batch) -> None:
    for _ in batch:
        pass
