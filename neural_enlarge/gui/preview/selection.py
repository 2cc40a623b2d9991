"""The selected picture, its settings and its saved result, read in the background."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.enlarging.box import Box
from neural_enlarge.enlarging.sizing import Layout, layout
from neural_enlarge.errors import reason_for
from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.background import Background
from neural_enlarge.measures import Size
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from PySide6.QtGui import QImage

    from neural_enlarge.enlarging.choosing.choice import Choice
    from neural_enlarge.enlarging.tile_cache import TileCache
    from neural_enlarge.pictures.picture import Header, Picture

OVERVIEW_EDGE = 1024


class Saved(NamedTuple):
    path: Path
    settings: Settings | None  # that it was made with, if they are known


@dataclass(frozen=True, eq=False)
class Opened:
    """A file's first frame."""

    picture: Picture
    header: Header
    overview: QImage
    tiles: TileCache
    _choices: dict[Settings, Choice] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, cancel: CancelToken) -> Opened:
        from neural_enlarge.enlarging.tile_cache import TileCache
        from neural_enlarge.gui.preview.rendering import first_frame, header_of, reduced

        cancel.check()
        header = header_of(path)
        picture = first_frame(path, header)
        return cls(picture, header, reduced(picture, OVERVIEW_EDGE), TileCache())

    def choice(self, settings: Settings) -> Choice:
        """The model and noise level that a batch would use. Not for the window's thread."""
        from neural_enlarge.enlarging.passes import choice_for

        key = settings.for_pixels()
        if key not in self._choices:
            self._choices[key] = choice_for(self.picture, settings)
        return self._choices[key]


class File(QObject):
    """While a path has neither `opened` nor `problem`, it is being read."""

    ready = Signal()

    def __init__(self, name: str, parent: QObject) -> None:
        super().__init__(parent)
        self.path: Path | None = None
        self.opened: Opened | None = None
        self.problem = ""
        self._background, self._reading = Background(name, self), CancelToken()

    def open(self, path: Path | None) -> None:
        self.path, self.opened, self.problem = path, None, ""
        self._reading.cancel()
        self._reading = token = CancelToken()
        if path:
            ended = partial(self._ended, token)
            self._background.submit(partial(Opened.read, path, token), ended, ended)

    def _ended(self, token: CancelToken, outcome: Opened | Exception) -> None:
        if not token.cancelled:
            if isinstance(outcome, Opened):
                self.opened = outcome
            else:
                self.problem = words.sentence(reason_for(outcome))
            self.ready.emit()


class Selection(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = Settings()
        self.saved: Saved | None = None
        self.source, self.result = File("source", self), File("result", self)
        for file in (self.source, self.result):
            file.ready.connect(self.changed)

    @property
    def is_outdated(self) -> bool:
        """Whether the saved file was made with other settings."""
        made_with = self.saved and self.saved.settings
        return bool(made_with and made_with.for_result() != self.settings.for_result())

    def saved_layout(self, size: Size) -> Layout | None:
        """How the saved file lies on a source of `size`. Without its settings, it is whole."""
        made_with, file = self.saved and self.saved.settings, self.result.opened
        expected = layout(size, made_with) if made_with else None
        if file and not (expected and expected.window.size == file.header.size):
            return Layout(file.header.size, Box(0, 0, *file.header.size))
        return expected

    def set(self, path: Path | None, settings: Settings, saved: Saved | None) -> None:
        if (path, settings, saved) == (self.source.path, self.settings, self.saved):
            return
        if path != self.source.path:
            self.source.open(path)
        if saved != self.saved:
            self.result.open(saved.path if saved else None)
        self.settings, self.saved = settings, saved
        self.changed.emit()

    def retry(self) -> None:
        """A file that could not be read may have been mended."""
        for file in (self.source, self.result):
            if file.problem:
                file.open(file.path)
                self.changed.emit()
