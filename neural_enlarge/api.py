"""The Python API. Keyword arguments are the options of `neural-enlarge run`."""

import os
import sys
import threading
import warnings
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from neural_enlarge.batch.events import Event, Notice, Result
from neural_enlarge.batch.planning.limits import check_memory, check_pixels
from neural_enlarge.batch.planning.sources import folders_to_watch, scan
from neural_enlarge.batch.run import Batch
from neural_enlarge.engines.engine import Engine
from neural_enlarge.enlarging.enlarger import REDONE_NOTE, Enlarger
from neural_enlarge.enlarging.passes import check_model
from neural_enlarge.enlarging.sizing import target_size
from neural_enlarge.errors import PictureError, SettingsError
from neural_enlarge.pictures.picture import Picture, size_of
from neural_enlarge.pictures.pillow_images import from_pillow, to_pillow
from neural_enlarge.printable import printable
from neural_enlarge.settings import Settings

Pixels = TypeVar("Pixels", Image.Image, np.ndarray)
PathLike = str | os.PathLike[str]

_FILE_OPTIONS = ("output", "suffix", "overwrite", "format", "quality")
_engines: dict[str, Engine] = {}  # so that only the first call proves a GPU and builds the graphs
_enlarger = Enlarger(_engines)
_enlarger_lock = threading.Lock()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_engines.clear)  # they talk to the parent's processes


def enlarge(image: Pixels, scale: float | None = None, **options: Any) -> Pixels:
    """Enlarge a PIL image or an array, and return the same kind.

        bigger = enlarge(Image.open("a.jpg"), scale=2, model="standard")

    An array is H×W, or H×W×C with 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA) channels. It holds
    uint8, uint16, floats from 0 to 1, or bool, and keeps its type. Calls from several threads take
    turns on one engine.
    """
    if misplaced := [name for name in _FILE_OPTIONS if name in options]:
        raise SettingsError(f"{misplaced[0]} is for files: use enlarge_files()")
    settings = Settings(scale=scale, **options)
    if isinstance(image, Image.Image):
        return to_pillow(_enlarged(from_pillow(image), settings), settings)
    if not isinstance(image, np.ndarray):
        hint = "; for files use enlarge_files()" if isinstance(image, str | os.PathLike) else ""
        raise TypeError(f"image must be a PIL image or an array, not {type(image).__name__}{hint}")
    frame = _enlarged(Picture((_to_frame(image),)), settings).frames[0]
    return _like(image, frame)


def enlarge_files(
    paths: PathLike | Iterable[PathLike], *, watch: bool = False, **options: Any
) -> Generator[Result, None, None]:
    """Enlarge files and folders, and yield each picture's `Result` as it ends.

        for result in enlarge_files(["photos"], output="big", scale=4):
            print(result.source, result.output, result.status)

    The options are checked at once, but the work is done only as the results are taken. A picture
    that fails is a result like any other. Leaving the loop stops the batch and leaves no partial
    file.
    """
    names = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if "" in (*names, options.get("output")):
        raise SettingsError("a path is empty; the working folder is '.'")
    given = [Path(name) for name in names]
    settings = Settings(**options)
    check_model(settings)
    folders = folders_to_watch(given) if watch else []
    sources = scan(given, settings.output, on_passed_over=_warn)
    enlarger = Enlarger(_engines)
    return iter(
        Batch(sources, settings, enlarger=enlarger, watch=folders, on_event=_warn_of_notices)
    )


def _warn_of_notices(event: Event) -> None:
    if isinstance(event, Notice):
        _warn(event.message)


def _warn(message: str) -> None:
    warnings.warn(printable(message), RuntimeWarning, stacklevel=1)


def _enlarged(picture: Picture, settings: Settings) -> Picture:
    sizes = [target_size(size_of(frame), settings) for frame in picture.frames]
    check_pixels(sizes)
    check_memory(
        sum(w * h * f[0, 0].nbytes for (w, h), f in zip(sizes, picture.frames, strict=True))
    )
    with _enlarger_lock:
        larger = _enlarger.enlarge(picture, settings)
    for note in larger.notes:
        if note.endswith(REDONE_NOTE):
            _warn(note)
    return larger


def _to_frame(array: np.ndarray) -> np.ndarray:
    if array.ndim not in (2, 3) or not array.size or array.shape[2:] > (4,):
        raise PictureError(f"an array must be H×W or H×W×C with C up to 4, not {array.shape}")
    frame = np.atleast_3d(np.asarray(array))
    kind, size = frame.dtype.kind, frame.dtype.itemsize
    if kind == "u" and size <= 2:
        return np.ascontiguousarray(frame, f"u{size}")
    if kind == "b":
        return frame.astype(np.uint8, order="C") * np.uint8(255)
    if kind != "f":
        raise PictureError(f"an array must hold uint8, uint16, floats or bool, not {array.dtype}")
    low, high = frame.min(), frame.max()
    if not (low >= -0.001 and high <= 1.001):  # arithmetic leaves small errors
        raise PictureError(f"a float array must lie in 0..1, not {low:g}..{high:g}")
    return np.rint(frame.astype(np.float32, order="C").clip(0, 1) * 65535).astype(np.uint16)


def _like(array: np.ndarray, frame: np.ndarray) -> np.ndarray:
    if array.ndim == 2:
        frame = frame[..., 0]
    if array.dtype.kind == "b":
        return frame > 127
    if array.dtype.kind == "f":
        frame = frame / np.float32(65535)
    frame = frame.astype(array.dtype, copy=False)
    return frame.copy() if np.may_share_memory(frame, array) else frame
