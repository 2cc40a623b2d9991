"""Gives every result a name of its own, and decides what may be replaced."""

import filecmp
import itertools
import os
import stat
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal

from neural_enlarge.batch.ledger.ledger import Ledger
from neural_enlarge.batch.paths import Stamp, folded, stamp_at
from neural_enlarge.batch.planning.task import Task

# What to do about our own results from other settings: nothing, replace them, or keep both.
InTheWay = Literal["stop", "replace", "keep"]
Verdict = Literal["write", "already done", "in the way"]


class Names:
    """The names that one batch has given out. Threads may share it."""

    def __init__(self, ledger: Ledger, recipe: str, in_the_way: InTheWay, overwrite: bool) -> None:
        self.again = False  # whether results that are up to date are redone
        self._ledger = ledger
        self._recipe = recipe
        self._in_the_way = "replace" if overwrite else in_the_way
        self._overwrite = overwrite
        self._owners: dict[str, str] = {}  # folded output -> its source
        self._last_numbers: dict[str, int] = {}  # so that many equal names cost linear time
        # The files that were left alone, by the folded name wanted and their size.
        self._passed: dict[tuple[str, int], set[str]] = defaultdict(set)
        self._source_paths: set[str] = set()
        self._source_inodes: set[tuple[int, int]] = set()
        self._lock = threading.Lock()

    def protect(self, source: str, status: os.stat_result) -> None:
        self._source_paths.add(source)
        if status.st_ino:
            self._source_inodes.add((status.st_dev, status.st_ino))

    def is_source(self, path: str) -> bool:
        try:
            status = os.stat(path)
        except OSError:
            return False
        return path in self._source_paths or (status.st_dev, status.st_ino) in self._source_inodes

    def reserve(self, output: str, source: str) -> None:
        self._owners[folded(output)] = source

    def assign(self, tasks: Iterable[Task], check: Callable[[], object]) -> dict[Task, Verdict]:
        """Name these tasks. The outcome does not depend on their order.

        A source keeps the name that it had before. Of rivals for a new one, the source that keeps
        its extension wins. Numbered names come last, as they may be another source's first choice.
        """
        ordered = sorted(
            tasks, key=lambda t: (t.format.extension != t.header.extension, t.real_source)
        )
        verdicts: dict[Task, Verdict] = {}
        for attempt in (self._earlier_name, self._first_choice, self._numbered_name):
            for task in ordered:
                if task not in verdicts:
                    check()
                    with self._lock:
                        if verdict := attempt(task):
                            verdicts[task] = verdict
        return verdicts

    def is_done_meanwhile(self, task: Task) -> bool:
        """Whether another run has made this very result since it was planned."""
        path = task.place.real_path(task.name)
        is_new = stamp_at(path) not in (None, task.replacing)
        entry = self._ledger.result_at(path) if is_new else None
        mine = (task.real_source, task.stamp, self._recipe)
        return entry is not None and (entry.source, entry.source_stamp, entry.recipe) == mine

    def rename(self, task: Task) -> None:
        """Move on to the next free name, because a file has appeared under the planned one."""
        with self._lock:
            for number in itertools.count(2):
                name = task.place.name(task.format.extension, number)
                path = task.place.real_path(name)
                if folded(path) not in self._owners and not os.path.lexists(path):
                    self.reserve(path, task.real_source)
                    task.name, task.replacing = name, None
                    return

    def take_twin(self, task: Task, made: str, size: int) -> Stamp | None:
        """Move to a file that was in the way and has the very bytes just made, if there is one.

        That is our own result, unknown to the ledger since it was moved or the history cleared.
        """
        if task.replacing or not self._passed:
            return None
        with self._lock:
            for name in sorted(self._passed.get((folded(task.wanted), size), ())):
                path = task.place.real_path(name)
                stamp = stamp_at(path)
                if self._is_unclaimed(path) and _same_bytes(made, path):
                    self.reserve(path, task.real_source)
                    task.name = name
                    return stamp
        return None

    def _is_unclaimed(self, path: str) -> bool:
        if folded(path) in self._owners or self.is_source(path):
            return False
        entry = self._ledger.result_at(path)
        return entry is None or not os.path.lexists(entry.source)

    def _earlier_name(self, task: Task) -> Verdict | None:
        entries = self._ledger.results_of(task.real_source)
        for entry in sorted(entries, key=lambda entry: entry.recipe != self._recipe):
            if entry.wanted == task.wanted and (
                verdict := self._try(task, os.path.basename(entry.output), self._overwrite)
            ):
                return verdict
        return None

    def _first_choice(self, task: Task) -> Verdict | None:
        return self._try(task, task.place.name(task.format.extension), self._overwrite)

    def _numbered_name(self, task: Task) -> Verdict:
        key = folded(task.wanted)
        while True:
            number = self._last_numbers[key] = self._last_numbers.get(key, 1) + 1
            if verdict := self._try(task, task.place.name(task.format.extension, number), False):
                return verdict

    def _try(self, task: Task, name: str, replace_any: bool) -> Verdict | None:
        path = task.place.real_path(name)
        if self._owners.get(folded(path), task.real_source) != task.real_source:
            return None
        try:
            status = os.lstat(path)
        except OSError:
            verdict: Verdict | None = "write"
            replacing = None
        else:
            is_file = stat.S_ISREG(status.st_mode)
            verdict = self._judge(task, path, replace_any) if is_file else None
            replacing = Stamp.of(status)
            if is_file and not verdict:
                self._passed[folded(task.wanted), status.st_size].add(name)
        if verdict:
            self.reserve(path, task.real_source)
            task.name, task.replacing = name, replacing
        return verdict

    def _judge(self, task: Task, path: str, replace_any: bool) -> Verdict | None:
        """What to do about the file at this path. None means to leave it and take another name."""
        if self.is_source(path):
            return None
        entry = self._ledger.result_at(path)
        if entry is None or entry.source != task.real_source:
            return "write" if replace_any and not self._is_users_work(task, path) else None
        if entry.recipe == self._recipe:
            is_current = entry.source_stamp == task.stamp and not self.again
            return "already done" if is_current else "write"
        if self._in_the_way == "keep":
            return None
        return "write" if self._in_the_way == "replace" else "in the way"

    def _is_users_work(self, task: Task, path: str) -> bool:
        """A source of an earlier batch, or this source's result after someone has edited it."""
        outputs = (entry.output for entry in self._ledger.results_of(task.real_source))
        return path in outputs or bool(self._ledger.results_of(path))


def _same_bytes(first: str, second: str) -> bool:
    try:
        return filecmp.cmp(first, second, shallow=False)
    except OSError:
        return False
