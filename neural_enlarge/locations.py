"""Where the app keeps and finds its own files."""

import os
from pathlib import Path


def data_folder() -> Path:
    """The folder of the ledger, saved queue, settings, added models and log."""
    from platformdirs import user_data_path

    chosen = os.environ.get("NEURAL_ENLARGE_DATA")
    folder = Path(chosen) if chosen else user_data_path("neural-enlarge", appauthor=False)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def resource(name: str) -> Path:
    """A file that ships with the app."""
    from importlib.resources import files

    return Path(str(files("neural_enlarge.resources") / name))
