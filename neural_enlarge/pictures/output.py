"""What every writer is given: a picture, and its pixels in the form that the format holds."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.colour import background, conversion, png_gamma
from neural_enlarge.pictures.formats import OutputFormat
from neural_enlarge.pictures.picture import Picture, has_alpha
from neural_enlarge.prefetch import prefetched
from neural_enlarge.settings import Settings

STRIP_BYTES = 250_000  # stays in the processor's cache, and ISA-L makes one block of it
_STRIPS_PER_BAND = 32
_BANDS_AT_ONCE = min(os.process_cpu_count() or 1, 8)


@dataclass(frozen=True)
class Output:
    picture: Picture
    format: OutputFormat
    settings: Settings
    check: Callable[[], object]
    notes: list[str]
    gamma: float | None = None  # to bake into the pixels

    @property
    def quality(self) -> int:
        return self.settings.quality or self.format.quality

    def converted(self) -> Output:
        """The same, with its frames converted already. For a format that keeps the profile."""
        frames = tuple(map(self.whole, self.picture.frames))
        return replace(self, picture=replace(self.picture, frames=frames), gamma=None)

    def strips(self, frame: np.ndarray, rows: int | None = None) -> Iterator[np.ndarray]:
        """The frame from top to bottom, so that no writer needs a second copy of all of it."""
        rows = rows or strip_rows(frame)
        for top in range(0, len(frame), rows):
            self.check()
            yield self._converted(frame[top : top + rows])

    def whole(self, frame: np.ndarray) -> np.ndarray:
        """The frame itself, or a converted copy."""
        first = self._converted(frame[:1])
        if np.shares_memory(first, frame) and first.shape[2] == frame.shape[2]:
            return frame
        result = np.empty((*frame.shape[:2], first.shape[2]), first.dtype)
        for index, strip in enumerate(self.strips(frame)):
            result[index * strip_rows(frame) :][: len(strip)] = strip
        return result

    def interruptibly[T](self, encode: Callable[[], T]) -> T:
        """Run an encoder that cannot be stopped. If the write is cancelled, it is left behind."""
        future = _started(encode)
        while not wait([future], timeout=0.1).done:
            self.check()
        try:
            return future.result()
        except (OSError, ValueError, RuntimeError) as error:  # it touches no disk
            raise PictureError(f"the {self.format.label} encoder failed: {error}") from error

    def by_bands[T](self, frame: np.ndarray, encode: Callable[[slice], T]) -> Iterator[T]:
        """What `encode` makes of each band of rows, in order. Several are encoded at once."""
        rows = strip_rows(frame) * _STRIPS_PER_BAND
        if len(frame) <= rows:
            yield encode(slice(0, rows))
            return

        def start(top: int) -> Callable[[], T]:
            return _started(partial(encode, slice(top, top + rows))).result

        for _, band in prefetched(range(0, len(frame), rows), start, _BANDS_AT_ONCE):
            yield band

    def _converted(self, pixels: np.ndarray) -> np.ndarray:
        format, profile = self.format, self.picture.metadata.icc
        if self.gamma:
            pixels = png_gamma.baked(pixels, self.gamma)
        if not format.deep:
            pixels = conversion.to_8_bits(pixels)
        if has_alpha(pixels) and not format.alpha:
            behind = background.under_profile(self.settings.background_rgb, profile)
            is_data = self.settings.alpha == "data"
            pixels = pixels[..., :-1] if is_data else background.flattened(pixels, behind)
        if profile and "icc" not in format.blocks:
            pixels = conversion.to_srgb(pixels, profile)
        return pixels if format.grey else conversion.as_rgb(pixels)


def _started[T](encode: Callable[[], T]) -> Future[T]:
    """On a thread that does not keep the program alive, as one of a pool would."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(encode())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, name="encoder", daemon=True).start()
    return future


def strip_rows(frame: np.ndarray) -> int:
    return max(1, STRIP_BYTES // frame[0].nbytes)
