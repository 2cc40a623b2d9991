"""A model on a device: what every backend gives."""

import threading
import time
from abc import ABC, abstractmethod
from contextlib import suppress

import numpy as np

from neural_enlarge.engines.checks import chart_for
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.errors import NotFinite, WrongResult
from neural_enlarge.errors import ModelError
from neural_enlarge.models.spec import ModelSpec, Precision

_TRIAL_MULTIPLY_ADDS = 2**31
# The side to begin with at most, and the seconds to last at least. GPUs differ far more in speed,
# and are slow to raise their clocks.
_PROCESSOR_TRIAL, _GPU_TRIAL = (256, 0.005), (48, 0.05)


class LoadedModel(ABC):
    """Any number of threads may use it."""

    backend: str
    # A part of a tile is rounded just as the whole tile is, if it goes on for this many pixels to
    # the right and below. None if only the whole tile will do.
    rounding_reach: int | None = None
    packs_small_pictures = True  # whether they share tiles, or each runs as it would alone
    shape_step = 8  # tiles are padded to multiples of it, where each new shape has to be prepared

    def __init__(self, spec: ModelSpec, device: Device, precision: Precision) -> None:
        self.spec = spec
        self.device = device
        self.precision = precision  # of 8-bit tiles
        self._seconds_per_pixel = 0.0
        self._timing = threading.Lock()

    @property
    @abstractmethod
    def tile_side(self) -> int:
        """The side of the tile, without overlap, that suits the device."""

    @property
    @abstractmethod
    def concurrency(self) -> int:
        """How many threads should call `run` at a time to keep the device busy."""

    @property
    def overlap(self) -> int:
        """How far a tile's window must pass the tile on each side."""
        return self.spec.overlap

    def for_lone_tiles(self) -> LoadedModel:
        """The model for a picture of one tile, beside which no other tile may be running."""
        return self

    @abstractmethod
    def compute(
        self, tile: np.ndarray, level: float, subpixel: str, precision: Precision
    ) -> np.ndarray:
        """As `run`, in the given precision and with no second try."""

    @abstractmethod
    def close(self) -> None:
        """Free what it holds on the device. A later `run` loads that again."""

    def run(self, tile: np.ndarray, level: float, subpixel: str) -> np.ndarray:
        """Enlarge an H×W×3 tile, with the shuffles computed the `subpixel` way.

        A uint8 tile runs in `precision`, and comes back rounded to uint8. A float32 tile, in 0..1,
        runs in float32 and comes back unclipped. The result leaves out `spec.lost_border` input
        pixels on each side.
        """
        if tile.dtype == np.uint8 and self.precision != "float32":
            with suppress(WrongResult):  # this tile overflows; a fault of the device shows again
                return self.compute(tile, level, subpixel, self.precision)
        try:
            return self.compute(tile, level, subpixel, "float32")
        except NotFinite:
            if self.device.kind != "cpu":
                raise
            cause = "its weights give values that are not numbers"
            raise ModelError(f"{self.spec.name}: the model file is damaged ({cause})") from None

    def seconds_per_pixel(self) -> float:
        """For each input pixel of a window, with all threads busy. It is measured once."""
        with self._timing:
            if not self._seconds_per_pixel:
                self._seconds_per_pixel = self._trial(self.tile_side, self.concurrency)
        return self._seconds_per_pixel

    def _trial(self, largest_side: int, threads: int) -> float:
        """Seconds a pixel, on tiles just large enough to time."""
        side = int((_TRIAL_MULTIPLY_ADDS / (self.spec.multiply_adds + 1)) ** 0.5)
        first_side, enough = _PROCESSOR_TRIAL if self.device.kind == "cpu" else _GPU_TRIAL
        side = max(min(side, largest_side, first_side), 32)
        while True:
            seconds = self._time(chart_for(self.spec, side), threads)
            if seconds > enough or side >= largest_side:
                return seconds / threads / side**2
            side = min(side * (4 if 4 * seconds < enough else 2), largest_side)

    def _time(self, tile: np.ndarray, threads: int) -> float:
        """The better of two rounds, since the first may build a graph."""
        moments: list[float] = []
        errors: list[Exception] = []
        together = threading.Barrier(threads, lambda: moments.append(time.perf_counter()))

        def work() -> None:
            for _ in range(2):
                together.wait()
                try:
                    LoadedModel.run(self, tile, 0, "deconv")
                except Exception as error:
                    errors.append(error)
            together.wait()

        # Not a pool, which would refuse work once the main thread has ended.
        workers = [threading.Thread(target=work) for _ in range(threads)]
        for step in threading.Thread.start, threading.Thread.join:
            for worker in workers:
                step(worker)
        if errors:
            raise errors[0]
        return float(np.diff(moments).min())
