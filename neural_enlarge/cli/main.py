"""The `neural-enlarge` command."""

import argparse
import io
import logging
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from neural_enlarge import __version__
from neural_enlarge.cli.terminal import INTERRUPTED, say, showing_log, silence
from neural_enlarge.errors import EnlargeError, SettingsError, reason_for
from neural_enlarge.printable import printable

_COMMANDS = {
    "run": "enlarge files and folders",
    "compare": "time the deconvolution against the phase shift",
    "devices": "list the processors and GPUs that were found",
    "models": "list, download, add or remove models",
    "presets": "list, save or remove presets",
    "train": "make or fine-tune a model from your own pictures",
    "score": "measure a model's PSNR and SSIM beside bicubic",
}


class _Parser(argparse.ArgumentParser):
    """Subcommands inherit the class, and with it `--verbose`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        help = "show the log and the tracebacks of errors"
        self.add_argument("--verbose", action="store_true", default=argparse.SUPPRESS, help=help)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot encode every name
        sys.stdout.reconfigure(errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    parser = _Parser(
        prog="neural-enlarge",
        description="Enlarge pictures with a neural network. With no command, opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.set_defaults(main=_open_window)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if name in [word for word in argv if word != "--verbose"][:1]:
            module = import_module(f"neural_enlarge.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    args, rest = parser.parse_known_args(argv)
    end = rest.index("--") if "--" in rest else len(rest)  # of the options
    if "paths" in args and all(rest) and not any(word[0] == "-" for word in rest[:end]):
        # argparse takes no more of them after an option.
        args.paths += map(Path, rest[:end] + rest[end + 1 :])
    elif rest:
        parser.error(f"unrecognized arguments: {printable(shlex.join(rest))}")
    with showing_log("verbose" in args):
        return _run(args)


def _run(args: argparse.Namespace) -> int:
    try:
        status: int = args.main(args)
        print(end="", flush=True)  # so that a closed pipe is met here, and not on exit
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        silence(sys.stdout)
        return 1
    except Exception as error:
        is_expected = isinstance(error, EnlargeError | OSError | MemoryError)
        if is_expected:
            logging.getLogger(__name__).info("the command failed", exc_info=error)
        hint = "" if is_expected or "verbose" in args else " (--verbose shows where)"
        say(f"neural-enlarge: {_explained(error)}{hint}")
        return 2 if isinstance(error, SettingsError) else 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def _open_window(_args: argparse.Namespace) -> int:
    from neural_enlarge.gui import app

    return app.main([])


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return "there is not enough memory" if isinstance(error, MemoryError) else reason_for(error)
