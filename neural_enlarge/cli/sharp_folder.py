"""The folder of sharp pictures that `train` and `score` take."""

import argparse
from pathlib import Path

from neural_enlarge.cli.terminal import given_path, say
from neural_enlarge.errors import EnlargeError


def add_folder_argument(parser: argparse.ArgumentParser) -> None:
    summary = "sharp pictures, with subfolders"
    parser.add_argument("folder", type=given_path, metavar="FOLDER", help=summary)


def pictures_in(folder: Path) -> list[Path]:
    from neural_enlarge.batch.planning.sources import scan

    if not folder.exists():
        raise EnlargeError(f"{folder} does not exist")
    return [source.path for source in scan([folder])]


def report_skipped(path: Path, reason: str) -> None:
    say(f"Left out {path}: {reason}")
