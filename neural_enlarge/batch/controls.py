"""What other threads may do to a running batch."""

import dataclasses
import threading
from collections.abc import Iterable

from neural_enlarge.batch.sources import Source
from neural_enlarge.settings import Settings


class Controls:
    """Every method returns at once, on any thread. The batch obeys before its next tile."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.paused = False
        self.stopped = False
        self._arrivals: list[Source] = []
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

    def _take_arrivals(self, close_if_none: bool) -> list[Source]:
        with self._arrivals_lock:
            arrivals, self._arrivals = self._arrivals, []
            self._accepting = bool(arrivals) or not close_if_none
        return arrivals
