"""Finds pictures as they arrive in folders, once they are completely written."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from neural_enlarge.batch.paths import Stamp, stamp_at
from neural_enlarge.batch.planning.sources import Source, scan
from neural_enlarge.errors import BatchError

QUIET_SECONDS = 1.0  # a file is taken once it has not changed for this long
PATIENCE_SECONDS = 10.0  # and has failed only if it is unreadable and then rests for this long


class Watcher:
    """Calls `on_arrival` on its own thread with every picture that is new or has changed."""

    def __init__(
        self,
        folders: Sequence[Path],
        output: Path | None,
        known: Sequence[Source],
        on_arrival: Callable[[list[Source]], object],
    ) -> None:
        self.error: BatchError | None = None
        self._folders = folders
        self._output = output
        self._on_arrival = on_arrival
        self._nested = len({*folders, *(source.root for source in known if source.root)}) > 1
        self._taken = {source.path: _stamp(source) for source in known}
        self._settling: dict[Source, tuple[Stamp | None, float]] = {}  # its stamp, and when due
        self._forgiven: dict[Path, Stamp] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="folder watcher", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(0.3)

    def postpone(self, source: Source) -> bool:
        """Offer an unreadable file again later, if its writer may only be pausing."""
        try:
            status = source.path.stat()
        except OSError:
            return False
        stamp, age = Stamp.of(status), time.time() - max(status.st_mtime, status.st_ctime)
        if self._forgiven.get(source.path) == stamp or age > PATIENCE_SECONDS:
            return False
        self._forgiven[source.path] = stamp
        with self._lock:
            self._settling[source] = stamp, time.monotonic() + PATIENCE_SECONDS
        return True

    def _watch(self) -> None:
        from watchfiles import watch

        needs_scan, next_scan = True, -math.inf
        try:
            for changes in watch(
                *self._folders,
                watch_filter=None,
                debounce=250,
                stop_event=self._closed,
                rust_timeout=250,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                # The changes only say when to look, so one set of rules finds all sources.
                needs_scan = needs_scan or bool(changes)
                if needs_scan and (began := time.monotonic()) >= next_scan:
                    self._scan()
                    needs_scan, next_scan = False, began + 10 * (time.monotonic() - began)
                if settled := self._settled():
                    self._on_arrival(settled)
        except Exception as error:
            self.error = BatchError(f"cannot watch {self._folders[0]}: {error}")

    def _scan(self) -> None:
        folders = [folder for folder in self._folders if folder.is_dir()]
        found = {source: _stamp(source) for source in scan(folders, self._output, self._nested)}
        self._taken = {s.path: self._taken[s.path] for s in found if s.path in self._taken}
        with self._lock:
            for source in self._settling.keys() - found.keys():
                if source.path not in self._forgiven:
                    del self._settling[source]
            for source, stamp in found.items():
                if stamp != self._taken.get(source.path):
                    self._settling.setdefault(source, (stamp, time.monotonic() + QUIET_SECONDS))

    def _settled(self) -> list[Source]:
        settled = []
        with self._lock:
            for source, (stamp, due) in list(self._settling.items()):
                if (current := _stamp(source)) is None:
                    del self._settling[source]
                elif current != stamp:
                    self._settling[source] = current, time.monotonic() + QUIET_SECONDS
                elif time.monotonic() >= due:
                    del self._settling[source]
                    self._taken[source.path] = stamp
                    settled.append(source)
        return settled


def _stamp(source: Source) -> Stamp | None:
    return stamp_at(source.path, follow_links=True)
