"""Throughput and time left, the same for every front."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from pathlib import Path

from neural_enlarge.batch.events import Progress, Result, State, Summary

RECENT_SECONDS = 5.0
# The time left goes by a longer stretch, so that one slow encode does not make it jump.
STEADY_SECONDS = 120.0


class Meter:
    """Counts a batch's work. Its clock stands still unless the batch is working.

    The job that has the network calls `begin` and `end`, on its own thread.
    """

    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self.current: Path | None = None
        self.current_fraction = 0.0
        self.estimated_seconds: float | None = None
        self._lock = threading.Lock()
        self._clock = clock
        self._created = clock()
        self._counts: Counter[str] = Counter()
        self._current_pixels = 0
        self._planned_pixels = 0
        self._enlarged_pixels = 0.0
        self._saved_pixels = 0
        self._worked = 0.0
        self._working_since: float | None = None
        self._samples = deque([(0.0, 0.0, 0)])  # seconds worked, pixels enlarged, pictures done
        self._network_pixels: Counter[str] = Counter()
        self._network_seconds: dict[str, float] = {}

    def set_working(self, working: bool) -> None:
        if working != (self._working_since is not None):
            self._worked = self.seconds_worked
            self._working_since = self._clock() if working else None

    @property
    def seconds_worked(self) -> float:
        since = self._working_since
        return self._worked + (0.0 if since is None else self._clock() - since)

    def expect(self, pixels: int) -> None:
        """Add pixels to the work ahead or, with a negative number, take them off."""
        with self._lock:
            self._planned_pixels += pixels

    def begin(self, source: Path, pixels: int) -> None:
        self.current, self.current_fraction, self._current_pixels = source, 0.0, pixels

    def end(self, succeeded: bool) -> None:
        """The network is through with the current picture."""
        through = self._current_pixels * (1 if succeeded else self.current_fraction)
        with self._lock:
            self._enlarged_pixels += through
            self._planned_pixels -= round(self._current_pixels - through)
            self.current, self.current_fraction, self._current_pixels = None, 0.0, 0

    def count(self, result: Result, pixels: int = 0) -> None:
        self._counts[result.status] += 1
        if result.status == "done":
            self._saved_pixels += pixels
        if path := result.subpixel:
            self._network_pixels[path] += pixels
            self._network_seconds[path] = (
                self._network_seconds.get(path, 0.0) + result.network_seconds
            )

    def progress(self, state: State, subpixel: str, unended: int) -> Progress:
        now = self.seconds_worked
        with self._lock:
            enlarged = self._enlarged_pixels + self._current_pixels * self.current_fraction
        samples = self._samples
        if now > samples[-1][0]:
            samples.append((now, enlarged, self._counts["done"]))
        while len(samples) > 2 and samples[1][0] < now - STEADY_SECONDS:
            samples.popleft()
        recent = next((s for s in reversed(samples) if s[0] <= now - RECENT_SECONDS), samples[0])
        steady_rate = _rate(enlarged - samples[0][1], now - samples[0][0])
        ahead = max(0.0, self._planned_pixels - enlarged)
        seconds_left = self.estimated_seconds if ahead or not enlarged else 0.0
        if steady_rate and (now >= 1 or not self.estimated_seconds):
            seconds_left = ahead / steady_rate
        ended = self._counts.total()
        fraction = (
            _rate(enlarged, self._planned_pixels)
            if self._planned_pixels
            else _rate(ended, ended + unended)
        )
        live_rate = _rate((enlarged - recent[1]) / 1e6, now - recent[0])
        pictures_a_second = _rate(self._counts["done"] - samples[0][2], now - samples[0][0])
        return Progress(
            state=state,
            ended=ended,
            total=ended + unended,
            fraction=min(fraction, 1.0),
            current=self.current,
            current_fraction=self.current_fraction,
            megapixels_per_second=live_rate if state == "working" else 0.0,
            pictures_per_minute=60 * pictures_a_second,
            seconds_left=seconds_left,
            subpixel=subpixel,
            by_subpixel={
                path: _rate(self._network_pixels[path] / 1e6, seconds)
                for path, seconds in self._network_seconds.items()
            },
        )

    def summary(self, device: str | None) -> Summary:
        done, skipped, failed = (self._counts[status] for status in ("done", "skipped", "failed"))
        rate = _rate(self._saved_pixels / 1e6, self.seconds_worked)
        return Summary(done, skipped, failed, self._clock() - self._created, rate, device)


def _rate(amount: float, per: float) -> float:
    return amount / per if per > 0 else 0.0
