"""Work off the window's thread, with its outcome delivered back on it."""

import gc
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Qt, Signal

from neural_enlarge.errors import EnlargeError
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.enlarging.enlarger import Enlarger

Work = Callable[[], Any]
Callback = Callable[[Any], object]

EXPECTED = (EnlargeError, OSError, MemoryError)


class Cancelled(Exception):
    """Raised inside work that is no longer wanted."""


def _ignore(outcome: object) -> None:
    pass


def _report(error: Exception) -> None:
    sys.excepthook(type(error), error, error.__traceback__)


class Background(QObject):
    """One thread that takes work in order."""

    _posted = Signal(object)

    def __init__(self, name: str, parent: QObject) -> None:
        super().__init__(parent)
        self.closed = False
        # A Python thread, because a QThread's stack is too small for TensorFlow on macOS.
        self._thread = ThreadPoolExecutor(1, name)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def submit(self, work: Work, done: Callback = _ignore, failed: Callback = _report) -> None:
        """Call `done(work())` or `failed(error)`. An unexpected error is reported as well."""
        if not self.closed:
            self._thread.submit(self._run, work, done, failed)

    def post(self, callback: Callable[..., object], *arguments: object) -> None:
        """From any thread, have the window's thread make a call."""
        if not self.closed:
            self._posted.emit(partial(callback, *arguments))

    def check(self) -> None:
        if self.closed:
            raise Cancelled

    def close(self) -> None:
        """Drop waiting work and all further outcomes. Work under way ends at its next check."""
        self.closed = True
        self._thread.shutdown(wait=False, cancel_futures=True)

    def join(self) -> None:
        self._thread.shutdown()

    def _run(self, work: Work, done: Callback, failed: Callback) -> None:
        try:
            self.post(done, work())
        except Cancelled:
            pass
        except Exception as error:
            self.post(failed, error)
            if failed is not _report and not isinstance(error, EXPECTED):
                self.post(_report, error)

    def _call(self, call: Work) -> None:
        if not self.closed:
            call()


class EngineThread(Background):
    """The one thread that owns the engine. A batch lets urgent work in between its tiles."""

    device_opened = Signal(object)
    hurried = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__("engine", parent)
        self._has_opened = False
        self._urgent: deque[tuple[Work, Callback, Callback]] = deque()

    @cached_property
    def enlarger(self) -> "Enlarger":
        from neural_enlarge.enlarging.enlarger import Enlarger

        return Enlarger()

    def open(self, settings: Settings) -> None:
        """On this thread: open the device and load the model."""
        self.post(self.device_opened.emit, self.enlarger.device(settings))
        if not self._has_opened:
            self._has_opened = True
            gc.freeze()  # a collection that walks all of TensorFlow would stall the window

    def hurry(self, work: Work, done: Callback = _ignore, failed: Callback = _report) -> None:
        self._urgent.append((work, done, failed))
        self.submit(self.serve_urgent)
        self.hurried.emit()

    def serve_urgent(self, until: Callable[[], bool] = lambda: False) -> None:
        while self._urgent and not self.closed and not until():
            self._run(*self._urgent.popleft())
