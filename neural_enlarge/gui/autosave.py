"""Keeps the saved queue and settings up to date, so that they outlast a crash."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.queue.model import Queue
from neural_enlarge.gui.saved_state import State, StateFile

INTERVAL_MS = 1000
ROWS_A_SECOND = 1000  # a longer queue is saved less often, which keeps the cost of saving flat


class Autosave(QObject):
    restored = Signal(object)  # the State
    failed = Signal(str)

    def __init__(self, queue: Queue) -> None:
        super().__init__(queue)
        self._queue = queue
        self._file = StateFile()
        self._background = Background("autosave", self)
        self._saved: int | None = None  # the queue's revision
        self._has_failed = False
        self._timer = QTimer(self, interval=INTERVAL_MS)
        self._timer.timeout.connect(self._save_changes)

    def restore(self) -> None:
        self._background.submit(self._file.load, self._restored, self._not_restored)

    def finish(self) -> None:
        """Save at once. Nothing is saved over a queue that was never restored."""
        self._background.close()
        self._background.join()
        try:
            if self._timer.isActive():
                self._timer.stop()
                self._file.save(self._state())
        except OSError as error:
            self._fail(error)
        self._file.release()

    def _restored(self, state: State) -> None:
        self.restored.emit(state)
        self._timer.start()

    def _not_restored(self, error: Exception) -> None:
        self.restored.emit(State())
        self._fail(error)

    def _state(self) -> State:
        return State(self._queue.settings, self._queue.items)

    def _save_changes(self) -> None:
        if self._queue.revision != self._saved:
            self._saved = self._queue.revision
            self._background.submit(partial(self._file.save, self._state()), failed=self._fail)
            self._timer.setInterval(INTERVAL_MS * (1 + len(self._queue.by_path) // ROWS_A_SECOND))

    def _fail(self, error: Exception) -> None:
        self._saved = None
        if not self._has_failed:
            self._has_failed = True
            self.failed.emit(tr("The queue will not be remembered: {}").format(error))
