"""What other threads may do to a running batch."""

import dataclasses
import threading
from collections.abc import Iterable
from pathlib import Path

from neural_enlarge.batch.planning.sources import Source
from neural_enlarge.settings import Settings


class Controls:
    """Every method returns at once, on any thread. The batch obeys before its next tile."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.paused = False
        self.stopped = False
        self._arrivals: list[Source] = []
        self._removed: set[Path] = set()
        self._accepting = True
        self._arrivals_lock = threading.Lock()

    def add(self, sources: Iterable[Source]) -> bool:
        """Queue more sources. False if the batch has ended, and they need a new one."""
        sources = list(sources)
        with self._arrivals_lock:
            if accepted := self._accepting and not self.stopped:
                self._arrivals += sources
        self.wake()
        return accepted

    def remove(self, sources: Iterable[Source]) -> None:
        """Drop queued sources, which then get no result. One that has begun is finished."""
        paths = {source.path for source in sources}
        with self._arrivals_lock:
            self._arrivals = [source for source in self._arrivals if source.path not in paths]
            self._removed |= paths
        self.wake()

    def pause(self) -> None:
        self.paused = True
        self.wake()

    def resume(self) -> None:
        self.paused = False
        self.wake()

    def stop(self) -> None:
        """End the iteration. Unfinished pictures get no result and leave no file."""
        self.stopped = True
        self.wake()

    def set_subpixel(self, subpixel: str) -> None:
        """Use this sub-pixel path from the next picture on."""
        self.settings = dataclasses.replace(self.settings, subpixel=subpixel)

    def wake(self) -> None:
        """Make a waiting batch call its `between_tiles` now."""

    def _take_changes(self, close_if_none: bool) -> tuple[list[Source], set[Path]]:
        """What was added and what was removed. Apply the removals first."""
        with self._arrivals_lock:
            changes = self._arrivals, self._removed
            self._accepting = bool(self._arrivals) or not close_if_none
            self._arrivals, self._removed = [], set()
        return changes
