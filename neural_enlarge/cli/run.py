"""`neural-enlarge run`: a batch in the terminal."""

import argparse
import dataclasses
import os
import signal
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from neural_enlarge.settings import CHOICES, DEFAULT_PRINT_DPI, DEFAULT_SCALE, MAX_SCALE, Settings

if TYPE_CHECKING:
    from neural_enlarge.batch.run import Batch

INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="files, and folders with subfolders"
    )

    add = parser.add_argument_group("size (give one)").add_argument
    add(
        "-s", "--scale", type=float, metavar="S", help=f"up to {MAX_SCALE}; default {DEFAULT_SCALE}"
    )
    add("--long-edge", type=int, metavar="PX", help="the longer side, in pixels")
    add("--width", type=int, metavar="PX", help="the width, in pixels")
    add("--height", type=int, metavar="PX", help="the height, in pixels")
    add("--print", metavar="SIZE", help="a paper size, such as 20x30cm or 8x10in")

    add = parser.add_argument_group("picture").add_argument
    add("-m", "--model", metavar="NAME|FILE", help=f"default {Settings.model}")
    add("--denoise", type=_denoise, metavar="auto|0..1", help="default auto: judged from the file")
    add("--strength", type=float, metavar="0..1", help="0 is plain Lanczos; default 1")
    add("--seamless", action="store_true", help="wrap the edges of a repeating texture")
    add("--alpha", choices=CHOICES["alpha"], help="data keeps the colour under clear pixels")

    add = parser.add_argument_group("files").add_argument
    add("-o", "--output", type=Path, metavar="DIR", help="default: beside what is given")
    add("--suffix", metavar="TEXT", help="added to names; default: the size, such as _2x")
    add("-f", "--format", choices=CHOICES["format"], help="default same")
    add("--quality", type=int, metavar="Q", help="1 to 100, for lossy formats")
    add("--dpi", type=int, metavar="N", help=f"the resolution; {DEFAULT_PRINT_DPI} with --print")
    add("--metadata", choices=CHOICES["metadata"], help="what to keep; default all")
    add("--overwrite", action="store_true", help="replace files in the way, but never a source")

    add = parser.add_argument_group("running").add_argument
    add("--subpixel", choices=CHOICES["subpixel"], help="default deconv; the pixels are the same")
    add("--device", metavar="auto|cpu|cuda:N|vulkan:N", help="default auto")
    add("--watch", action="store_true", help="keep enlarging pictures as they arrive")
    add("--json", action="store_true", help="print each result as a line of JSON")


def main(args: argparse.Namespace) -> int:
    given = {field.name: getattr(args, field.name) for field in dataclasses.fields(Settings)}
    settings = Settings(**{name: value for name, value in given.items() if value is not None})

    from neural_enlarge.batch.run import Batch
    from neural_enlarge.batch.sources import folders_to_watch, scan
    from neural_enlarge.cli.run_report import Report

    folders = folders_to_watch(args.paths) if args.watch else []
    report = Report(args.json)
    batch = Batch(scan(args.paths, settings.output), settings, watch=folders, on_event=report.show)
    errors: list[BaseException] = []
    ended = threading.Event()

    def work() -> None:
        try:
            for _ in batch:
                pass
        except BaseException as error:
            errors.append(error)
        ended.set()

    if not _run_until_interrupted(threading.Thread(target=work, daemon=True), ended, batch):
        report.finish(batch.summary, "Interrupted")
        if not ended.is_set():
            os._exit(INTERRUPTED)  # the usual exit is not safe beside a thread inside TensorFlow
        return INTERRUPTED
    return report.conclude(batch.summary, errors[0] if errors else None, args.paths)


def _run_until_interrupted(
    thread: threading.Thread, ended: threading.Event, batch: "Batch"
) -> bool:
    """The batch gets its own thread, because it can be busy for seconds inside one native call."""
    handlers = {}
    if threading.current_thread() is threading.main_thread():
        handlers[signal.SIGTERM] = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        thread.start()
        while not ended.wait(0.1):  # on Windows a wait without end is deaf to Ctrl-C
            pass
    except KeyboardInterrupt:
        batch.stop()
        with suppress(KeyboardInterrupt):
            ended.wait(0.3)
        batch.abandon()
        return False
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return True


def _denoise(text: str) -> float | str:
    """Anything but a number is left for `Settings` to judge."""
    try:
        return float(text)
    except ValueError:
        return text
