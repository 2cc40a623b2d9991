"""Telling files apart: by where they really lie, and by their size and time."""

import filecmp
import os
import unicodedata
from pathlib import Path
from typing import NamedTuple

_LATEST_NS = 2**63 - 1


class Stamp(NamedTuple):
    """A file has changed if either of these has."""

    size: int
    modified_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> Stamp:
        # SQLite's integers hold the years 1678 to 2262. A wrong clock gives others, such as 1601.
        return cls(status.st_size, max(-_LATEST_NS, min(status.st_mtime_ns, _LATEST_NS)))


def stamp_at(path: str | Path, follow_links: bool = False) -> Stamp | None:
    try:
        return Stamp.of(os.stat(path, follow_symlinks=follow_links))
    except OSError:
        return None


def same_bytes(first: str, second: str) -> bool:
    filecmp.clear_cache()  # it goes by size and time
    try:
        return filecmp.cmp(first, second, shallow=False)
    except OSError:
        return False


class RealPaths:
    """Absolute paths with the links among their folders resolved, each folder only once."""

    def __init__(self) -> None:
        self._folders: dict[str, str] = {}

    def folder(self, path: str | Path) -> str:
        if (text := os.fspath(path)) not in self._folders:
            self._folders[text] = os.path.realpath(text)
        return self._folders[text]

    def file(self, path: Path) -> str:
        folder, name = os.path.split(path)
        return os.path.join(self.folder(folder), name)


def is_inside(path: str, folder: str) -> bool:
    """Whether one real path is the other, or lies under it."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def folded(path: str) -> str:
    """What two paths share if any disk takes them for the same file."""
    return unicodedata.normalize("NFD", path).casefold()


def nearest_existing(path: str) -> str:
    while not os.path.lexists(path) and (parent := os.path.dirname(path)) != path:
        path = parent
    return path
