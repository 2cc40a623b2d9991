"""What the window asks the user, and what it tells them when a run has ended."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.dialogs import ask
from neural_enlarge.gui.common.words import plural, tr
from neural_enlarge.gui.run.runner import QueueRunner, Run


def about_results_in_the_way(parent: QWidget, runner: QueueRunner, outputs: list[Path]) -> None:
    question = plural(
        "{count} picture was already enlarged with other settings.",
        "{count} pictures were already enlarged with other settings.",
        len(outputs),
    )
    detail = tr("Keep both saves the new result under another name. Replace deletes the old one.")
    answers = {
        tr("Keep both"): partial(runner.resolve, "keep"),
        tr("Replace"): partial(runner.resolve, "replace"),
    }
    ask(parent, question, detail, answers, runner.stop, default_to_first=True)


def about_a_slow_model(parent: QWidget, runner: QueueRunner, seconds: float) -> None:
    question = tr("With this model it will take about {}.").format(words.rough_duration(seconds))
    detail = tr("The built-in models are far quicker. You can pause or stop at any time.")
    ask(parent, question, detail, {tr("Continue"): runner.resume}, runner.stop, True)


def about_closing(parent: QWidget, close: Callable[[], object]) -> None:
    detail = tr("Finished pictures are kept, and the rest will be in the queue next time.")
    ask(parent, tr("Stop enlarging and quit?"), detail, {tr("Stop and quit"): close})


def about_clearing_history(parent: QWidget, clear: Callable[[], object]) -> None:
    detail = tr(
        "No picture is deleted. Earlier results are no longer recognised, so their originals "
        "would be enlarged again."
    )
    ask(parent, tr("Forget which pictures were enlarged?"), detail, {tr("Clear history"): clear})


def failures_of(run: Run) -> str:
    count = len(run.failures)
    title = plural("{count} picture failed:", "{count} pictures failed:", count)
    lines = words.first_few([f"{each.source.name}: {each.reason}" for each in run.failures])
    return ("\n" if count > 1 else " ").join([title, lines])
