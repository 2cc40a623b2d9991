"""What Start and its kin do, and what the window says before, during and after a run."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QAbstractSpinBox, QApplication

from neural_enlarge.gui.common.actions import Actions
from neural_enlarge.gui.common.banner import Banner, Offer
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.queue import results
from neural_enlarge.gui.queue.item import Item
from neural_enlarge.gui.queue.model import Queue
from neural_enlarge.gui.queue.view import QueueView
from neural_enlarge.gui.run import questions
from neural_enlarge.gui.run.bar import RunBar, tally
from neural_enlarge.gui.run.plan_summary import PlanSummary
from neural_enlarge.gui.run.runner import QueueRunner, Run


@dataclass(eq=False)
class RunControl:
    queue: Queue
    view: QueueView
    runner: QueueRunner
    bar: RunBar
    summary: PlanSummary
    banner: Banner
    commands: Actions
    _is_blocked: bool = False

    def __post_init__(self) -> None:
        runner, window = self.runner, self.bar.window()
        self.commands.handle(
            start=self._start_or_pause,
            start_selected=lambda: self._start(self.view.selected),
            again=self._redo,
            retry=lambda: self._start(self.queue.with_status("failed")),
            stop=runner.stop,
        )
        self.queue.edited.connect(self._queue_edited)
        runner.state_changed.connect(self._enable)
        runner.noticed.connect(self.banner.warn)
        runner.progressed.connect(self.bar.show_progress)
        runner.results_in_the_way.connect(
            partial(questions.about_results_in_the_way, window, runner)
        )
        runner.slow.connect(partial(questions.about_a_slow_model, window, runner))
        runner.ended.connect(self._ended)
        self._queue_edited()

    def set_blocked(self, is_blocked: bool) -> None:
        """While it is, nothing can be started."""
        self._is_blocked = is_blocked
        self._enable()

    def watch(self, folder: Path) -> None:
        self._start(self.queue.with_status("waiting"), takes_arrivals=True)
        self.runner.watch(folder)

    def _to_start(self) -> list[Item]:
        """What is waiting, or else everything: the batch skips what is up to date."""
        return self.queue.with_status("waiting") or self.queue.items

    def _start_or_pause(self) -> None:
        if run := self.runner.run:
            (self.runner.resume if run.paused else self.runner.pause)()
        else:
            self._start(self._to_start(), takes_arrivals=True)

    def _redo(self) -> None:
        self.queue.wait_again(self.view.selected)
        self._start(self.view.selected)

    def _start(self, items: list[Item], takes_arrivals: bool = False) -> None:
        if isinstance(field := QApplication.focusWidget(), QAbstractSpinBox):
            field.interpretText()  # a shortcut leaves the number that is being typed unread
        if self._is_blocked:
            return
        if not self.runner.run:
            self.banner.hide()
            self.bar.clear()
            self.bar.show_text(tr("Getting ready…"))
        if any(item.status == "failed" for item in items):
            self.view.thumbnails.renew()  # their files may have been mended
        self.runner.start(items, takes_arrivals)
        self.summary.set_job([])

    def _queue_edited(self) -> None:
        if not self.runner.run:
            finished = () if self.queue.counts["waiting"] else self.queue.by_path.values()
            self.bar.show_queue(self.queue.counts, sum(map(self.queue.is_outdated, finished)))
            self._plan()
        self._enable()

    def _plan(self) -> None:
        groups = self.queue.by_settings(
            item for item in self._to_start() if item.status != "failed"
        )
        self.summary.set_job([(settings, [i.source for i in items]) for settings, items in groups])

    def _enable(self) -> None:
        run = self.runner.run
        can_start = bool(self.queue.by_path) and not self._is_blocked
        self.bar.show_buttons(run, can_start)
        self.commands.enable(
            watch=not self._is_blocked,
            start_selected=can_start and not (run and run.stopped),
            clear_history=not run,
        )

    def _ended(self, run: Run) -> None:
        self.bar.show_summary(run, self.queue.counts["waiting"])
        self._plan()
        offers: list[Offer] = []
        if output := run.last_output:
            offers.append((tr("Show the results"), partial(results.show_in_folder, output)))
        if run.failures:
            offers.append((tr("Retry"), self.commands["retry"].trigger))
            self.banner.warn(questions.failures_of(run), *offers)
        elif offers and not run.stopped:
            self.banner.tell(tr("Done: {}.").format(tally(run.counts)), *offers)
        QApplication.alert(self.bar.window())
