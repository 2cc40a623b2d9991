"""The menu at the top of the settings: choose a preset, save one, or go back to the defaults."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal

from neural_enlarge import presets
from neural_enlarge.errors import EnlargeError, reason_for
from neural_enlarge.gui.common import dialogs
from neural_enlarge.gui.common.widgets import CommandComboBox
from neural_enlarge.gui.common.words import tr
from neural_enlarge.options import Affects
from neural_enlarge.settings import Settings, options_affecting

# No preset's name has a NUL.
SAVE, OPEN, REMOVE, RESET = "\0save", "\0open", "\0remove", "\0reset"
# What choosing a preset leaves as it is, unless the preset says otherwise.
KEPT = (*presets.FORBIDDEN, *options_affecting(Affects.SPEED))


class PresetMenu(CommandComboBox):
    """It names the preset that the settings match, however they came to."""

    chosen = Signal(object)  # a Settings
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__(tr("Preset"))
        self._settings = Settings()
        self._presets: dict[presets.Preset, dict[str, Any] | None] = {}
        self._last_used: presets.Preset | None = None
        self.activated.connect(self._activated)
        self._list()

    def write(self, settings: Settings) -> None:
        self._settings, match = settings, self._match(settings)
        self.clear()
        for preset in self._presets:
            self.addItem(tr(preset.name) if preset.is_bundled else preset.name, preset.name)
        self.insertSeparator(self.count())
        self.addItem(tr("Save as a preset…"), SAVE)
        self.addItem(tr("Open a preset file…"), OPEN)
        if match and not match.is_bundled:
            self.addItem(tr("Remove “{}”…").format(match.name), REMOVE)
        self.addItem(tr("Reset to defaults"), RESET)
        is_default = presets.options_to_save(settings) == presets.options_to_save(Settings())
        self.setPlaceholderText(tr("Defaults") if is_default else tr("Custom"))
        self.setCurrentIndex(self.findData(match.name) if match else -1)

    def showPopup(self) -> None:
        self._list()  # files may have been added or edited by hand
        super().showPopup()

    def _list(self) -> None:
        self._presets = dict.fromkeys(presets.list_presets())
        for preset in self._presets:
            with suppress(EnlargeError):  # choosing it says what is wrong
                self._presets[preset] = presets.options_to_save(Settings(**preset.read()))
        self.write(self._settings)

    def _match(self, settings: Settings) -> presets.Preset | None:
        options = presets.options_to_save(settings)
        matches = [preset for preset, its in self._presets.items() if its == options]
        return self._last_used if self._last_used in matches else next(iter(matches), None)

    def _activated(self) -> None:
        entry, match = self.currentData(), self._match(self._settings)
        self.write(self._settings)
        if entry == RESET:
            self.chosen.emit(Settings())
        elif entry == SAVE:
            dialogs.ask_for_text(
                self.window(), tr("Save as a Preset"), tr("Name"), self._name_given
            )
        elif entry == OPEN:
            titles = tr("Open a Preset"), tr("Presets")
            dialogs.choose_files(self, *titles, [".toml"], lambda paths: self.use(paths[0]))
        elif entry == REMOVE and match:
            remove = partial(self._try, partial(presets.remove_preset, match.name))
            question = tr("Remove the preset “{}”?").format(match.name)
            dialogs.ask(self.window(), question, "", {tr("Remove"): remove})
        else:
            self.use(entry)

    def use(self, name_or_file: str | Path) -> None:
        def choose() -> None:
            self._last_used = preset = presets.find_preset(name_or_file)
            kept = {name: getattr(self._settings, name) for name in KEPT}
            self.chosen.emit(Settings(**kept | preset.read()))

        self._try(choose)

    def _name_given(self, name: str) -> None:
        def save() -> None:
            self._last_used = presets.save_preset(name, presets.options_to_save(self._settings))

        with suppress(EnlargeError):  # there is none of that name
            if not (old := presets.find_preset(name)).is_bundled and old in self._presets:
                question = tr("Replace the preset “{}”?").format(old.name)
                dialogs.ask(self.window(), question, "", {tr("Replace"): partial(self._try, save)})
                return
        self._try(save)

    def _try(self, work: Callable[[], object]) -> None:
        try:
            work()
        except (EnlargeError, OSError) as error:
            self.failed.emit(reason_for(error))
        self._list()
