"""The speed tab: its sections, of which one at a time may measure."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QScrollArea

from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.common.widgets import STRETCH, column, frame, label, row
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.comparison.layers import LayerCases
from neural_enlarge.gui.comparison.quickest import Quickest
from neural_enlarge.gui.comparison.race import Race
from neural_enlarge.gui.comparison.section import Section
from neural_enlarge.gui.preview.live_preview import Preview

BLOCKED = tr("A batch would spoil the timing. This page can measure again when it has ended.")


class ComparisonTab(QScrollArea):
    state_changed = Signal()
    model_chosen = Signal(str)
    device_chosen = Signal(str)

    def __init__(self, engine: EngineThread, preview: Preview) -> None:
        super().__init__()
        self._engine, self._preview, self._is_blocked = engine, preview, False
        self._sections: tuple[Section, ...] = ()
        self.notice = frame(row(label(BLOCKED, wrap=True), margin=10), "banner")
        self.notice.setParent(self)  # or showing it would open a window
        self.notice.hide()

    def _build(self) -> None:
        """Only once the tab is opened, so that the window is up sooner."""
        background, selection = Background("speed", self), self._preview.selection
        self.race = Race(background, self._engine, selection)
        self.layers = LayerCases(background, selection, lambda: self.race.row)
        self.quickest = Quickest(background)
        self.quickest.model_chosen.connect(self.model_chosen)
        self.quickest.device_chosen.connect(self.device_chosen)
        self._sections = self.race, self.quickest, self.layers
        self.setWidget(frame(column(self.notice, *self._sections, STRETCH, margin=20, spacing=28)))
        self.setWidgetResizable(True)
        for section in self._sections:
            section.state_changed.connect(self._section_changed)
        selection.changed.connect(self._race_if_new)
        self._enable()

    @property
    def is_running(self) -> bool:
        return any(section.is_running for section in self._sections)

    def set_blocked(self, is_blocked: bool) -> None:
        if is_blocked != self._is_blocked:
            self._is_blocked = is_blocked
            self.notice.setVisible(is_blocked)
            self._enable()
            self._race_if_new()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._sections:
            self._build()
        self._race_if_new()

    def hideEvent(self, event: QHideEvent) -> None:
        """The race starts unasked, so it must not keep Start waiting."""
        if self._sections and self.race.is_running:
            self.race.forget()
            self.race.cancel()

    def _race_if_new(self) -> None:
        source = self._preview.selection.source
        is_opening = source.path and not (source.opened or source.problem)
        is_free = not (self._is_blocked or self.is_running or is_opening)
        if self._sections and self.isVisible() and is_free and self.race.is_outdated:
            self.race.run()

    def _section_changed(self) -> None:
        self._preview.set_held(self.is_running)
        self._enable()
        self.state_changed.emit()

    def _enable(self) -> None:
        for section in self._sections:
            section.start.setEnabled(
                section.is_running or not (self._is_blocked or self.is_running)
            )
