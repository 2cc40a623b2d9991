"""Threads that run tiles, so that the caller is free to prepare the next one, or to stop."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

import numpy as np

from neural_enlarge.engines.engine import Engine
from neural_enlarge.models.graph.network import Network
from neural_enlarge.prefetch import Pending

_TICK_SECONDS = 0.2


def start_in_lane(
    engine: Engine, network: Network, run: Pending, on_wait: Callable[[], object]
) -> Pending:
    """`on_wait` is called during a long wait. If it raises, the tile is left behind."""
    count = engine.tiles_at_once(network)
    result = start_in_pool(engine.device.id, count, run, on_wait)
    if count > 1:
        return result
    pixels = result()  # a tile that only stood in line would delay a preview
    return lambda: pixels


def seconds_a_pixel(engine: Engine, network: Network, tile: np.ndarray) -> float:
    """With this tile in every lane. The wait behind any tile of a cancelled preview is left out."""
    moments = []

    def timed() -> np.ndarray:
        moments.append(time.perf_counter())
        result = engine.run(network, tile, 0, "deconv")
        moments.append(time.perf_counter())
        return result

    count = engine.tiles_at_once(network)
    started = [start_in_lane(engine, network, timed, lambda: None) for _ in range(count)]
    pixels = sum(result().size for result in started) / 3 / network.scale**2
    return (max(moments) - min(moments)) / pixels


def start_in_pool(
    name: str, threads: int, run: Pending, on_wait: Callable[[], object] = lambda: None
) -> Pending:
    try:
        future = _pool(name, threads, os.getpid()).submit(run)
    except RuntimeError:  # a pool refuses work once the main thread has ended
        if threading.current_thread().daemon:
            raise SystemExit from None  # cut off inside ncnn, it would abort the process
        return run

    def result() -> np.ndarray:
        while not wait([future], _TICK_SECONDS).done:
            on_wait()
        return future.result()

    return result


@cache
def _pool(name: str, threads: int, _process: int) -> ThreadPoolExecutor:
    """A forked process inherits pools without their threads, so it gets its own."""
    return ThreadPoolExecutor(threads, f"{name} tile")
