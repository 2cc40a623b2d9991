"""Work off the window's thread, with its outcome delivered back on it."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from neural_enlarge.cancellation import Cancelled, CancelToken
from neural_enlarge.errors import EnlargeError

Work = Callable[[], Any]
Callback = Callable[[Any], object]

EXPECTED = (EnlargeError, OSError, MemoryError)


def ignore(outcome: object) -> None:
    pass


def report(error: Exception) -> None:
    sys.excepthook(type(error), error, error.__traceback__)


class Background(QObject):
    """One thread that takes work in order."""

    _posted = Signal(object)

    def __init__(self, name: str, parent: QObject) -> None:
        super().__init__(parent)
        self.token = CancelToken()  # cancelled by `close`
        # A Python thread, because a QThread's stack is too small for TensorFlow on macOS.
        self._thread = ThreadPoolExecutor(1, name)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def closed(self) -> bool:
        return self.token.cancelled

    def submit(self, work: Work, done: Callback = ignore, failed: Callback = report) -> None:
        """Call `done(work())` or `failed(error)`. An unexpected error is reported as well."""
        if not self.closed:
            self._thread.submit(self._run, work, done, failed)

    def post(self, callback: Callable[..., object], *arguments: object) -> None:
        """From any thread, have the window's thread make a call."""
        if not self.closed:
            self._posted.emit(partial(callback, *arguments))

    def check(self) -> None:
        self.token.check()

    def close(self) -> None:
        """Drop waiting work and all further outcomes. Work under way ends at its next check."""
        self.token.cancel()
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
            if failed is not report and not isinstance(error, EXPECTED):
                self.post(report, error)

    def _call(self, call: Work) -> None:
        if not self.closed:
            call()
