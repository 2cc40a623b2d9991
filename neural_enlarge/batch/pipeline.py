"""Reading and writing overlap the network, within a budget of memory."""

import os
import time
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, islice, takewhile
from pathlib import Path
from queue import Empty, SimpleQueue

from neural_enlarge.batch.events import Result
from neural_enlarge.batch.ledger.publishing import Publisher
from neural_enlarge.batch.paths import stamp_at
from neural_enlarge.batch.planning.plan import Planner
from neural_enlarge.batch.planning.task import Task
from neural_enlarge.batch.saving import save
from neural_enlarge.batch.workers import Workers
from neural_enlarge.enlarging.sizing import LARGEST_PACKED_SIDE
from neural_enlarge.models.library.library import BUNDLED
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import drop_extra_frames
from neural_enlarge.settings import Settings

# A picture larger than a budget still goes through, alone.
READ_BYTES = 128 * 2**20
WRITE_BYTES = 512 * 2**20
READ_AHEAD = 8
WRITE_BEHIND = 32
# For an icon, handing work to another thread costs more than the work.
TINY_BYTES = 2**17
# Icons go through the network together, where there are enough of them to gain by it.
FEWEST_TOGETHER = 16
MOST_TOGETHER = 256
GROUP_BYTES = WRITE_BYTES // 4
SHARE_BYTES = 2**22  # of a group of icons, for each writer
ICON_RESULT_PIXELS = (4 * LARGEST_PACKED_SIDE) ** 2


class Stopped(BaseException):
    """Unwinds the work at hand. It is no `Exception`, so that nothing takes it for a failure."""


class SourceChanged(Exception):
    """The file is not the one that was planned for."""


class Unreadable(Exception):
    def __init__(self, cause: Exception) -> None:
        self.cause = cause


Outcome = Result | BaseException
Job = Callable[[Task], Result | None]


class Pipeline:
    """Tasks go `add` → read → `take` → the caller's network → `write` → `ended`.

    Only `wake` may be called from another thread.
    """

    def __init__(self, settings: Settings, planner: Planner, publisher: Publisher) -> None:
        self._settings = settings
        self._planner = planner
        self._publisher = publisher
        cores = os.cpu_count() or 2
        self._readers = Workers("picture reader", min(max(1, cores // 2), 4))
        self._writers = Workers("picture writer", min(max(2, cores), 16))
        self._waiting: deque[Task] = deque()
        self._reading: deque[Task] = deque()
        self._read: set[Task] = set()
        self._writing: set[Task] = set()
        self._read_bytes = self._write_bytes = self._taken = 0
        self._inbox: SimpleQueue[tuple[Task, Outcome | None] | None] = SimpleQueue()
        self._stopped = False

    @property
    def held_bytes(self) -> int:
        return self._read_bytes + self._write_bytes

    def add(self, tasks: list[Task]) -> None:
        self._waiting.extend(tasks)
        self._read_ahead()

    def discard(self, sources: set[Path]) -> list[Task]:
        """Take out and return the tasks of these sources that have not reached the network."""
        if not sources:
            return []
        waiting = [task for task in self._waiting if task.source.path in sources]
        reading = [task for task in self._reading if task.source.path in sources]
        self._waiting = deque(task for task in self._waiting if task.source.path not in sources)
        for task in reading:
            self._reading.remove(task)
            self._read.discard(task)
            self.release(task)
        return waiting + reading

    def take(self) -> list[Task]:
        """The next task, or many icons, once they are read and there is room for their results."""
        if not self._reading or (first := self._reading[0]) not in self._read:
            return []
        tasks = self._next_group() or [first]
        if not self._read.issuperset(tasks):
            return []
        is_full = self._write_bytes + sum(task.result_bytes for task in tasks) > WRITE_BYTES
        behind = 2 * MOST_TOGETHER if len(tasks) > 1 else WRITE_BEHIND
        if self._writing and (is_full or len(self._writing) >= behind):
            return []
        for _ in tasks:
            self._read.remove(self._reading.popleft())
        self._taken += len(tasks)
        return tasks

    def write(self, tasks: list[Task]) -> None:
        self._writing.update(tasks)
        size = sum(task.result_bytes for task in tasks)
        self._write_bytes += size
        shares = max(1, min(len(tasks), size // SHARE_BYTES, (os.cpu_count() or 2) // 2))
        for share in range(shares):
            self._start(self._writers, tasks[share::shares], self._save, size)
        self.release(*tasks)

    def release(self, *tasks: Task) -> None:
        """These tasks' sources are not in memory any more."""
        self._read_bytes -= sum(task.source_bytes for task in tasks)
        self._read_ahead()

    def ended(self, wait_seconds: float = 0) -> Iterator[tuple[Task, Outcome]]:
        """The tasks that have left the pipeline, after waiting for any news at all."""
        while wait_seconds or not self._inbox.empty():
            try:
                message = self._inbox.get(timeout=wait_seconds)
            except Empty:
                return
            wait_seconds = 0
            if message is None:
                continue
            task, outcome = message
            if task not in self._writing and task not in self._reading:
                continue  # discarded while it was read
            if outcome is None:
                self._read.add(task)
                continue
            if task in self._writing:
                self._writing.remove(task)
                self._write_bytes -= task.result_bytes
            else:
                self._reading.remove(task)
                self.release(task)
            yield task, outcome

    def wake(self) -> None:
        self._inbox.put(None)

    def stop(self, patience: float) -> list[tuple[Task, Result]]:
        """Cancel everything. Returns the tasks that were saved all the same."""
        self._stopped = True
        self._waiting.clear()
        self._readers.close()
        self._writers.close()
        deadline = time.monotonic() + patience
        ended = list(self.ended())
        while self._writing and (left := deadline - time.monotonic()) > 0:
            ended += self.ended(left)
        self._publisher.close()
        ended += self.ended()
        return [(task, outcome) for task, outcome in ended if isinstance(outcome, Result)]

    def _next_group(self) -> list[Task]:
        """The first and last groups are small, as nothing overlaps their reading or writing."""
        left = len(self._reading) + len(self._waiting)
        most = min(max(min(self._taken, left // 2), 2 * FEWEST_TOGETHER), MOST_TOGETHER)
        icons = list(takewhile(self._is_icon, islice(self._reading, most)))
        count = bisect(list(accumulate(task.result_bytes for task in icons)), GROUP_BYTES)
        return icons[:count] if count >= FEWEST_TOGETHER else []

    def _read_ahead(self) -> None:
        icons = []
        while self._waiting:
            is_icon, size = self._is_icon(self._waiting[0]), self._waiting[0].source_bytes
            is_full = self._read_bytes and self._read_bytes + size > READ_BYTES
            if is_full or len(self._reading) >= (2 * MOST_TOGETHER if is_icon else READ_AHEAD):
                break
            self._reading.append(task := self._waiting.popleft())
            self._read_bytes += size
            if is_icon:
                icons.append(task)
            else:
                self._start(self._readers, [task], self._load, size)
        if icons:  # in one job, since threads that take turns at each file get in each other's way
            self._start(self._readers, icons, self._load, sum(t.source_bytes for t in icons))

    def _check(self) -> None:
        if self._stopped:
            raise Stopped

    def _is_icon(self, task: Task) -> bool:
        """Other people's models cannot share a tile, and are too slow to wait for in a group."""
        is_small = len(task.sizes) == 1 and max(task.header.size) <= LARGEST_PACKED_SIDE
        is_quick = self._settings.model in BUNDLED and task.pixels <= ICON_RESULT_PIXELS
        return is_small and is_quick and not task.copies

    def _start(self, workers: Workers, tasks: list[Task], job: Job, size: int) -> None:
        if size < TINY_BYTES:
            self._run(tasks, job)
        else:
            workers.submit(partial(self._run, tasks, job))

    def _run(self, tasks: list[Task], job: Job) -> None:
        for task in tasks:
            try:
                self._check()
                self._inbox.put((task, job(task)))
            except BaseException as error:
                task.picture = None
                self._inbox.put((task, error))

    def _save(self, task: Task) -> Result:
        return save(task, self._settings, self._planner, self._publisher, self._check)

    def _load(self, task: Task) -> Result | None:
        began = time.perf_counter()
        if stamp_at(task.source.path, follow_links=True) != task.stamp:
            raise SourceChanged
        if self._planner.names.is_done_meanwhile(task):
            return task.skipped()
        try:
            # Also for a copy, so that a damaged file is never passed on as a result.
            picture = read_picture(task.source.path, task.header)
        except Exception as error:
            raise Unreadable(error) from error
        task.picture = None if task.copies else drop_extra_frames(picture, task.format)
        task.seconds = time.perf_counter() - began
        return None
