"""Thumbnails, made in the background for the rows that are painted."""

from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from neural_enlarge.errors import reason_for
from neural_enlarge.gui.common.background import Background
from neural_enlarge.measures import Size

LONG_EDGE = 144
KEPT = 500
WANTED = 40  # more than a screen of rows; older wishes have been scrolled past
LARGEST_DECODED_BYTES = 200_000_000


class Thumbnail(NamedTuple):
    image: QImage | None = None
    size: Size | None = None  # of the picture
    problem: str | None = None  # why it cannot be read


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._background = Background("thumbnails", self)
        self._made: OrderedDict[Path, Thumbnail] = OrderedDict()
        self._wanted: list[Path] = []
        self._stale: set[Path] = set()
        self._busy = False

    def get(self, path: Path) -> Thumbnail:
        """The thumbnail, which is empty until `arrived` is sent."""
        if path in self._made:
            self._made.move_to_end(path)
        if (path not in self._made or path in self._stale) and path not in self._wanted:
            self._wanted = [*self._wanted[-WANTED:], path]
            self._make_next()
        return self._made.get(path, Thumbnail())

    def renew(self) -> None:
        """Files may have changed. Each old thumbnail serves until its new one is made."""
        self._stale = set(self._made)

    def _make_next(self) -> None:
        if self._wanted and not self._busy:
            self._busy, path = True, self._wanted[0]
            keep = partial(self._keep, path)
            self._background.submit(
                partial(_make, path), keep, lambda error: keep(Thumbnail(problem=reason_for(error)))
            )

    def _keep(self, path: Path, thumbnail: Thumbnail) -> None:
        self._made[path] = thumbnail
        self._stale.discard(path)
        if len(self._made) > KEPT:
            self._made.popitem(last=False)
        self._wanted = [other for other in self._wanted if other != path]
        self._busy = False
        self._make_next()
        self.arrived.emit()


def _make(path: Path) -> Thumbnail:
    from neural_enlarge.gui.preview.rendering import first_frame, header_of, pixels_in, reduced

    header = header_of(path)
    if pixels_in(header) * header.bytes_per_pixel > LARGEST_DECODED_BYTES:
        return Thumbnail(None, header.size)
    return Thumbnail(reduced(first_frame(path, header), LONG_EDGE), header.size)
