"""A batch: the one loop behind the window, the command line and the Python API."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from neural_enlarge.batch.awake import Awake
from neural_enlarge.batch.controls import Controls
from neural_enlarge.batch.events import Added, Event, Notice, Result, Started, Summary
from neural_enlarge.batch.ledger.ledger import Ledger
from neural_enlarge.batch.ledger.publishing import Publisher
from neural_enlarge.batch.meter import Meter, State
from neural_enlarge.batch.pipeline import Outcome, Pipeline, SourceChanged, Stopped, Unreadable
from neural_enlarge.batch.planning.names import InTheWay
from neural_enlarge.batch.planning.plan import Planner, ResultsInTheWay
from neural_enlarge.batch.planning.sources import Source
from neural_enlarge.batch.planning.task import Task
from neural_enlarge.batch.source_queue import Intake
from neural_enlarge.errors import BatchError
from neural_enlarge.models.library.library import BUNDLED, load_model
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.enlarging.enlarger import Enlarger

TICK_SECONDS = 0.1
# With a bundled model, less work than this is over about as soon as a trial for its time would be.
BRIEF_PIXELS = 2_000_000


class Batch(Controls):
    """Iterate it, once, to run it: the network works on that thread, and each result is yielded.

    Iterating raises `ResultsInTheWay` before any work, and another `EnlargeError` if the model,
    the device or the disk cannot be used. See `Controls` for what other threads may do.

    Args:
        sources: from `scan`. Each gets one `Result`, unless it is removed or the batch is stopped.
        enlarger: the one to use, which belongs to the iterating thread. By default a new one.
        watch: folders whose pictures, now and later, are added. The batch then runs until stopped.
        in_the_way: what to do about our own results from other settings: "stop", "replace" them
            (and nothing else), or "keep" them and take other names.
        again: also redo the results that are up to date.
        on_event: called on the iterating thread with every `Event`, results included, as it
            happens. Iteration yields a result only between two pictures.
        between_tiles: called on the iterating thread between tiles, and while planning, waiting
            or paused. It may use the enlarger.
    """

    def __init__(
        self,
        sources: Iterable[Source],
        settings: Settings,
        *,
        enlarger: "Enlarger | None" = None,
        watch: Sequence[Path] = (),
        in_the_way: InTheWay = "stop",
        again: bool = False,
        on_event: Callable[[Event], object] = lambda event: None,
        between_tiles: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__(settings)
        self._sources = sources
        self._enlarger = enlarger
        self._watch = watch
        self._in_the_way = in_the_way
        self._again = again
        self._on_event = on_event
        self._between_tiles = between_tiles
        self._meter = Meter()
        self._awake = Awake()
        self._device: str | None = None
        self._unyielded: deque[Result] = deque()
        self._state: State = "working"
        self._next_progress = 0.0
        self._error: Exception | None = None
        self._is_set_up = False

    @property
    def summary(self) -> Summary:
        return self._meter.summary(self._device)

    def wake(self) -> None:
        if self._is_set_up:
            self._pipeline.wake()

    def abandon(self) -> None:
        """Stop, and delete unfinished files now, for a program that exits without waiting."""
        self.stop()
        if self._is_set_up:
            self._publisher.close()

    def __iter__(self) -> Generator[Result, None, None]:
        if self._is_set_up:
            raise RuntimeError("a batch runs only once")
        with ExitStack() as cleanup, suppress(Stopped):
            self._set_up(cleanup)
            yield from self._work()
        yield from self._drain()
        if self._error:
            raise self._error

    def _set_up(self, cleanup: ExitStack) -> None:
        cleanup.callback(self.stop)
        ledger = cleanup.enter_context(closing(Ledger()))
        self._publisher = Publisher(ledger)
        self._publisher.tidy_after_dead_runs()
        self._planner = Planner(self.settings, ledger, self._in_the_way, self._again)
        self._pipeline = Pipeline(self.settings, self._planner, self._publisher)
        self._intake = cleanup.enter_context(closing(Intake()))
        cleanup.callback(self._wind_down)
        self._is_set_up = True

    def _wind_down(self) -> None:
        saved = self._pipeline.stop(patience=0.25)
        self._meter.set_working(False)
        self._awake.set_working(False)
        for task, result in saved:
            self._report(result, task.pixels)

    def _work(self) -> Generator[Result, None, None]:
        sources = []
        for source in self._sources:
            self._tick()
            sources.append(source)
        if self._watch:
            self._intake.watch(self._watch, self.settings.output, sources)
        self._plan(self._intake.admit(sources), is_first=True)
        while True:
            yield from self._drain()
            is_over = not self._watch and not self._intake
            arrivals, removed = self._take_changes(close_if_none=is_over)
            if is_over and not arrivals:
                break
            for task in self._pipeline.discard(removed):
                self._meter.total -= 1
                self._meter.expect(-task.network_pixels)
                self._intake.release(task.source.path, maybe_unfinished=False)
            if found := self._intake.take_found():
                self._on_event(Added(tuple(found)))
            if admitted := self._intake.admit(arrivals + found):
                self._plan(admitted, is_first=False)
            if ready := self._pipeline.take():
                self._enlarge(ready)
            self._tick(wait=not ready and bool(self._intake or self._watch))
        self._planner.record_overwriting(finished=True)
        self._on_event(self._meter.progress("working", self.settings.subpixel))

    def _plan(self, sources: list[Source], is_first: bool) -> None:
        self._meter.total += len(sources)
        plan = self._planner.plan(sources, self._tick, self._pipeline.held_bytes)
        if plan.in_the_way and is_first:
            raise ResultsInTheWay([task.output for task in plan.in_the_way])
        if warning := plan.space_warning:
            self._on_event(Notice(warning))
        for result in plan.ended:
            self._end(result, maybe_unfinished=result.status == "failed" and not result.source_size)
        for task in plan.in_the_way:
            self._end(task.failed(ResultsInTheWay([task.output])))
        if plan.tasks:
            self._planner.record_overwriting(finished=False)
        self._pipeline.add(plan.tasks)
        enlarged = [task for task in plan.tasks if not task.copies]
        self._meter.expect(sum(task.pixels for task in enlarged))
        if enlarged and self._device is None:
            self._start_engine(enlarged)

    def _start_engine(self, tasks: list[Task]) -> None:
        from neural_enlarge.enlarging.enlarger import Enlarger

        self._tick()
        self._enlarger = self._enlarger or Enlarger()
        device = self._enlarger.device(self.settings)
        sizes = [size for task in tasks for size in task.header.sizes[: len(task.sizes)]]
        is_brief = self.settings.model in BUNDLED and sum(t.pixels for t in tasks) < BRIEF_PIXELS
        seconds = 0.0 if is_brief else self._enlarger.estimate_seconds(sizes, self.settings)
        self._device, self._meter.estimated_seconds = device.id, seconds
        self._on_event(Started(device, len(tasks), seconds))
        networks = load_model(self.settings.model).networks.values()
        if self.settings.denoise != "auto" and not any(each.takes_level for each in networks):
            self._on_event(Notice("this model cannot be told how much noise to remove"))
        self._tick()

    def _enlarge(self, tasks: list[Task]) -> None:
        pictures = [task.picture for task in tasks if task.picture]
        if not pictures or self._enlarger is None:
            self._pipeline.write(tasks)
            return
        settings, waited, pixels = self.settings, 0.0, sum(task.pixels for task in tasks)

        def on_tile(fraction: float) -> None:
            nonlocal waited
            self._meter.current_fraction, interrupted = fraction, time.perf_counter()
            self._tick()
            waited += time.perf_counter() - interrupted

        self._meter.begin(tasks[0].source.path, pixels)
        began = time.perf_counter()
        try:
            pictures = self._enlarger.enlarge_many(pictures, settings, on_tile)
        except Exception as error:
            if len(tasks) > 1:  # only the one at fault may fail
                for task in tasks:
                    self._enlarge([task])
                return
            tasks[0].picture = None
            self._meter.end(succeeded=False)
            self._pipeline.release(tasks[0])
            self._end(tasks[0].failed(error))
        else:
            seconds = time.perf_counter() - began - waited
            for task in tasks:
                task.picture, task.subpixel = pictures.pop(0), settings.subpixel
                task.network_seconds = seconds * task.pixels / pixels
                task.seconds += task.network_seconds
            self._meter.end(succeeded=True)
            self._pipeline.write(tasks)

    def _tick(self, wait: bool = False) -> None:
        """Take in the news, serve the front, and stay here while paused."""
        try:
            while not self.stopped:
                for task, outcome in self._pipeline.ended(wait * TICK_SECONDS):
                    self._conclude(task, outcome)
                self._between_tiles()
                self._show_progress()
                if not self.paused and not self.stopped:
                    return
                wait = True
        except Exception as error:
            # This may be deep inside the network, where it must not pass for the picture's fault.
            self._error = error
        raise Stopped

    def _show_progress(self) -> None:
        is_idle = self._intake.is_waiting_for_files
        state: State = "paused" if self.paused else "watching" if is_idle else "working"
        is_working = state == "working" and self._device is not None
        self._meter.set_working(is_working)
        if state != self._state or time.monotonic() >= self._next_progress:
            self._state, self._next_progress = state, time.monotonic() + TICK_SECONDS
            self._awake.set_working(is_working)
            self._on_event(self._meter.progress(state, self.settings.subpixel))

    def _conclude(self, task: Task, outcome: Outcome) -> None:
        if task.subpixel is None:
            self._meter.expect(-task.network_pixels)
        if isinstance(outcome, Result):
            self._end(outcome, task.pixels)
        elif isinstance(outcome, SourceChanged):
            self._meter.total -= 1
            self._intake.readmit(task.source)
        elif isinstance(outcome, Unreadable):
            self._end(task.failed(outcome.cause), maybe_unfinished=True)
        elif isinstance(outcome, Exception) and not isinstance(outcome, BatchError):
            self._end(task.failed(outcome))
        else:
            raise outcome

    def _end(self, result: Result, pixels: int = 0, maybe_unfinished: bool = False) -> None:
        if self._intake.release(result.source, maybe_unfinished):
            self._report(result, pixels)
        else:
            self._meter.total -= 1

    def _report(self, result: Result, pixels: int) -> None:
        self._meter.count(result, pixels)
        self._unyielded.append(result)
        self._on_event(result)

    def _drain(self) -> Generator[Result, None, None]:
        while self._unyielded:
            yield self._unyielded.popleft()
