"""Recent tiles' results, so that a preview that has moved computes only the tiles that are new."""

import hashlib
import threading
import time
from collections.abc import Hashable

import numpy as np

from neural_enlarge.prefetch import Pending

MAX_BYTES = 64_000_000


class TileCache:
    """A tile is known by its pixels, so one cache serves any pictures and settings."""

    def __init__(self) -> None:
        self.seconds_saved = 0.0  # in all, by tiles that were not run again
        self._results: dict[Hashable, tuple[np.ndarray, float]] = {}  # the least recent first
        self._bytes = 0
        self._lock = threading.Lock()

    def result(self, how: Hashable, tile: np.ndarray, run: Pending, concurrency: int) -> np.ndarray:
        """`run()`, unless it is known. `how` is all that decides the result beside the tile."""
        key = how, tile.shape, tile.dtype, hashlib.sha256(tile.tobytes()).digest()
        with self._lock:
            if known := self._results.pop(key, None):
                self._results[key] = known
                self.seconds_saved += known[1]
                return known[0].copy()  # later stages write into it
        began = time.perf_counter()
        pixels = run()
        seconds = (time.perf_counter() - began) / concurrency
        with self._lock:
            if key not in self._results:
                self._results[key] = pixels.copy(), seconds
                self._bytes += pixels.nbytes
            while self._bytes > MAX_BYTES:
                self._bytes -= self._results.pop(next(iter(self._results)))[0].nbytes
        return pixels
