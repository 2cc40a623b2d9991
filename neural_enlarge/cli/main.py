"""The `neural-enlarge` command."""

import argparse
import io
import sys
from collections.abc import Sequence

from neural_enlarge import __version__
from neural_enlarge.errors import EnlargeError, SettingsError

_COMMANDS = {
    "run": "enlarge files and folders",
    "compare": "time the deconvolution against the phase shift",
    "devices": "list the processors and GPUs that were found",
    "models": "list, download, add or remove models",
    "train": "make or fine-tune a model from your own pictures",
    "score": "measure a model's PSNR and SSIM beside bicubic",
}


def main(argv: Sequence[str] | None = None) -> int:
    from importlib import import_module

    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot encode every name
        sys.stdout.reconfigure(errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="neural-enlarge",
        description="Enlarge pictures with a neural network. With no command, opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if name in argv[:1]:
            module = import_module(f"neural_enlarge.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    args = parser.parse_args(argv)
    try:
        if "main" in args:
            return args.main(args)
        from neural_enlarge.gui.app import main as open_window

        return open_window([])
    except (EnlargeError, OSError) as error:
        print(f"neural-enlarge: {error}", file=sys.stderr)
        return 2 if isinstance(error, SettingsError) else 1
    except KeyboardInterrupt:
        return 130
