"""Child processes that decode and encode many small pictures.

For an icon that is mostly Python, which threads cannot run side by side. The network stays in the
parent, so a child starts quickly, and any device can be used.
"""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from neural_enlarge.batch.job import attempt
from neural_enlarge.cancellation import CancelToken
from neural_enlarge.engines.child_process import Child

MOST_PROCESSES = 3  # more would only wait for the parent

log = logging.getLogger(__name__)


class ProcessPool:
    """Threads may share it. Nobody waits for a child to start."""

    def __init__(self, cores: int) -> None:
        self._count = min(cores - 1, MOST_PROCESSES)
        self._children: list[Child] = []
        self._idle: SimpleQueue[Child] = SimpleQueue()
        self._is_ready = False
        self._closed = CancelToken()

    def start(self) -> None:
        with suppress(OSError):  # such as a limit on the number of processes
            while len(self._children) < self._count and not self._closed.cancelled:
                self._children.append(child := Child())
                threading.Thread(target=self._warm_up, args=(child,), daemon=True).start()

    def run(self, step: Callable[..., Any], items: list[tuple], cancel: CancelToken) -> list | None:
        """`attempt(step, *item, cancel)` for each item, or None if no child can do it."""
        while self._is_ready and not self._closed.cancelled:
            cancel.check()
            with suppress(Empty):
                return self._call(self._idle.get(timeout=0.05), step, items, cancel)
        return None

    def close(self) -> None:
        self._closed.cancel()
        for child in self._children:
            child.close()

    def _warm_up(self, child: Child) -> None:
        if self._call(child, len, [], CancelToken()) is not None:
            log.info("a child process is ready for small pictures")
            self._is_ready = True

    def _call(
        self, child: Child, step: Callable[..., Any], items: list[tuple], cancel: CancelToken
    ) -> list | None:
        outcomes = None
        try:
            outcomes = child.call(run_in_child, step, items, on_wait=cancel.check)
            self._idle.put(child)
        except Exception as error:
            log.info("small pictures go on without the pool of processes: %s", error)
        finally:
            if outcomes is None:
                self.close()
        return outcomes


def run_in_child(step: Callable[..., Any], items: list[tuple]) -> list:
    """It ends with its parent, whose temporary files the next run will delete."""
    parent, cancel = os.getppid(), CancelToken()
    return [attempt(step, *item, cancel) for item in items if os.getppid() == parent]
