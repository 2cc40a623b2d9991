"""Connects the window's parts."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from neural_enlarge.batch.ledger.ledger import clear_history
from neural_enlarge.errors import reason_for
from neural_enlarge.gui.autosave import Autosave
from neural_enlarge.gui.common import dialogs
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.manual import Manual
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.crashes import show_log
from neural_enlarge.gui.models.browser import ModelBrowser
from neural_enlarge.gui.preview.selection import Saved
from neural_enlarge.gui.queue import row_text
from neural_enlarge.gui.run import questions
from neural_enlarge.gui.run.control import RunControl
from neural_enlarge.gui.saved_state import State
from neural_enlarge.gui.settings.devices import DeviceDialog
from neural_enlarge.gui.settings.panel import Chosen
from neural_enlarge.gui.view_memory import ViewMemory
from neural_enlarge.gui.window import Window
from neural_enlarge.pictures.file_types import PICTURE_EXTENSIONS
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.engines.devices.device import Device


class Controller(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        w = self._window = window
        self.autosave = Autosave(w.queue)
        parts = w.queue, w.queue_panel.view, w.runner, w.run_bar, w.summary, w.banner, w.commands
        self._runs = RunControl(*parts)
        self._settings: Settings | None = None  # the shared ones that were last acted on
        self._shown: Path | None = None
        self._background = Background("history", self)
        ViewMemory(w)
        self._connect_commands(w)
        self._connect_parts(w)
        self.autosave.restore()

    def watch(self, folder: Path) -> None:
        self._window.adder.add_paths([folder], partial(self._runs.watch, folder))

    def _connect_commands(self, w: Window) -> None:
        extensions = (*PICTURE_EXTENSIONS, ".cbz")
        pictures = tr("Add Pictures"), tr("Pictures and comics"), extensions, w.adder.add_paths
        w.commands.handle(
            open=partial(dialogs.choose_files, w, *pictures),
            open_folder=partial(
                dialogs.choose_folder, w, tr("Add Folder"), lambda path: w.adder.add_paths([path])
            ),
            watch=partial(dialogs.choose_folder, w, tr("Watch a Folder"), self.watch),
            sample=w.adder.add_sample,
            paste=lambda: w.adder.add_data(QApplication.clipboard().mimeData()),
            quit=w.close,
            clear_history=partial(questions.about_clearing_history, w, self._clear_history),
            models=self._browse_models,
            devices=lambda: DeviceDialog(w, w.devices, w.panel.device).open(),
            comparison=partial(w.tabs.setCurrentWidget, w.comparison),
            manual=lambda: (w.findChild(Manual) or Manual(w)).show(),
            log=show_log,
            about=partial(dialogs.about, w),
        )

    def _connect_parts(self, w: Window) -> None:
        view = w.queue_panel.view
        for part in (w.adder, w.library, w.runner, w.queue_panel, w.panel.presets, self.autosave):
            part.failed.connect(w.banner.warn)
        self.autosave.restored.connect(self._restore)
        w.closing.connect(self.autosave.finish)
        w.adder.arrived.connect(self._show_arrival)
        w.adder.model_given.connect(w.library.add)
        w.adder.preset_given.connect(w.panel.presets.use)
        w.library.left.connect(w.queue.forget_model)
        w.queue.edited.connect(self._follow_settings)
        for signal in (view.selection_changed, w.queue.edited, w.queue.progressed):
            signal.connect(self._show_current)
        view.space_held.connect(w.pane.viewer.hold_original)
        w.pane.failed.connect(w.summary.show_failure)
        w.pane.choice_made.connect(self._show_choice)
        w.pane.model_chosen.connect(w.panel.model.choose)
        w.pane.crop_moved.connect(self._move_crop)
        w.panel.model.browse_requested.connect(self._browse_models)
        w.panel.edited.connect(self._say_when_it_applies)
        w.run_bar.subpixel.chosen.connect(lambda path: w.scope.apply({"subpixel": path}))
        for opener in (w.engine, w.runner):
            opener.device_opened.connect(self._show_device)
        for signal in (w.scope.problem_changed, w.runner.state_changed, w.comparison.state_changed):
            signal.connect(self._share_the_engine)
        w.comparison.model_chosen.connect(w.panel.model.choose)
        w.comparison.device_chosen.connect(w.panel.device.select)
        w.runner.state_changed.connect(w.pane.reload)  # an unreadable file may have been mended

    def _restore(self, state: State) -> None:
        w = self._window
        w.queue.change_settings(vars(state.settings))
        w.queue.add([item for item in state.items if item.path not in w.queue.by_path])
        if state.damaged:
            text = tr("Part of the saved queue could not be read. The file is kept as {}.")
            w.banner.warn(text.format(state.damaged[0]))
        elif state.version == 1 and state.settings.model == "standard":
            text = tr("New: the Automatic model also repairs blurry and noisy pictures.")
            w.banner.tell(text, (tr("Use it"), self._use_automatic_model))

    def _use_automatic_model(self) -> None:
        self._window.queue.change_settings({"model": "auto"})
        self._window.banner.hide()

    def _follow_settings(self) -> None:
        w, before, settings = self._window, self._settings, self._window.queue.settings
        self._settings = settings
        w.run_bar.subpixel.choose(settings.subpixel)
        w.runner.set_subpixel(settings.subpixel)
        if before is None or before.device != settings.device:
            self._open_device(settings.device)

    def _say_when_it_applies(self) -> None:
        if self._window.runner.run:
            text = tr("New settings show in the preview, and apply at the next Start.")
            self._window.banner.tell(text)

    def _open_device(self, device: str) -> None:
        w = self._window

        def failed(error: Exception) -> None:
            w.run_bar.device.setText(tr("No device"))
            w.banner.warn(reason_for(error))

        w.engine.submit(partial(w.engine.open, Settings(device=device)), failed=failed)

    def _show_device(self, opened: Device) -> None:
        """A preview may open another device than the one that the batch is using."""
        run = self._window.runner.run
        self._window.run_bar.show_device((run and run.device) or opened)

    def _show_arrival(self, path: Path) -> None:
        self._window.tabs.setCurrentIndex(0)
        self._window.queue_panel.reveal(path)
        self._window.pane.reload()

    def _show_current(self) -> None:
        w = self._window
        item, before = w.queue_panel.view.current, self._shown
        self._shown = item.path if item else None
        if self._shown != before:
            w.panel.show_choice(None)
        if item is None:
            w.pane.show_picture(None, w.queue.settings, None)
            w.summary.set_current(None)
            return
        item = w.queue.as_shown(item)
        settings, result = w.queue.settings_for(item), item.result
        saved = Saved(result.output, result.settings) if result and result.output else None
        w.pane.show_picture(item.path, settings, saved)
        w.pane.describe(row_text.details(item), saved is not None)
        w.summary.set_current((item.source, settings))

    def _show_choice(self, model: str, level: float) -> None:
        w = self._window
        if item := w.queue_panel.view.current:
            w.panel.show_choice(Chosen(model, level, w.queue.settings_for(item)))

    def _move_crop(self, position: float) -> None:
        if item := self._window.queue_panel.view.current:
            self._window.queue.change_settings({"crop_position": position}, [item])

    def _share_the_engine(self) -> None:
        w, run = self._window, self._window.runner.run
        w.summary.show_invalid(w.scope.problem)
        self._runs.set_blocked(bool(w.scope.problem) or w.comparison.is_running)
        w.comparison.set_blocked(run is not None)
        w.pane.preview.set_engine_wanted(bool(run and not run.paused))

    def _clear_history(self) -> None:
        w = self._window
        w.commands["clear_finished"].trigger()
        self._background.submit(
            clear_history,
            lambda _: w.banner.tell(tr("The history is cleared.")),
            lambda error: w.banner.warn(reason_for(error)),
        )

    def _browse_models(self) -> None:
        w = self._window
        browser = ModelBrowser(w, w.library, w.panel.model.model)
        browser.chosen.connect(w.panel.model.choose)
        browser.open()
