"""Threads that work beside the network."""

import threading
from collections.abc import Callable
from queue import SimpleQueue


class Workers:
    """Like `ThreadPoolExecutor`, whose threads would keep the program alive to finish an encode."""

    def __init__(self, name: str, limit: int) -> None:
        self._name = name
        self._limit = limit
        self._started = 0
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def submit(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)
        if self._started < self._limit:
            self._started += 1
            threading.Thread(target=self._work, name=self._name, daemon=True).start()

    def close(self) -> None:
        """Let the threads end once the jobs have, without waiting for that."""
        for _ in range(self._started):
            self._jobs.put(None)

    def _work(self) -> None:
        while job := self._jobs.get():
            job()
