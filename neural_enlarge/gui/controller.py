"""Connects the window's parts, none of which knows the others."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from neural_enlarge.batch.ledger.ledger import clear_history
from neural_enlarge.batch.planning.task import reason_for
from neural_enlarge.errors import SettingsError
from neural_enlarge.gui.autosave import Autosave
from neural_enlarge.gui.common import dialogs, words
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.banner import Offer
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.crashes import show_log
from neural_enlarge.gui.models.browser import ModelBrowser
from neural_enlarge.gui.preview.selection import Saved
from neural_enlarge.gui.queue import results
from neural_enlarge.gui.run import questions
from neural_enlarge.gui.run.bar import tally
from neural_enlarge.gui.run.runner import Run
from neural_enlarge.gui.saved_state import State
from neural_enlarge.gui.settings.devices import DeviceDialog
from neural_enlarge.gui.window import Window
from neural_enlarge.pictures.file_types import PICTURE_EXTENSIONS
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.engines.devices.device import Device


class Controller(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.settings = Settings()  # the last that made sense
        self.autosave = Autosave(window.queue, lambda: self.settings)
        self._window, self._are_settings_valid = window, True
        self._background = Background("history", self)
        self._connect_commands(window)
        self._connect_parts(window)
        self._queue_edited()
        self.autosave.restore()

    def _connect_commands(self, w: Window) -> None:
        pictures = tr("Add Pictures"), tr("Pictures"), PICTURE_EXTENSIONS, w.adder.add_paths
        w.commands.handle(
            open=partial(dialogs.choose_files, w, *pictures),
            open_folder=partial(
                dialogs.choose_folder, w, tr("Add Folder"), lambda path: w.adder.add_paths([path])
            ),
            watch=partial(dialogs.choose_folder, w, tr("Watch a Folder"), self.watch),
            sample=w.adder.add_sample,
            paste=lambda: w.adder.add_data(QApplication.clipboard().mimeData()),
            quit=w.close,
            start=self._start_or_pause,
            stop=w.runner.stop,
            clear_history=partial(questions.about_clearing_history, w, self._clear_history),
            models=self._browse_models,
            devices=lambda: DeviceDialog(w, w.devices, w.panel.device).open(),
            comparison=partial(w.tabs.setCurrentWidget, w.comparison),
            log=show_log,
            about=partial(dialogs.about, w),
        )

    def _connect_parts(self, w: Window) -> None:
        for part in (w.adder, w.library, w.runner, w.queue_panel, self.autosave):
            part.failed.connect(w.banner.warn)
        self.autosave.restored.connect(self._restore)
        w.closing.connect(self.autosave.finish)
        w.adder.arrived.connect(self._show_arrival)
        w.adder.model_given.connect(w.library.add)
        w.queue.edited.connect(self._queue_edited)
        w.queue.dataChanged.connect(self._show_picture)
        w.queue_panel.shown_changed.connect(self._show_current)
        w.queue_panel.view.space_held.connect(w.pane.viewer.hold_original)
        w.queue_panel.run_requested.connect(self._start)
        w.pane.failed.connect(w.summary.show_failure)
        w.pane.model_chosen.connect(w.panel.model.choose)
        w.panel.changed.connect(self._settings_edited)
        w.panel.model.browse_requested.connect(self._browse_models)
        w.run_bar.subpixel.chosen.connect(self._settings_edited)
        w.run_bar.subpixel.chosen.connect(w.runner.set_subpixel)
        w.engine.device_opened.connect(self._show_device)
        w.runner.state_changed.connect(self._enable)
        w.runner.noticed.connect(w.banner.warn)
        w.runner.progressed.connect(w.run_bar.show_progress)
        w.runner.results_in_the_way.connect(
            partial(questions.about_results_in_the_way, w, w.runner)
        )
        w.runner.slow.connect(partial(questions.about_a_slow_model, w, w.runner))
        w.runner.ended.connect(self._run_ended)
        w.comparison.model_chosen.connect(w.panel.model.choose)
        w.comparison.device_chosen.connect(w.panel.device.select)
        w.comparison.state_changed.connect(self._enable)

    def watch(self, folder: Path) -> None:
        def begin() -> None:
            self._start()
            self._window.runner.watch(folder)

        self._window.adder.add_paths([folder], begin)

    def _restore(self, state: State) -> None:
        w = self._window
        w.queue.add([item for item in state.items if w.queue.row_of(item.path) is None])
        w.panel.load(state.settings)
        self._open_device()
        if state.damaged:
            text = tr("Part of the saved queue could not be read. The file is kept as {}.")
            w.banner.warn(text.format(state.damaged[0]))

    def _open_device(self) -> None:
        w = self._window

        def failed(error: Exception) -> None:
            w.run_bar.device.setText(tr("No device"))
            w.banner.warn(reason_for(error))

        w.engine.submit(
            partial(w.engine.open, Settings(device=self.settings.device)), failed=failed
        )

    def _show_device(self, opened: Device) -> None:
        """A preview may open another device than the one that the batch is using."""
        run = self._window.runner.run
        self._window.run_bar.show_device((run and run.device) or opened)

    def _settings_edited(self) -> None:
        w, before = self._window, self.settings
        try:
            self.settings = w.panel.value(w.run_bar.subpixel.value)
        except SettingsError as error:
            self._are_settings_valid = False
            w.summary.show_invalid(str(error))
        else:
            self._are_settings_valid = True
            w.adder.output = self.settings.output
            self._show_picture()
            self._look_ahead()
            if self.settings.device != before.device:
                self._open_device()
            run = w.runner.run
            if run and replace(run.settings, subpixel=self.settings.subpixel) != self.settings:
                w.banner.tell(tr("New settings show in the preview, and apply at the next Start."))
        self._enable()

    def _queue_edited(self) -> None:
        if not self._window.runner.run:
            self._window.run_bar.show_queue(self._window.queue.counts)
            self._look_ahead()
        self._enable()

    def _look_ahead(self) -> None:
        w = self._window
        statuses = ["waiting"] if w.queue.counts["waiting"] else ["done", "skipped"]
        items = [] if w.runner.run else w.queue.with_status(*statuses)
        if self._are_settings_valid:
            w.summary.set_job(self.settings, [item.source for item in items])

    def _show_arrival(self, path: Path) -> None:
        self._window.tabs.setCurrentIndex(0)
        self._window.queue_panel.reveal(path)

    def _show_current(self) -> None:
        w = self._window
        item = w.queue_panel.view.current
        self._show_picture()
        w.summary.set_current(item.source if item else None)

    def _show_picture(self) -> None:
        pane, item = self._window.pane, self._window.queue_panel.view.current
        saved = Saved(item.output, None) if item and item.output else None
        pane.show_picture(item.path if item else None, self.settings, saved)
        text = item.status_text if item and item.result else ""
        if item and item.result and item.output:
            notes = map(words.sentence, item.result.notes)
            text = " · ".join([tr("Saved as {}").format(item.output.name), *notes])
        pane.describe(text, saved is not None)

    def _enable(self) -> None:
        w, run = self._window, self._window.runner.run
        is_free = self._are_settings_valid and not w.comparison.is_running
        is_repeat = bool(w.queue.items) and not w.queue.counts["waiting"]
        w.run_bar.show_buttons(run, is_free and bool(w.queue.items), is_repeat)
        w.commands.enable(watch=is_free, clear_history=not run)
        w.comparison.set_blocked(run is not None)
        w.pane.preview.set_engine_wanted(bool(run and not run.paused))
        w.queue_panel.view.set_settings(run.settings if run else self.settings)

    def _start_or_pause(self) -> None:
        queue, runner = self._window.queue, self._window.runner
        if runner.run:
            (runner.resume if runner.run.paused else runner.pause)()
            return
        if not queue.counts["waiting"]:
            queue.wait_again(queue.items)
        self._start()

    def _start(self) -> None:
        w = self._window
        if self._are_settings_valid and not w.runner.run and not w.comparison.is_running:
            w.banner.hide()
            w.run_bar.clear()
            w.run_bar.show_text(tr("Getting ready…"))
            w.runner.start(self.settings)
            self._look_ahead()
        w.pane.reload()

    def _run_ended(self, run: Run) -> None:
        w = self._window
        w.run_bar.show_summary(run, w.queue.counts["waiting"])
        self._look_ahead()
        offers: list[Offer] = []
        if output := run.last_output:
            offers.append((tr("Show the results"), partial(results.show_in_folder, output)))
        if run.failures:
            offers.append((tr("Retry"), w.commands["retry"].trigger))
            w.banner.warn(questions.failures_of(run), *offers)
        elif offers and not run.stopped:
            w.banner.tell(tr("All done: {}.").format(tally(run.counts)), *offers)
        QApplication.alert(w)

    def _clear_history(self) -> None:
        w = self._window
        w.commands["clear_finished"].trigger()
        self._background.submit(
            clear_history,
            lambda _: w.banner.tell(tr("The history is cleared.")),
            lambda error: w.banner.warn(reason_for(error)),
        )

    def _browse_models(self) -> None:
        browser = ModelBrowser(self._window, self._window.library)
        browser.chosen.connect(self._window.panel.model.choose)
        browser.open()
