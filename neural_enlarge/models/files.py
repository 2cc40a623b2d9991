"""Which files are models, going by their names alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neural_enlarge.errors import ModelError
from neural_enlarge.printable import printable

MODEL_SUFFIXES = (".pth", ".pt", ".ckpt", ".safetensors", ".param", ".bin", ".onnx")
_NCNN_PAIR = (".param", ".bin")
_NOT_LISTED = (".bin", ".onnx")  # half of a pair; a kind that is known only to be refused by name
_LONGEST_CAUSE = 300


def is_model_file(path: Path) -> bool:
    """Whether a dropped file is meant as a model."""
    return path.suffix.lower() in MODEL_SUFFIXES


def models_in(folder: Path) -> list[Path]:
    """The models in a folder, one path for each. A folder that is not there now has none."""
    try:
        with os.scandir(folder) as entries:
            paths = [Path(entry) for entry in entries if entry.name[0] != "." and entry.is_file()]
    except OSError:
        return []
    listed = (p for p in paths if is_model_file(p) and p.suffix.lower() not in _NOT_LISTED)
    return sorted(path for path in listed if all(map(Path.exists, _parts(path))))


def parts_of(path: Path) -> tuple[Path, ...]:
    """The files that make up a model: for ncnn its .param and its .bin, given either."""
    parts = _parts(path)
    for part in parts:
        if path.exists() and not part.exists():
            raise ModelError(f"an ncnn model is two files, and {part.name} is not beside it")
    return parts


def _parts(path: Path) -> tuple[Path, ...]:
    if path.suffix.lower() not in _NCNN_PAIR:
        return (path,)
    case = str.upper if path.suffix.isupper() else str.lower
    return tuple(path.with_suffix(case(suffix)) for suffix in _NCNN_PAIR)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure into one printable line that names the file, whatever the file held."""
    try:
        yield
    except (ModelError, OSError) as error:
        cause = printable(getattr(error, "strerror", None) or str(error))[:_LONGEST_CAUSE]
        raise ModelError(f"{printable(path.name)}: {cause}") from error
