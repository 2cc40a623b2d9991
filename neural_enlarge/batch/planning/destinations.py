"""Where a result belongs, if nothing is in the way."""

import itertools
import os
import secrets
from pathlib import Path
from typing import NamedTuple

from neural_enlarge.batch.comics import is_comic
from neural_enlarge.batch.paths import RealPaths, nearest_existing
from neural_enlarge.batch.source import Source
from neural_enlarge.pictures.file_types import PICTURE_EXTENSIONS
from neural_enlarge.settings import Settings

MAX_NAME_BYTES = 255


class Place(NamedTuple):
    """A folder, and a name in it that still lacks its extension."""

    folder: Path
    real_folder: str
    stem: str
    suffix: str

    def name(self, extension: str, number: int = 1, label: str | None = None) -> str:
        return file_name(self.stem, self.suffix, extension, number, label)

    def real_path(self, name: str) -> str:
        return os.path.join(self.real_folder, name)


def file_name(
    stem: str, suffix: str, extension: str, number: int = 1, label: str | None = None
) -> str:
    """`a_2x.png`, `a_2x (2).png` or `a_2x (fast).png`, with the stem cut if it is too long."""
    remarks = ([label[:40]] if label else []) + ([str(number)] if number > 1 else [])
    ending = f" ({' '.join(remarks)}){extension}" if remarks else extension
    while len(os.fsencode(name := stem + suffix + ending)) > MAX_NAME_BYTES and (stem or suffix):
        stem, suffix = (stem[:-1], suffix) if stem else ("", suffix[:-1])
    return name


def pictures_folder() -> Path:
    """For results that have no place beside their source."""
    from platformdirs import user_pictures_path

    return user_pictures_path() / "Neural Enlarge"


def is_writable(folder: str) -> bool:
    """Whether files can be made in this folder, once it is made itself."""
    folder = nearest_existing(folder)
    if os.name != "nt":
        return os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)
    try:  # Windows reports every folder as writable
        flags = os.O_CREAT | os.O_EXCL | os.O_WRONLY | getattr(os, "O_TEMPORARY", 0)
        os.close(os.open(os.path.join(folder, f".{secrets.token_hex(8)}.tmp"), flags))
    except OSError:
        return False
    return True


class Destinations:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._suffix = settings.size_suffix if settings.suffix is None else settings.suffix
        self._real = RealPaths()
        self._folders: dict[tuple[object, ...], Path] = {}

    def place(self, source: Source) -> Place:
        folder_name, name = os.path.split(source.path)
        key = (folder_name, source.root, source.nested, source.pasted)
        if (folder := self._folders.get(key)) is None:
            folder = self._folders[key] = self._folder(source)
        stem, extension = os.path.splitext(name)
        if extension.lower() not in PICTURE_EXTENSIONS and not is_comic(name):
            stem = name
        if self._settings.output is not None:
            suffix = self._settings.suffix or ""
        else:
            suffix = "" if source.root else self._suffix
        return Place(folder, self._real.folder(folder), stem, suffix)

    def avoiding(self, source: str, place: Place, extension: str) -> Place:
        """With the default suffix, where a result would get its own source's name."""
        if place.real_path(place.name(extension)) == source:
            return place._replace(suffix=self._settings.size_suffix)
        return place

    def _folder(self, source: Source) -> Path:
        output, parent = self._settings.output, source.path.parent
        if source.root is None:
            if output is not None:
                return output
            is_usable = not source.pasted and is_writable(self._real.folder(parent))
            return parent if is_usable else pictures_folder()
        root = source.root
        if root.name in ("", ".."):
            root = Path(self._real.folder(root))
        name = root.name or root.drive.strip(":\\/").replace("\\", "_") or "root"
        within = parent.relative_to(source.root)
        if output is not None:
            return output / name / within if source.nested else output / within
        names = (file_name(name, self._suffix, "", number) for number in itertools.count(1))
        siblings = (root.parent / name for name in names)
        sibling = next(
            path for path in siblings if os.path.isdir(path) or not os.path.lexists(path)
        )
        if os.path.ismount(root) or not is_writable(self._real.folder(sibling)):
            sibling = pictures_folder() / sibling.name
        return sibling / within
