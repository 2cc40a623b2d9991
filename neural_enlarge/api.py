"""The Python API. Keyword arguments are the options of `neural-enlarge run`."""

import os
import warnings
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from neural_enlarge.batch.events import Event, Notice, Result
from neural_enlarge.batch.planning.limits import check_memory, check_pixels
from neural_enlarge.batch.planning.sources import folders_to_watch, scan
from neural_enlarge.batch.run import Batch
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.enlarging.passes import check_model
from neural_enlarge.enlarging.sizing import target_size
from neural_enlarge.errors import PictureError, SettingsError
from neural_enlarge.measures import Size
from neural_enlarge.models.library.library import load_model
from neural_enlarge.pictures.notes import DeviceNote
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.pictures.pillow_images import from_pillow, to_pillow
from neural_enlarge.presets import settings_from
from neural_enlarge.printable import printable
from neural_enlarge.settings import FILE_OPTIONS, Settings

PathLike = str | os.PathLike[str]

_enlarger = Enlarger()


def enlarge[Pixels: (Image.Image, np.ndarray)](
    image: Pixels, scale: float | None = None, *, preset: PathLike | None = None, **options: Any
) -> Pixels:
    """Enlarge a PIL image or an array, and return the same kind.

        bigger = enlarge(Image.open("a.jpg"), scale=2, model="standard")

    An array is H×W, or H×W×C with 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA) channels. It holds
    uint8, uint16, floats from 0 to 1, or bool, and keeps its type. Any thread may call this.
    """
    if misplaced := [name for name in FILE_OPTIONS if name in options]:
        raise SettingsError(f"{misplaced[0]} is for files: use enlarge_files()")
    settings = settings_from(preset, **options, **({} if scale is None else {"scale": scale}))
    if isinstance(image, Image.Image):
        _check_limits(_upright_size(image), len(image.getbands()), settings)
        return to_pillow(_enlarged(from_pillow(image), settings), settings)
    if not isinstance(image, np.ndarray):
        hint = "; for files use enlarge_files()" if isinstance(image, str | os.PathLike) else ""
        raise TypeError(f"image must be a PIL image or an array, not {type(image).__name__}{hint}")
    if image.ndim not in (2, 3) or not image.size or image.shape[2:] > (4,):
        raise PictureError(f"an array must be H×W or H×W×C with C up to 4, not {image.shape}")
    _check_limits((image.shape[1], image.shape[0]), image[:1, :1].nbytes, settings)
    return _like(image, _enlarged(Picture((_to_frame(image),)), settings).frames[0])


def enlarge_files(
    paths: PathLike | Iterable[PathLike],
    *,
    watch: bool = False,
    preset: PathLike | None = None,
    **options: Any,
) -> Generator[Result]:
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
    if not isinstance(watch, bool | np.bool_):
        raise SettingsError(f"watch must be True or False, not {watch!r}")
    settings = settings_from(preset, **options)
    check_model(settings)
    anchor = _Anchor([Path(name) for name in names], settings)
    batch = Batch(
        scan(anchor.paths, anchor.settings.output, on_passed_over=_warn),
        anchor.settings,
        enlarger=_enlarger,
        watch=folders_to_watch(anchor.paths) if watch else [],
        on_event=_warn_of_notices,
    )
    return anchor.results_of(batch)


class _Anchor:
    """Ties relative paths to the working folder of the call, which the caller's loop may leave."""

    def __init__(self, paths: list[Path], settings: Settings) -> None:
        self.paths = [path.absolute() for path in paths]
        self.settings = replace(settings, output=settings.output and settings.output.absolute())
        if os.path.isfile(settings.model) and Path(settings.model).absolute() in (  # noqa: PTH113
            load_model(settings.model).files
        ):
            self.settings = replace(self.settings, model=str(Path(settings.model).absolute()))
        self._folder = _working_folder()
        self._absolute = {path for path in paths if path.is_absolute()}
        self._output = settings.output
        self._has_relative = not self._absolute.issuperset(paths)

    def results_of(self, batch: Batch) -> Generator[Result]:
        with closing(iter(batch)) as results:
            yield from map(self._as_given, results)

    def _as_given(self, result: Result) -> Result:
        """Relative paths come back relative, for as long as that names the same files."""
        source, output = result.source, result.output
        if _working_folder() != self._folder:
            return result
        if self._has_relative and not (self._absolute and self._is_under_absolute(source)):
            source = self._relative(source)
        if output and not (self._output or source).is_absolute():
            output = self._relative(output)
        is_same = source is result.source and output is result.output
        return result if is_same else replace(result, source=source, output=output)

    def _is_under_absolute(self, path: Path) -> bool:
        return not self._absolute.isdisjoint((path, *path.parents))

    def _relative(self, path: Path) -> Path:
        return Path(str(path).removeprefix(self._folder))


def _working_folder() -> str:
    """With a separator at its end, or empty if it has been deleted."""
    with suppress(OSError):
        return os.path.join(os.getcwd(), "")  # noqa: PTH109, PTH118
    return ""


def _warn_of_notices(event: Event) -> None:
    if isinstance(event, Notice):
        _warn(event.message)


def _warn(message: str) -> None:
    warnings.warn(printable(message), RuntimeWarning, stacklevel=1)


def _upright_size(image: Image.Image) -> Size:
    """From what is known of the image without loading it."""
    exif = Image.Exif()
    with suppress(Exception):  # reading the picture will deal with damaged EXIF
        exif.load(image.info.get("exif", b""))
        if exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
            return image.height, image.width
    return image.size


def _check_limits(size: Size, bytes_per_pixel: int, settings: Settings) -> None:
    """Before any copy is made."""
    if not all(size):
        raise PictureError("the image has no pixels")
    width, height = target_size(size, settings)
    check_pixels([(width, height)])
    check_memory((size[0] * size[1] + width * height) * bytes_per_pixel)


def _enlarged(picture: Picture, settings: Settings) -> Picture:
    larger = _enlarger.enlarge(picture, settings)
    for note in larger.notes:
        if isinstance(note, DeviceNote):
            _warn(note)
    return larger


def _to_frame(array: np.ndarray) -> np.ndarray:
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
