"""Runs tiles on other threads, the most urgent first.

Every preview and batch in the process shares one queue for each device.
"""

import heapq
import itertools
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from enum import IntEnum
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.engines.processor import is_kept_to_one_core

if TYPE_CHECKING:
    import numpy as np

    from neural_enlarge.prefetch import Pending

_POLL_SECONDS = 0.05


class Priority(IntEnum):
    PREVIEW = 0
    THUMBNAIL = 1
    BATCH = 2


class TileGroup:
    """The tiles of one call. Those still queued never run once it is left, cancelled or has failed.

    `on_wait` is called again and again while a tile is waited for. A wait can be cancelled even
    while the tile hangs.
    """

    def __init__(
        self, priority: Priority, cancel: CancelToken | None, on_wait: Callable[[], object]
    ) -> None:
        self.cancel = CancelToken(cancel)
        self._priority = priority
        self._on_wait = on_wait
        self._failure: Exception | None = None

    def __enter__(self) -> TileGroup:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel.cancel()

    def start(self, device: str, concurrency: int, run: Pending) -> Pending:
        """Queue a tile, of which the device can run `concurrency` at once."""
        self.cancel.check()
        if is_kept_to_one_core():  # a second thread would only add two hand-overs to each tile
            result = run()
            return lambda: result
        key = device, os.getpid()  # a forked process inherits queues without their threads
        queue = _queues.get(key) or _queues.setdefault(key, _DeviceQueue(device))
        return partial(self._wait, queue.put(self._priority, concurrency, partial(self._run, run)))

    def _run(self, run: Pending) -> np.ndarray:
        self.cancel.check()
        if self._failure:
            raise self._failure
        try:
            return run()
        except Exception as error:
            self._failure = error
            raise

    def _wait(self, result: Future[np.ndarray]) -> np.ndarray:
        while not result.done() and not wait([result], _POLL_SECONDS).done:
            self.cancel.check()
            self._on_wait()
        return result.result()


class _Tile(NamedTuple):
    priority: Priority
    number: int  # equal priorities run in order
    share: Fraction  # of the device, while it runs
    run: Pending
    result: Future[np.ndarray]


class _DeviceQueue:
    def __init__(self, device: str) -> None:
        self._device = device
        self._waiting: list[_Tile] = []
        self._numbers = itertools.count()
        self._free = Fraction(1)
        self._changed = threading.Condition()
        # With just as many threads as may run, each goes from tile to tile without waking another.
        self._threads: dict[int, ThreadPoolExecutor] = {}

    def put(self, priority: Priority, concurrency: int, run: Pending) -> Future[np.ndarray]:
        tile = _Tile(priority, next(self._numbers), Fraction(1, concurrency), run, Future())
        with self._changed:
            if concurrency not in self._threads:
                self._threads[concurrency] = ThreadPoolExecutor(concurrency, f"{self._device} tile")
            try:
                self._threads[concurrency].submit(self._run_first)
            except RuntimeError:  # a pool refuses work once the main thread has ended
                if threading.current_thread().daemon:
                    raise SystemExit from None  # cut off inside ncnn, it would abort the process
            else:
                heapq.heappush(self._waiting, tile)
                self._changed.notify_all()
                return tile.result
        tile.result.set_result(run())
        return tile.result

    def _run_first(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting[0].share <= self._free)
            tile = heapq.heappop(self._waiting)
            self._free -= tile.share
            self._changed.notify_all()
        try:
            tile.result.set_result(tile.run())
        except BaseException as error:
            tile.result.set_exception(error)
        finally:
            with self._changed:
                self._free += tile.share
                self._changed.notify_all()


_queues: dict[tuple[str, int], _DeviceQueue] = {}
