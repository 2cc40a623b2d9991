"""The one thread that owns the engine."""

from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from neural_enlarge.gui.common.background import Background, Callback, Work, ignore, report
from neural_enlarge.gui.common.heavy_imports import without_stalls
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.enlarging.enlarger import Enlarger


class EngineThread(Background):
    """A batch lets urgent work in between its tiles."""

    device_opened = Signal(object)
    hurried = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__("engine", parent)
        self._opened: set[tuple[str, str]] = set()
        self._urgent: deque[tuple[Work, Callback, Callback]] = deque()

    @cached_property
    def enlarger(self) -> "Enlarger":
        from neural_enlarge.enlarging.enlarger import Enlarger

        return Enlarger()

    def open(self, settings: Settings) -> None:
        """On this thread: open the device and load the model."""
        choice = settings.device, settings.model  # either may call for TensorFlow
        with nullcontext() if choice in self._opened else without_stalls():
            self._opened.add(choice)
            device = self.enlarger.device(settings)
        self.post(self.device_opened.emit, device)

    def hurry(self, work: Work, done: Callback = ignore, failed: Callback = report) -> None:
        self._urgent.append((work, done, failed))
        self.submit(self.serve_urgent)
        self.hurried.emit()

    def serve_urgent(self, until: Callable[[], bool] = lambda: False) -> None:
        while self._urgent and not self.closed and not until():
            self._run(*self._urgent.popleft())
