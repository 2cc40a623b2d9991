"""Gives every result a name of its own."""

import itertools
import os
import re
import stat
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Literal

from neural_enlarge.batch.events import Result
from neural_enlarge.batch.ledger.ledger import Entry, Ledger
from neural_enlarge.batch.paths import Stamp, folded, same_bytes, stamp_at
from neural_enlarge.batch.planning.task import Task
from neural_enlarge.models.library.library import load_model

# What to do about our own results from other settings.
Conflicts = Literal["stop", "ask", "replace", "keep"]
Verdict = Literal["write", "in the way"] | Result  # the last if it is done already


class Names:
    """The names that one batch has given out. Threads may share it."""

    def __init__(self, ledger: Ledger, conflicts: Conflicts) -> None:
        self.conflicts = conflicts
        self._ledger = ledger
        self._owners: dict[str, str] = {}  # folded output -> its source
        self._last_numbers: dict[str, int] = {}  # so that many equal names cost linear time
        # The files that were left alone, by the folded name wanted and their size.
        self._left_alone: dict[tuple[str, int], set[str]] = defaultdict(set)
        self._sources: dict[str | tuple[int, int], str] = {}  # by path, and by device and inode
        self._lock = threading.Lock()

    def protect(self, source: str, status: os.stat_result) -> None:
        self._sources[source] = source
        if status.st_ino:
            self._sources[status.st_dev, status.st_ino] = source

    def is_source(self, path: str) -> bool:
        with suppress(OSError):
            status = os.stat(path)
            if source := self._sources.get(path) or self._sources.get(
                (status.st_dev, status.st_ino)
            ):
                return os.path.samestat(status, os.stat(source))  # inodes are used again
        return False

    def reserve(self, output: str, source: str) -> None:
        self._owners[folded(output)] = source

    def assign(self, tasks: Iterable[Task], check: Callable[[], object]) -> dict[Task, Verdict]:
        """Name these tasks. The outcome does not depend on their order.

        A source keeps the name that it had before. Of rivals for a new one, the source that keeps
        its extension wins. Numbered names come last, as they may be another source's first choice.
        """
        ordered = sorted(tasks, key=lambda t: (t.extension != t.header.extension, t.real_source))
        verdicts: dict[Task, Verdict] = {}
        for attempt in (self._earlier_name, self._first_choice, self._numbered_name):
            for task in ordered:
                if task not in verdicts:
                    check()
                    with self._lock:
                        if verdict := attempt(task):
                            verdicts[task] = verdict
        return verdicts

    def done_meanwhile(self, task: Task) -> Result | None:
        """The result, if another run has made this very one since it was planned."""
        is_new = stamp_at(task.real_output) not in (None, task.replacing)
        entry = self._ledger.result_at(task.real_output) if is_new else None
        return task.skipped(entry) if entry and self._is_up_to_date(entry, task) else None

    def rename(self, task: Task, label: str | None) -> None:
        """Move on to the next free name, with this label."""
        with self._lock:
            for number in itertools.count(1 if label else 2):
                name = task.place.name(task.extension, number, label)
                path = task.place.real_path(name)
                if folded(path) not in self._owners and not os.path.lexists(path):
                    self.reserve(path, task.real_source)
                    task.name, task.label, task.replacing = name, label, None
                    return

    def take_identical(self, task: Task, made: str, size: int) -> Stamp | None:
        """Move to a file that was in the way and has the very bytes just made, if there is one.

        That is our own result, unknown to the ledger since it was moved or the history cleared.
        """
        if task.replacing or not self._left_alone:
            return None
        with self._lock:
            for name in sorted(self._left_alone.get((folded(task.wanted), size), ())):
                path = task.place.real_path(name)
                stamp = stamp_at(path)
                if self._is_unclaimed(path) and same_bytes(made, path):
                    self.reserve(path, task.real_source)
                    task.name = name
                    return stamp
        return None

    def touched_results(self, task: Task) -> list[tuple[str, Stamp]]:
        """The files that were left alone though they began as results of this source.

        One whose record was lost is known by its date, which is its source's.
        """
        if task.replacing or not self._left_alone:
            return []
        entries = self._ledger.results_of(task.real_source)
        recorded = [entry.output for entry in entries if entry.wanted == task.wanted]
        return [
            (path, stamp)
            for path in dict.fromkeys([task.wanted, *recorded])
            if (stamp := stamp_at(path))
            and os.path.basename(path)
            in self._left_alone.get((folded(task.wanted), stamp.size), ())
            and (path in recorded or stamp.modified_ns == task.stamp.modified_ns)
            and self._is_unclaimed(path)
        ]

    def _is_unclaimed(self, path: str) -> bool:
        if folded(path) in self._owners or self.is_source(path):
            return False
        entry = self._ledger.result_at(path)
        return entry is None or not os.path.lexists(entry.source)

    def _is_up_to_date(self, entry: Entry, task: Task) -> bool:
        if entry.source == task.real_source and task.matches(entry):
            with suppress(OSError):
                return self._ledger.has_same_source(entry, os.stat(entry.source))
        return False

    def _earlier_name(self, task: Task) -> Verdict | None:
        entries = self._ledger.results_of(task.real_source)
        entries.sort(key=lambda e: (not task.matches(e), e.source_file.stamp != task.stamp))
        for entry in entries:
            name = os.path.basename(entry.output)
            is_labelled = entry.output != entry.wanted and not re.search(r" \(\d+\)\.\w+$", name)
            if is_labelled and not task.matches(entry):  # its name may say another model
                continue
            if entry.wanted == task.wanted and (
                verdict := self._try(task, name, task.settings.overwrite)
            ):
                return verdict
        return None

    def _first_choice(self, task: Task) -> Verdict | None:
        return self._try(task, task.place.name(task.extension), task.settings.overwrite)

    def _numbered_name(self, task: Task) -> Verdict:
        if task.label:
            names = (task.place.name(task.extension, n, task.label) for n in itertools.count(1))
            return next(filter(None, (self._try(task, name, False) for name in names)))
        key = folded(task.wanted)
        while True:
            number = self._last_numbers[key] = self._last_numbers.get(key, 1) + 1
            if verdict := self._try(task, task.place.name(task.extension, number), False):
                return verdict

    def _try(self, task: Task, name: str, overwrite: bool) -> Verdict | None:
        path = task.place.real_path(name)
        if self._owners.get(folded(path), task.real_source) != task.real_source:
            return None
        task.name, task.replacing = name, None
        verdict: Verdict | None = "write"
        with suppress(OSError):
            status = os.lstat(path)
            if not stat.S_ISREG(status.st_mode) or self.is_source(path):
                return None
            task.replacing = Stamp.of(status)
            if not (verdict := self._judge(task, path, overwrite)):
                self._left_alone[folded(task.wanted), status.st_size].add(name)
                return None
        self.reserve(path, task.real_source)
        return verdict

    def _judge(self, task: Task, path: str, overwrite: bool) -> Verdict | None:
        """What to do about the file at this path. None means to leave it and take another name."""
        entry = self._ledger.result_at(path)
        if entry is None or entry.source != task.real_source:
            return "write" if overwrite else None
        if entry.row > task.redo_up_to and self._is_up_to_date(entry, task):
            return task.skipped(entry)
        if task.matches(entry) or task.settings.overwrite or self.conflicts == "replace":
            return "write"
        if self.conflicts == "keep":
            task.label = None if task.copies else load_model(task.settings.model).name
            return None
        return "in the way"
