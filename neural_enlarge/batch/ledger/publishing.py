"""Files appear whole or not at all, and a killed run's temporary files do not stay."""

import itertools
import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from neural_enlarge.batch.ledger.ledger import Entry, Ledger
from neural_enlarge.batch.paths import Stamp, stamp_at
from neural_enlarge.errors import BatchError
from neural_enlarge.locations import data_folder

if TYPE_CHECKING:
    from filelock import BaseFileLock


class Publisher:
    """Hands out one run's temporary files and renames them into place. Threads may share it.

    A run lists the folders that it writes in, and holds a file lock that the system frees however
    the run ends. That is how a later run knows what is left over, and whose.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._run = secrets.token_hex(6)
        self._alive: BaseFileLock | None = None
        self._numbers = itertools.count()
        self._folders: set[str] = set()
        self._in_use: set[str] = set()
        self._closed = False
        self._lock = threading.RLock()

    def tidy_after_dead_runs(self) -> None:
        for (run,) in self._ledger.execute("SELECT DISTINCT run FROM folders_in_use"):
            with suppress(TimeoutError), _lock_of(run).acquire(blocking=False) as lock:
                self._tidy(run, forget=True)
                _discard(lock)

    @contextmanager
    def temporary_file(self, folder: str) -> Iterator[str]:
        """A free, hidden path in this folder. What is left there afterwards is deleted."""
        os.makedirs(folder, exist_ok=True)
        with self._lock:
            self._check_open()
            if self._alive is None:
                self._alive = _lock_of(self._run)
                self._alive.acquire()
            if folder not in self._folders:
                insert = "INSERT INTO folders_in_use VALUES (?, ?)"
                self._ledger.execute(insert, self._run, os.fsencode(folder))
                self._folders.add(folder)
            path = f"{_prefix(folder, self._run)}{next(self._numbers)}.tmp"
            self._in_use.add(path)
        try:
            yield path
        finally:
            with suppress(OSError):
                os.unlink(path)
            self._in_use.discard(path)

    def publish(self, temporary: str, entry: Entry, replacing: Stamp | None) -> bool:
        """Rename into place. False if something is there that is not the file to be replaced."""
        with self._lock:
            self._check_open()
            self._ledger.outdate_results_of(entry.output)
            try:
                with self._ledger.recording(entry, temporary):
                    if replacing and stamp_at(entry.output) == replacing:
                        os.replace(temporary, entry.output)
                    else:
                        _rename_unless_taken(temporary, entry.output)
            except FileExistsError:
                return False
        return True

    def adopt(self, temporary: str, entry: Entry) -> None:
        """Record a file that is there already as the result, in place of its temporary twin."""
        with self._lock:
            self._check_open()
            with self._ledger.recording(entry, temporary):
                pass

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if alive := self._alive:
                self._alive = None
                # An encoder that cannot be interrupted may yet create its file. Its folder stays
                # on the list, for the next run to look at.
                with suppress(BatchError):
                    self._tidy(self._run, forget=not self._in_use)
                _discard(alive)

    def _check_open(self) -> None:
        if self._closed:
            raise BatchError("the batch has stopped")

    def _tidy(self, run: str, forget: bool) -> None:
        folders = self._ledger.execute("SELECT folder FROM folders_in_use WHERE run = ?", run)
        for (stored,) in folders:
            prefix = _prefix(folder := os.fsdecode(stored), run)
            if not os.path.isdir(os.path.dirname(folder)):
                continue  # perhaps on a drive that will be plugged in again
            self._ledger.settle(prefix)
            with suppress(OSError):
                for path in Path(folder).glob(os.path.basename(prefix) + "*.tmp"):
                    path.unlink(missing_ok=True)
                if forget:
                    delete = "DELETE FROM folders_in_use WHERE run = ? AND folder = ?"
                    self._ledger.execute(delete, run, stored)


def _prefix(folder: str, run: str) -> str:
    return os.path.join(folder, f".neural-enlarge-{run}-")


def _lock_of(run: str) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(data_folder() / "runs" / f"{run}.lock", thread_local=False)


def _discard(lock: "BaseFileLock") -> None:
    lock.release()
    with suppress(OSError):
        os.unlink(lock.lock_file)


def _rename_unless_taken(temporary: str, output: str) -> None:
    if os.name == "nt":
        os.rename(temporary, output)  # never replaces
        return
    try:
        os.link(temporary, output)
    except OSError:
        # The name is taken, or the disk has no hard links (FAT, exFAT and some network drives).
        if os.path.lexists(output):
            raise FileExistsError(output) from None
        os.rename(temporary, output)
