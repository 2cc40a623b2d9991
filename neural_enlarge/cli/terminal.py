"""What the commands share: paths as arguments, and messages on standard error."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from neural_enlarge import __version__
from neural_enlarge.printable import printable

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C


def given_path(text: str) -> Path:
    """An argument's type. `Path` alone takes an unset shell variable for the working folder."""
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def say(line: str) -> None:
    try:
        if sys.stderr:  # with None, `print` would write among the JSON
            print(printable(line), file=sys.stderr, flush=True)
    except OSError:  # a closed terminal is no reason to give up the work
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    """Otherwise Python tries a failed write again on exit, and prints a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for line in self.format(record).split("\n"):
            say(line)


@contextmanager
def showing_log(is_wanted: bool) -> Iterator[None]:
    """Show the app's log on standard error meanwhile, if it is wanted."""
    log, handler = logging.getLogger("neural_enlarge"), _LogLines()
    level = log.level
    if is_wanted:
        import platform

        handler.setFormatter(logging.Formatter("[%(relativeCreated)d ms] %(name)s: %(message)s"))
        log.addHandler(handler)
        log.setLevel(logging.DEBUG)
        log.info("%s, Python %s, %s", __version__, platform.python_version(), platform.platform())
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
