"""Where the app keeps and finds its own files, and how it writes them."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path


def data_folder() -> Path:
    """The folder of the ledger, saved queue, settings, added models and log."""
    from platformdirs import user_data_path

    if chosen := os.environ.get("NEURAL_ENLARGE_DATA"):
        folder = _first_absolute(chosen)
    else:
        folder = user_data_path("neural-enlarge", appauthor=False)
    folder.mkdir(0o700, parents=True, exist_ok=True)  # the ledger names the user's files
    if not chosen and folder.stat().st_mode & 0o077:
        with suppress(OSError):
            folder.chmod(0o700)
    return folder


@cache
def _first_absolute(path: str) -> Path:
    """So that a later change of the working folder does not move the ledger."""
    return Path(path).absolute()


def resource(name: str) -> Path:
    """A file that ships with the app."""
    from importlib.resources import files

    return Path(str(files("neural_enlarge.resources") / name))


def write_whole(path: Path, contents: bytes) -> None:
    """The file appears complete or not at all."""
    from tempfile import TemporaryDirectory

    path.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        partial = Path(folder, "partial")
        partial.write_bytes(contents)
        partial.replace(path)
