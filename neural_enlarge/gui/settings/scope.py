"""Whose settings the panel shows and changes: every picture's, or the selected ones'."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame

from neural_enlarge.errors import SettingsError
from neural_enlarge.gui.common.actions import Actions
from neural_enlarge.gui.common.widgets import (
    ElidedLabel,
    Segments,
    action_button,
    column,
    frame,
    row,
)
from neural_enlarge.gui.common.words import plural, tr
from neural_enlarge.gui.queue import row_text
from neural_enlarge.gui.queue.item import Options
from neural_enlarge.gui.queue.model import Queue
from neural_enlarge.gui.queue.view import QueueView
from neural_enlarge.gui.settings.panel import SettingsPanel
from neural_enlarge.settings import Settings

ALL, SELECTED = "all", "selected"


class ScopeBar(QFrame):
    """A row is always selected, for the viewer, so one plain row alone narrows nothing.

    Several rows, a folder, or a picture with settings of its own do. So does a click on Selected,
    which holds until a click on All.
    """

    problem_changed = Signal()

    def __init__(self, queue: Queue, view: QueueView, panel: SettingsPanel, actions: Actions):
        super().__init__()
        self.setObjectName("scope")
        self.problem = ""  # why what was typed cannot be used
        self.scope = Segments(tr("Settings for"), {ALL: tr("All pictures"), SELECTED: ""})
        self.text = ElidedLabel("accent")
        self._queue, self._view, self._panel = queue, view, panel
        self._refused: dict[str, Any] = {}
        self._is_held_on_selected = self._is_applying = False
        reset = action_button(tr("Reset"), actions["reset_selected"])
        start = action_button(tr("Start selected"), actions["start_selected"])
        self._buttons = frame(row(reset, start))
        layout = column(self.scope, self.text, self._buttons, spacing=6)
        layout.setContentsMargins(14, 10, 14, 8)
        self.setLayout(layout)
        for each in self.scope.buttons.values():  # so that a typed number counts before the switch
            each.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.scope.chosen.connect(self._scope_chosen)
        view.selection_changed.connect(self._follow_selection)
        queue.edited.connect(self._update)
        panel.edited.connect(self.apply)
        self._follow_selection()

    @property
    def settings(self) -> Settings:
        """Of several selected pictures, the current one's."""
        current = self._view.current
        is_narrowed = self.scope.value == SELECTED and current
        return (
            self._queue.settings_for(current) if current and is_narrowed else self._queue.settings
        )

    def apply(self, options: Mapping[str, Any]) -> None:
        """Options that were refused before are tried again with these."""
        self._refused |= options
        only = self._view.selected if self.scope.value == SELECTED else ()
        self._is_applying = True  # the controls are left as they are, as the user may be typing
        try:
            self._queue.change_settings(self._refused, only)
            self._panel.mark(self.settings)
            self._set_problem("")
        except SettingsError as error:
            self._set_problem(str(error))
        finally:
            self._is_applying = False

    def _set_problem(self, problem: str) -> None:
        if not problem:
            self._refused = {}
        if problem != self.problem:
            self.problem = problem
            self.problem_changed.emit()

    def _scope_chosen(self, scope: str) -> None:
        self._is_held_on_selected = scope == SELECTED
        self._update()

    def _follow_selection(self) -> None:
        selected, everything = self._view.selected, self._queue.by_path
        is_part = 1 < len(selected) < len(everything) or self._view.has_folder_selected
        owns = {item.own for item in selected}
        self._is_held_on_selected &= len(everything) > 1
        is_narrowed = is_part or self._is_held_on_selected or any(map(_stands_apart, owns))
        self.scope.choose(SELECTED if is_narrowed else ALL)
        self._update()

    def _update(self) -> None:
        selected, is_narrowed = self._view.selected, self.scope.value == SELECTED
        owns = Counter(item.own for item in self._queue.by_path.values())
        apart = sum(count for own, count in owns.items() if _stands_apart(own))
        text = ""
        if is_narrowed:  # always a line, so that the first change moves no control
            text = row_text.own_settings(selected) or tr("Changes apply to these alone.")
        elif apart:
            text = plural(
                "{count} picture has its own settings.",
                "{count} pictures have their own settings.",
                apart,
            )
        self.text.setText(text)
        self.text.setVisible(bool(text))
        self.scope.buttons[SELECTED].setText(tr("Selected ({:,})").format(len(selected)))
        self._buttons.setVisible(is_narrowed)
        self.setVisible(len(self._queue.by_path) > 1 or bool(apart) or is_narrowed)
        if not self._is_applying and self.settings != self._panel.shown:
            self._panel.write(self.settings)
            self._set_problem("")


def _stands_apart(own: Options) -> bool:
    """A dragged crop does not count: it has no control in the panel."""
    return any(name != "crop_position" for name, _ in own)
