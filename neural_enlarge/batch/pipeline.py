"""Runs jobs on threads, so that reading and writing overlap the network, within a memory budget."""

import errno
import threading
import time
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import accumulate, islice, takewhile
from pathlib import Path

from neural_enlarge.batch.controls import Controls
from neural_enlarge.batch.events import Result
from neural_enlarge.batch.job import Facts, Job, Outcome, Worker, run_jobs
from neural_enlarge.batch.planning.limits import check_memory
from neural_enlarge.batch.planning.task import Task
from neural_enlarge.batch.processes import ProcessPool, run_whole
from neural_enlarge.batch.progress.meter import Meter
from neural_enlarge.batch.saving.saver import Saver
from neural_enlarge.cancellation import Cancelled, CancelToken
from neural_enlarge.engines.processor import usable_cores
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.errors import BatchError, PictureError, reason_for
from neural_enlarge.settings import Settings

# A picture larger than a budget still goes through, alone.
READ_BYTES = 128 * 2**20
WRITE_BYTES = 512 * 2**20
# Icons go through the network together, where there are enough of them to gain by it.
FEWEST_TOGETHER = 16
MOST_TOGETHER = 256
MOST_IN_A_CHILD = 64  # it cannot pause, and reports only at the end
GROUP_BYTES = WRITE_BYTES // 4
SAVED_TOGETHER = 32
FEWEST_FOR_PROCESSES = 400
_WAIT_SECONDS = 0.05

_DISK_TROUBLE = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your share of the disk is full",
    errno.EROFS: "the disk is read-only",
}

Ending = Result | BaseException


class Pipeline:
    """Tasks go `add` → read → the network, in order and one group at a time → write → `ended`."""

    def __init__(self, controls: Controls, enlarger: Enlarger, saver: Saver, meter: Meter) -> None:
        self.controls = controls
        self.enlarger = enlarger
        self.saver = saver
        self.meter = meter
        self.is_held = False  # while true, pictures are read but not enlarged
        self._cores = usable_cores()
        self.processes = ProcessPool(self._cores)
        self._next: list[Task] = []  # the next group, once it is chosen
        self._waiting: deque[Task] = deque()
        self._started = self._small = 0
        self._ahead: list[_Group] = []  # being read, waiting for the network, or in it
        self._writing: list[_Group] = []
        self._ended: deque[tuple[Task, Ending]] = deque()
        self._changed = threading.Condition()

    @property
    def held_bytes(self) -> int:
        with self._changed:
            return _sum(self._ahead, "source_bytes") + _sum(self._writing, "result_bytes")

    def foresee(self, task: Task) -> None:
        """Called while planning, so that the processes start meanwhile."""
        self._small += task.is_small
        if self._small == FEWEST_FOR_PROCESSES:
            self.processes.start()

    def add(self, tasks: list[Task]) -> None:
        self.meter.expect(sum(task.pixels for task in tasks))
        self._waiting.extend(tasks)
        self._small = 0

    def drop(self, paths: set[Path]) -> None:
        """The tasks of these sources end as `Cancelled`, unless they are saved already."""
        for task in self._waiting:
            if task.source.path in paths:
                self.meter.expect(-task.pixels)
                self.end(task, Cancelled())
        self._next = []
        self._waiting = deque(task for task in self._waiting if task.source.path not in paths)
        with self._changed:
            for group in self._ahead + self._writing:
                group.drop(paths)

    def start_more(self) -> None:
        with self._changed:
            self._changed.notify_all()
            while self._waiting and not self.controls.paused:
                tasks = self._next = self._next or self._next_icons() or [self._waiting[0]]
                # Threads that take turns at each small file only get in each other's way.
                most = 2 if len(tasks) > 1 else min(2 + self._cores // 2, 8)
                size = _sum(self._ahead, "source_bytes") + _sum(tasks, "source_bytes")
                if self._ahead and (len(self._ahead) >= most or size > READ_BYTES):
                    return
                is_pooled = len(tasks) > 1 and self.processes.is_ready
                if is_pooled and self.is_held:  # what a child may do depends on the engine
                    return
                is_apart = is_pooled and self.enlarger.is_cheap_to_copy(tasks[0].settings)
                group = _Group([self._waiting.popleft() for _ in tasks], self, is_apart)
                self._ahead.append(group)
                self._started, self._next = self._started + len(tasks), []
                # A daemon, so that an encoder that cannot be stopped does not delay the exit.
                threading.Thread(target=group.run, name="picture", daemon=True).start()

    def ended(self) -> Iterator[tuple[Task, Ending]]:
        while self._ended:
            yield self._ended.popleft()

    def wait_until_empty(self, seconds: float) -> None:
        with self._changed:
            self._changed.notify_all()
            self._changed.wait_for(lambda: not (self._ahead or self._writing), seconds)

    # The groups call the rest, on their own threads.

    def end(self, task: Task, ending: Ending) -> None:
        self._ended.append((task, ending))

    def wait_for_turn(self, group: _Group) -> None:
        with self._changed:
            while not self._may_enlarge(group):
                group.cancel.check()
                self._changed.wait(_WAIT_SECONDS)
            reusable = _sum(self._writing, "result_bytes")
        check_memory(group.result_bytes, reusable)  # again, now that the engine has its share

    def move_on(self, group: _Group, is_writing: bool) -> None:
        with self._changed:
            (self._ahead if group in self._ahead else self._writing).remove(group)
            if is_writing:
                self._writing.append(group)
            self._changed.notify_all()
        self.controls.news.set()

    def _may_enlarge(self, group: _Group) -> bool:
        if self._ahead[0] is not group or self.is_held or self.controls.paused:
            return False
        most = max(2, self._cores // 2) if len(group.tasks) > 1 else min(self._cores + 1, 16)
        most = self.processes.count + 1 if group.is_apart else most
        size = _sum(self._writing, "result_bytes") + group.result_bytes
        return not self._writing or (len(self._writing) < most and size <= WRITE_BYTES)

    def _next_icons(self) -> list[Task]:
        """The first and last groups are small, as nothing overlaps their reading or writing."""
        settings = self._waiting[0].settings
        limit = MOST_IN_A_CHILD if self.processes.is_ready else MOST_TOGETHER
        most = min(max(min(self._started, len(self._waiting) // 2), 32), limit)
        icons = list(
            takewhile(lambda t: t.is_small and t.settings is settings, islice(self._waiting, most))
        )
        count = bisect(list(accumulate(task.result_bytes for task in icons)), GROUP_BYTES)
        return icons[:count] if count >= FEWEST_TOGETHER else []


class _Group(Worker):
    """One task, or many icons, from reading to saving."""

    def __init__(self, tasks: list[Task], pipeline: Pipeline, is_apart: bool) -> None:
        super().__init__(pipeline.enlarger, CancelToken(pipeline.controls.cancel))
        self.tasks = tasks
        self.is_apart = is_apart  # whether a child runs the whole of its jobs
        self.source_bytes = _sum(tasks, "source_bytes")
        self.result_bytes = _sum(tasks, "result_bytes")
        self._pipeline = pipeline
        self._pixels_ahead = _sum(tasks, "pixels")
        self._unended = dict.fromkeys(tasks)
        self._dropped: set[Task] = set()

    def drop(self, paths: set[Path]) -> None:
        self._dropped.update(task for task in self.tasks if task.source.path in paths)
        if len(self._dropped) == len(self.tasks):
            self.cancel.cancel()

    def run(self) -> None:
        try:
            with ExitStack() as temporary_files:
                self._run(temporary_files)
        except BaseException as error:
            for task in list(self._unended):
                self._end(task, error)
        finally:
            self._pipeline.meter.expect(-self._pixels_ahead)
            self._pipeline.move_on(self, is_writing=False)

    @contextmanager
    def turn(self, settings: Settings) -> Iterator[Settings]:
        pipeline, succeeded = self._pipeline, False
        pipeline.wait_for_turn(self)
        pipeline.meter.begin(self.tasks[0].source.path, self._pixels_ahead)
        self._pixels_ahead = 0
        try:
            yield replace(settings, subpixel=pipeline.controls.settings.subpixel)
            succeeded = True
        finally:
            pipeline.meter.end(succeeded)
            pipeline.move_on(self, is_writing=True)

    def on_progress(self, fraction: float) -> None:
        self._pipeline.meter.current_fraction = fraction
        while self._pipeline.controls.paused:
            self.cancel.check()
            time.sleep(_WAIT_SECONDS)

    def each[T](self, step: Callable[..., T], items: list[tuple]) -> Iterator[T | Exception]:
        is_worth_it = len(items) >= FEWEST_TOGETHER and all(t.resizes for t in self.tasks)
        outcomes = is_worth_it and self._pipeline.processes.run(step, items, self.cancel)
        return iter(outcomes) if outcomes else super().each(step, items)

    def _run(self, temporary_files: ExitStack) -> None:
        saver, jobs = self._pipeline.saver, {}
        for task in self.tasks:
            if result := saver.done_meanwhile(task):
                self._end(task, result)
                continue
            path = temporary_files.enter_context(saver.temporary_path(task.place.real_folder))
            source = task.real_source, task.stamp
            jobs[task] = Job(*source, task.settings, task.conversions, path, task.access)
        if jobs and self.tasks[0].is_comic:
            from neural_enlarge.batch.comic_job import run_comic

            outcomes = iter([run_comic(jobs[self.tasks[0]], self)])
        elif jobs and self.is_apart:
            outcomes = self._run_apart(list(jobs.values()))
        else:
            outcomes = run_jobs(list(jobs.values()), self)
        ended = zip(jobs, outcomes, strict=True)
        while some := list(islice(ended, SAVED_TOGETHER)):
            self.cancel.check()
            made = []
            for task, outcome in some:
                if isinstance(outcome, Facts) and task not in self._dropped:
                    made.append((task, jobs[task].temporary, outcome))
                else:
                    self._end(task, outcome if isinstance(outcome, Exception) else Cancelled())
            for task, ending in saver.save(made):
                self._end(task, ending)

    def _run_apart(self, jobs: list[Job]) -> Iterator[Outcome]:
        """The turn only keeps the order and heeds a pause, since each child has its own network."""
        with self.turn(jobs[0].settings) as settings:
            settings = replace(settings, device="cpu")
        jobs = [job._replace(settings=settings) for job in jobs]
        [outcomes] = self._pipeline.processes.run(run_whole, [(jobs,)], self.cancel) or [None]
        if isinstance(outcomes, list):
            return iter(outcomes)
        return run_jobs(jobs, Worker(self.enlarger, self.cancel))

    def _end(self, task: Task, ending: Ending) -> None:
        if task in self._dropped and not isinstance(ending, Result):
            ending = Cancelled()
        elif isinstance(ending, OSError) and (trouble := _DISK_TROUBLE.get(ending.errno or 0)):
            ending = BatchError(f"stopped, cannot write in {task.place.folder}: {trouble}")
        elif isinstance(ending, OSError):
            ending = PictureError(f"cannot write {task.output}: {reason_for(ending)}")
        del self._unended[task]
        self._pipeline.end(task, ending)


def _sum(items: list[Task] | list[_Group], amount: str) -> int:
    return sum(getattr(item, amount) for item in items)
