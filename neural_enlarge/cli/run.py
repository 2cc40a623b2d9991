"""`neural-enlarge run`: a batch in the terminal."""

import argparse
import gc
import glob
import logging
import os
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from neural_enlarge.cli.setting_options import add_settings, given_settings
from neural_enlarge.cli.terminal import INTERRUPTED, given_path
from neural_enlarge.presets import settings_from

if TYPE_CHECKING:
    from neural_enlarge.batch.run import Batch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A folder X goes to X_2x, and a file a.jpg to a_2x.jpg. Run the same command again, and "
        "only what is missing is done. Exit status: 0 if every picture was done or skipped, 1 if "
        "any failed or none was found, 2 for bad usage, 130 if interrupted."
    )
    parser.add_argument(
        "paths",
        nargs="+",
        type=given_path,
        metavar="PATH",
        help="files, and folders with subfolders",
    )
    parser.add_argument(
        "--preset", metavar="NAME|FILE", help="a saved set of options; others given with it win"
    )
    add = add_settings(parser)["running"].add_argument
    add("--watch", action="store_true", help="keep enlarging pictures as they arrive")
    add("--json", action="store_true", help="print each result as a line of JSON")


def main(args: argparse.Namespace) -> int:
    settings = settings_from(args.preset, **given_settings(args))
    logging.getLogger(__name__).info("options: %s", settings.changed())

    if settings.device == "cpu":  # or TensorFlow starts every card, broken or not
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"

    from neural_enlarge.batch.events import Event, Started
    from neural_enlarge.batch.planning.sources import folders_to_watch, scan
    from neural_enlarge.batch.run import Batch
    from neural_enlarge.cli.run_report import Report

    if os.name == "nt":
        args.paths = expand_wildcards(args.paths)
    folders = folders_to_watch(args.paths) if args.watch else []
    report = Report(args.json)
    sources = scan(args.paths, settings.output, on_passed_over=report.passed_over)

    def on_event(event: Event) -> None:
        if isinstance(event, Started):
            gc.freeze()  # or each full collection, and the exit, search all of TensorFlow
        report.show(event)

    batch = Batch(sources, settings, watch=folders, on_event=on_event)
    # The batch gets its own thread, because it can be busy for seconds inside one native call.
    worker = _BatchThread(batch)
    standard_error = os.dup(2) if sys.__stderr__ else None
    usual_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        worker.start()
        while not worker.ended.wait(0.1):  # on Windows a wait without end is deaf to Ctrl-C
            pass
    except KeyboardInterrupt:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        try:
            batch.stop()
            worker.ended.wait(0.3)
            batch.abandon()
            if standard_error:  # it is diverted while TensorFlow is imported
                os.dup2(standard_error, 2)
            report.finish(batch.summary, "Interrupted")
        finally:
            os._exit(INTERRUPTED)  # the usual exit would wait for TensorFlow and the encoders
    finally:
        signal.signal(signal.SIGTERM, usual_handler)
        if standard_error:
            os.close(standard_error)
    return report.conclude(batch.summary, worker.error, args.paths)


def expand_wildcards(paths: list[Path]) -> list[Path]:
    """Windows leaves `*.jpg` to the program. There, brackets are ordinary parts of a name."""
    expanded = []
    for path in paths:
        matches = glob.glob(str(path).replace("[", "[[]"))  # noqa: PTH207
        expanded += sorted(map(Path, matches)) or [path]
    return expanded


class _BatchThread(threading.Thread):
    def __init__(self, batch: Batch) -> None:
        super().__init__(name="batch", daemon=True)
        self._batch = batch
        self.ended = threading.Event()
        self.error: BaseException | None = None

    def run(self) -> None:
        try:
            for _ in self._batch:
                pass
        except BaseException as error:
            self.error = error
        self.ended.set()
