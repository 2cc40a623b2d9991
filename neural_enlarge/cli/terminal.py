"""What the commands share: paths as arguments, and messages on standard error."""

import argparse
import os
import sys
from pathlib import Path
from typing import TextIO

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
