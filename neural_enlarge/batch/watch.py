"""Finds pictures as they arrive in folders, once they are completely written.

It looks again and again. The systems' change events miss network drives and replaced folders.
"""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from neural_enlarge.batch.planning.sources import scan
from neural_enlarge.batch.source import Source
from neural_enlarge.errors import BatchError, reason_for

LOOK_SECONDS = 0.25
REST_PER_SCAN = 30  # times as long as the scan took, so that a large folder costs little
QUIET_SECONDS = 1.0  # a file is taken once it has not changed for this long
PATIENCE_SECONDS = 10.0  # and has failed only if it is unreadable and then rests for this long

_State = tuple[int, int, int] | None


class Watcher:
    """Calls `on_arrival` on its own thread with every picture that is new or has changed."""

    def __init__(self, output: Path | None, on_arrival: Callable[[list[Source]], object]) -> None:
        self.error: BatchError | None = None
        self._folders: list[Path] = []
        self._output = output
        self._on_arrival = on_arrival
        self._nested = False
        self._taken: dict[Path, _State] = {}
        self._settling: dict[Source, tuple[_State, float]] = {}  # its state, and when it is due
        self._forgiven: dict[Path, _State] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="folder watcher", daemon=True)
        self._thread.start()

    def add(self, folder: Path, known: list[Source]) -> None:
        """The `known` sources count as taken already."""
        with self._lock:
            self._folders = [*self._folders, folder]
            self._nested = len({*self._folders, *(each.root for each in known if each.root)}) > 1
            self._taken = {source.path: _state(source) for source in known} | self._taken

    def close(self) -> None:
        self._closed.set()
        self._thread.join(0.3)

    def postpone(self, source: Source) -> bool:
        """Offer an unreadable file again later, if its writer may only be pausing."""
        state = _state(source)
        if state is None or self._forgiven.get(source.path) == state:
            return False
        if time.time() - max(state[1:]) / 1e9 > PATIENCE_SECONDS:
            return False
        with self._lock:
            self._forgiven[source.path] = state
            self._settling[source] = state, time.monotonic() + PATIENCE_SECONDS
        return True

    def _watch(self) -> None:
        next_scan = 0.0
        try:
            while not self._closed.wait(LOOK_SECONDS):
                if (began := time.monotonic()) >= next_scan:
                    self._scan()
                    next_scan = began + REST_PER_SCAN * min(time.monotonic() - began, 2)
                if settled := self._settled():
                    self._on_arrival(settled)
        except Exception as error:
            self.error = BatchError(f"cannot watch {self._folders[0]}: {reason_for(error)}")

    def _scan(self) -> None:
        folders = self._folders
        sources = scan(filter(os.path.isdir, folders), self._output, self._nested)
        found = {source: _state(source) for source in sources}
        with self._lock:
            if folders is not self._folders:
                return
            self._taken = {s.path: self._taken[s.path] for s in found if s.path in self._taken}
            for source in self._settling.keys() - found.keys():
                if source.path not in self._forgiven:
                    del self._settling[source]
            for source, state in found.items():
                if state != self._taken.get(source.path):
                    self._settling.setdefault(source, (state, time.monotonic() + QUIET_SECONDS))

    def _settled(self) -> list[Source]:
        settled = []
        with self._lock:
            for source, (state, due) in list(self._settling.items()):
                if (current := _state(source)) is None:
                    del self._settling[source]
                elif current != state:
                    self._settling[source] = current, time.monotonic() + QUIET_SECONDS
                elif time.monotonic() >= due:
                    del self._settling[source]
                    self._taken[source.path] = state
                    settled.append(source)
        return settled


def _state(source: Source) -> _State:
    try:
        status = source.path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
