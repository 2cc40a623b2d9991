"""Files appear whole or not at all, and a killed run's temporary files do not stay."""

import itertools
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from neural_enlarge.batch.ledger.ledger import Entry, Ledger
from neural_enlarge.batch.paths import Stamp, stamp_at
from neural_enlarge.cancellation import Cancelled, CancelToken
from neural_enlarge.errors import BatchError
from neural_enlarge.locations import data_folder

if TYPE_CHECKING:
    from filelock import BaseFileLock

RETRY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.1, *[0.2] * 14)

Rename = Callable[[str, str], bool]


class Publisher:
    """Names one run's temporary files and renames them into place. Threads may share it.

    A run lists the folders that it writes in, and holds a file lock that the system frees however
    the run ends. That is how a later run knows what is left over, and whose.
    """

    def __init__(self, ledger: Ledger, cancel: CancelToken) -> None:
        self._ledger = ledger
        self._cancel = cancel
        self._closed = CancelToken()
        self._run = secrets.token_hex(6)
        self._locks = data_folder() / "runs"
        self._alive: BaseFileLock | None = None
        self._numbers = itertools.count()
        self._folders: set[str] = set()
        self._in_use: set[str] = set()
        self._lock = threading.RLock()

    def recover(self) -> None:
        """Clear up after runs that were killed, and after a power cut."""
        self._ledger.distrust_results_before_restart()
        for run, folders in self._ledger.folders_in_use().items():
            # The drive of the others may be plugged in later.
            if here := {folder for folder in folders if os.path.isdir(os.path.dirname(folder))}:
                with suppress(TimeoutError), self._lock_of(run).acquire(blocking=False) as lock:
                    self._clear(run, here, for_later=folders - here)
                    _discard(lock)

    @contextmanager
    def temporary_path(self, folder: str) -> Iterator[str]:
        """A free, hidden path in this folder. What is left there afterwards is deleted."""
        with self._lock:
            self._closed.check()
            if self._alive is None:
                self._alive = self._lock_of(self._run)
                self._alive.acquire()
            if folder not in self._folders:
                self._ledger.use_folder(self._run, folder)
                self._folders.add(folder)
            path = os.path.join(folder, f"{_prefix(self._run)}{next(self._numbers)}.tmp")
            self._in_use.add(path)
        try:
            yield path
        finally:
            with suppress(OSError):
                os.unlink(path)
            self._in_use.discard(path)

    def publish(
        self,
        temporary: str,
        entry: Entry,
        replacing: Stamp | None,
        put_aside: Callable[[str], bool] = lambda path: True,
    ) -> bool:
        """Rename into place. False if a file is there that may not be replaced.

        One may be if it is still as `replacing` says, and `put_aside` then returns True.
        """

        def rename(temporary: str, output: str) -> bool:
            if not (replacing and stamp_at(output) == replacing and put_aside(output)):
                return _rename_unless_taken(temporary, output)
            os.replace(temporary, output)
            return True

        return bool(self._record({temporary: entry}, partial(self._with_retries, rename)))

    def publish_new(self, entries: dict[str, Entry]) -> set[str]:
        """Many at once, by their temporary paths. Returns those that met no obstacle."""

        def rename(temporary: str, output: str) -> bool:
            with suppress(OSError):
                return _rename_unless_taken(temporary, output)
            return False

        return self._record(entries, rename) if entries else set()

    def adopt(self, temporary: str, entry: Entry) -> None:
        """Record a file that is there already as the result, in place of an equal new one."""
        self._record({temporary: entry}, lambda temporary, output: True)

    def close(self) -> None:
        with self._lock:
            self._closed.cancel()
            if alive := self._alive:
                self._alive = None
                # An encoder that cannot be interrupted may yet create its file. Its folder stays
                # on the list, for the next run to look at.
                busy = set(map(os.path.dirname, list(self._in_use)))
                self._clear(self._run, self._folders, for_later=busy)
                _discard(alive)

    def _record(self, entries: dict[str, Entry], rename: Rename) -> set[str]:
        with self._lock:
            self._closed.check()
            return self._ledger.record(entries, rename)

    def _with_retries(self, rename: Rename, temporary: str, output: str) -> bool:
        """On Windows, virus scanners and indexers hold a new file for a moment."""
        for pause in RETRY_PAUSES:
            with suppress(PermissionError):
                return rename(temporary, output)
            self._cancel.check()
            time.sleep(pause)
        return rename(temporary, output)

    def _clear(self, run: str, folders: set[str], for_later: set[str]) -> None:
        prefix = _prefix(run)
        with suppress(BatchError, Cancelled):  # then all is left to the next run
            self._ledger.settle(lambda path: prefix in path and os.path.dirname(path) in folders)
            for folder in folders:
                try:
                    for path in Path(folder).glob(f"{prefix}*.tmp"):
                        path.unlink(missing_ok=True)
                except OSError:
                    for_later.add(folder)
            self._ledger.leave_folders(run, but=for_later)

    def _lock_of(self, run: str) -> BaseFileLock:
        from filelock import FileLock

        return FileLock(self._locks / f"{run}.lock", thread_local=False)


def _prefix(run: str) -> str:
    return f".neural-enlarge-{run}-"


def _discard(lock: BaseFileLock) -> None:
    lock.release()
    with suppress(OSError):
        os.unlink(lock.lock_file)


def _rename_unless_taken(temporary: str, output: str) -> bool:
    if os.name == "nt":
        with suppress(FileExistsError):
            os.rename(temporary, output)  # never replaces
            return True
        return False
    try:
        os.link(temporary, output)
    except OSError:
        # The name is taken, or the disk has no hard links (FAT, exFAT and some network drives).
        if os.path.lexists(output):
            return False
        os.rename(temporary, output)
    else:
        with suppress(OSError):
            os.unlink(temporary)  # now, as it sets the change time that is recorded next
    return True
