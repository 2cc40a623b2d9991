"""A batch: the one loop behind the window, the command line and the Python API."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from neural_enlarge.batch.controls import Add, Command, Controls, Remove, Resolve, Watch
from neural_enlarge.batch.events import Added, Event, InTheWay, Notice, Result, State, Summary
from neural_enlarge.batch.job import SourceChanged, Unreadable
from neural_enlarge.batch.ledger.ledger import Ledger
from neural_enlarge.batch.pipeline import Ending, Pipeline
from neural_enlarge.batch.planning.names import Conflicts
from neural_enlarge.batch.planning.plan import Planner, ResultsInTheWay
from neural_enlarge.batch.planning.task import Task
from neural_enlarge.batch.progress.reporter import PROGRESS_SECONDS, Reporter
from neural_enlarge.batch.saving.publisher import Publisher
from neural_enlarge.batch.saving.saver import Saver
from neural_enlarge.batch.source import Request, Source
from neural_enlarge.batch.source_queue import SourceQueue
from neural_enlarge.cancellation import Cancelled
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.errors import BatchError, ModelError
from neural_enlarge.settings import Settings


class Batch(Controls):
    """Iterate it, once, to run it. Each result is yielded, and the work is done on other threads.

    Iterating raises an `EnlargeError` if the model, the device or the disk cannot be used. See
    `Controls` for what other threads may do.

    Args:
        sources: from `scan`. Each gets one `Result`, unless it is removed or the batch is stopped.
        watch: folders whose pictures, now and later, are added. The batch then runs until stopped.
        in_the_way: what to do about our own results from other settings: "stop" with
            `ResultsInTheWay` before any work, "ask" with an `InTheWay` event, "replace" them (and
            nothing else), or "keep" them and take other names.
        again: also redo the results of `sources` that are up to date.
        on_event: called on the iterating thread with every `Event`, results included.
    """

    def __init__(
        self,
        sources: Iterable[Source],
        settings: Settings,
        *,
        enlarger: Enlarger | None = None,
        watch: Sequence[Path] = (),
        in_the_way: Conflicts = "stop",
        again: bool = False,
        on_event: Callable[[Event], object] = lambda event: None,
    ) -> None:
        super().__init__(settings)
        self._sources = sources
        self._enlarger = enlarger or Enlarger()
        self._conflicts = in_the_way
        self._again = again
        self._reporter = Reporter(on_event)
        self._queue = SourceQueue()
        self._closers: list[Callable[[], None]] = []
        self._ready: set[Settings] = set()  # those whose engine is open
        self._is_asking = self._has_planned = False
        for folder in watch:
            self.watch(folder)

    @property
    def summary(self) -> Summary:
        return self._reporter.summary

    def abandon(self) -> None:
        """Stop, and delete unfinished files now, for a program that exits without waiting."""
        self.stop()
        for close in self._closers:
            close()

    def __iter__(self) -> Generator[Result]:
        if self._closers:
            raise RuntimeError("a batch runs only once")
        try:
            with suppress(Cancelled), ExitStack() as cleanup:
                self._set_up(cleanup)
                yield from self._work()
        except Exception:
            yield from self._reporter.take_results()
            raise
        yield from self._reporter.take_results()

    def _set_up(self, cleanup: ExitStack) -> None:
        cleanup.callback(self.stop)
        ledger = cleanup.enter_context(closing(Ledger(self.cancel)))
        publisher = Publisher(ledger, self.cancel)
        publisher.recover()
        self._planner = Planner(ledger, self._conflicts)
        saver = Saver(ledger, self._planner.names, publisher)
        self._pipeline = Pipeline(self, self._enlarger, saver, self._reporter.meter)
        self._closers = [self._pipeline.processes.close, publisher.close]
        cleanup.callback(self._wind_down)

    def _wind_down(self) -> None:
        self.stop()
        self._pipeline.wait_until_empty(0.25)
        self.abandon()
        self._queue.close()
        self._reporter.close()
        for task, ending in self._pipeline.ended():
            if isinstance(ending, Result):
                self._reporter.result(ending, task.pixels)

    def _work(self) -> Generator[Result]:
        for source in self._sources:
            self._attend()
            self._queue.add(Request(source, self.settings, self._again), None)
        while True:
            self.news.clear()
            self._attend()
            if not self._queue:  # now, as the caller may leave at the last result
                self._planner.record_overwrites(finished=True)
            yield from self._reporter.take_results()
            is_over = not self._queue and not self._queue.is_watching
            commands = self._take_commands(close_if_none=is_over)
            if is_over and not commands:
                break
            for command in commands:
                self._obey(command)
            if found := self._queue.take_found():
                self._reporter.send(Added(tuple(source for source, _ in found)))
                for source, settings in found:
                    self._obey(Add([source], settings, again=False))
            if not self._is_asking and (requests := self._queue.take_unplanned()):
                self._plan(requests)
                self.news.set()
            self._pipeline.start_more()
            if self._queue or self._queue.is_watching:
                self.news.wait(PROGRESS_SECONDS)
        self._reporter.progress("working", 0, self.settings.subpixel, now=True)

    def _obey(self, command: Command) -> None:
        match command:
            case Add(sources, own, again):
                requests = (Request(source, own or self.settings, again) for source in sources)
                if outdated := {r.source.path for r in requests if self._queue.add(r, own)}:
                    self._pipeline.drop(outdated)
            case Remove(paths):
                self._queue.remove(paths)
                self._pipeline.drop(paths)
            case Watch(folder):
                self._queue.watch(folder, self.settings.output)
            case Resolve(answer):
                self._planner.names.conflicts, self._is_asking = answer, False

    def _plan(self, requests: list[Request]) -> None:
        held_bytes, foresee = self._pipeline.held_bytes, self._pipeline.foresee
        plan = self._planner.plan(requests, self._attend, held_bytes, foresee)
        if outputs := [task.output for task in plan.in_the_way]:
            if self._conflicts == "ask":
                for request in requests:
                    self._queue.plan_again(request.source.path)
                self._is_asking = True
                self._reporter.send(InTheWay(outputs))
                return
            if not self._has_planned:
                raise ResultsInTheWay(outputs)
        self._has_planned = True
        for result in plan.ended:
            self._end(result, maybe_unfinished=result.status == "failed" and not result.source_size)
        for task in plan.in_the_way:
            self._end(task.failed(ResultsInTheWay([task.output])))
        if warning := plan.space_warning:
            self._reporter.send(Notice(warning))
        if plan.tasks:
            self._planner.record_overwrites(finished=False)
            self._start(plan.tasks)

    def _start(self, tasks: list[Task]) -> None:
        """The first pictures are read while the engine opens."""
        by_settings = defaultdict(list)
        for task in tasks:
            if not task.copies:
                by_settings[task.settings].append(task)
        self._pipeline.is_held = not self._ready.issuperset(by_settings)
        self._pipeline.add(tasks)
        self._pipeline.start_more()
        if self._pipeline.is_held:
            self._reporter.announce(by_settings, len(tasks), self._enlarger)
            self._ready.update(by_settings)
            self._pipeline.is_held = False

    def _attend(self) -> None:
        """Take in what has ended, and tell the front. It also runs between files while planning."""
        self.cancel.check()
        for task, ending in self._pipeline.ended():
            self._conclude(task, ending)
        is_idle = self._queue.is_watching and not self._queue
        state: State = "paused" if self.paused else "watching" if is_idle else "working"
        self._reporter.progress(state, len(self._queue), self.settings.subpixel)

    def _conclude(self, task: Task, ending: Ending) -> None:
        if isinstance(ending, Result):
            self._end(ending, task.pixels)
        elif isinstance(ending, Cancelled):
            self._queue.release(task.source.path)
        elif isinstance(ending, SourceChanged):
            self._queue.plan_again(task.source.path)
        elif isinstance(ending, Exception) and not isinstance(ending, BatchError | ModelError):
            self._end(task.failed(ending), maybe_unfinished=isinstance(ending, Unreadable))
        else:
            raise ending

    def _end(self, result: Result, pixels: int = 0, maybe_unfinished: bool = False) -> None:
        if self._queue.release(result.source, maybe_unfinished):
            self._reporter.result(result, pixels)
