"""Child processes for many small pictures.

Half of an icon's time is Python, which threads cannot run side by side. A child runs whole jobs or,
where the network must stay in the parent, only decodes and encodes.
"""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from neural_enlarge.batch.job import Job, Outcome, Worker, attempt, run_jobs
from neural_enlarge.cancellation import CancelToken
from neural_enlarge.engines.child_process import Child
from neural_enlarge.engines.processor import keep_to_one_core
from neural_enlarge.enlarging.enlarger import Enlarger

MOST_PROCESSES = 8  # more would only wait for the parent

log = logging.getLogger(__name__)


class ProcessPool:
    """Threads may share it. Nobody waits for a child to start."""

    def __init__(self, cores: int) -> None:
        self.count = min(cores, MOST_PROCESSES) if cores > 1 else 0
        self._children: list[Child] = []
        self._idle: SimpleQueue[Child] = SimpleQueue()
        self._has_started = False
        self._closed = CancelToken()

    @property
    def is_ready(self) -> bool:
        return self._has_started and not self._closed.cancelled

    def start(self) -> None:
        with suppress(OSError):  # such as a limit on the number of processes
            while len(self._children) < self.count and not self._closed.cancelled:
                self._children.append(child := Child())
                threading.Thread(target=self._warm_up, args=(child,), daemon=True).start()

    def run(self, step: Callable[..., Any], items: list[tuple], cancel: CancelToken) -> list | None:
        """`attempt(step, *item, cancel)` for each item, or None if no child can do it."""
        while self.is_ready:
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
            self._has_started = True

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


class _WithParent(CancelToken):
    """A child ends with its parent, whose temporary files the next run will delete."""

    def __init__(self) -> None:
        super().__init__()
        self._parent_id = os.getppid()

    @property
    def cancelled(self) -> bool:
        return os.getppid() != self._parent_id


def run_in_child(step: Callable[..., Any], items: list[tuple]) -> list:
    keep_to_one_core()
    cancel = _WithParent()
    return [attempt(step, *item, cancel) for item in items]


def run_whole(jobs: list[Job], cancel: CancelToken) -> list[Outcome]:
    return list(run_jobs(jobs, Worker(Enlarger(), cancel)))
