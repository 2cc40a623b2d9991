"""The window's enlarger, with a thread for work that only needs the device."""

import threading
from contextlib import nullcontext
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.heavy_imports import without_stalls
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.enlarging.enlarger import Enlarger


class EngineThread(Background):
    """Any thread but the window's may use `enlarger` and `open`."""

    device_opened = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__("engine", parent)
        self._opened: set[tuple[str, str]] = set()
        self._enlarger: Enlarger | None = None
        self._creating = threading.Lock()

    @property
    def enlarger(self) -> Enlarger:
        from neural_enlarge.enlarging.enlarger import Enlarger

        with self._creating:
            self._enlarger = self._enlarger or Enlarger()
            return self._enlarger

    def open(self, settings: Settings) -> None:
        """Open the device and load the model."""
        choice = settings.device, settings.model  # either may call for TensorFlow
        with nullcontext() if choice in self._opened else without_stalls():
            self._opened.add(choice)
            device = self.enlarger.device(settings)
        self.post(self.device_opened.emit, device)
