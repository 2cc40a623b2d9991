"""A small before and after of each model for the model list, made while that list is open."""

from collections.abc import Hashable
from functools import cache, partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.gui.common.background import Background, ignore
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.models.library import Library
from neural_enlarge.gui.models.sample_delegate import HALF
from neural_enlarge.gui.preview.selection import Opened, Selection
from neural_enlarge.gui.preview.viewer import Viewer
from neural_enlarge.locations import resource
from neural_enlarge.settings import Settings

WHOLE = (0.0, 0.0, 1.0, 1.0)


class Samples(QObject):
    def __init__(
        self, library: Library, selection: Selection, viewer: Viewer, engine: EngineThread
    ) -> None:
        super().__init__(viewer)
        self._library, self._selection = library, selection
        self._viewer, self._engine = viewer, engine
        self._background, self._making = Background("samples", self), CancelToken()
        self._key: Hashable = None
        self._is_wanted = False
        library.samples_wanted.connect(self._set_wanted)
        library.changed.connect(self._make)
        selection.changed.connect(self._make)

    def _set_wanted(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted
        self._make()

    def _make(self) -> None:
        self._making.cancel()
        if not self._is_wanted:
            return
        self._making = token = CancelToken(self._background.token)
        source, own, library = (
            self._selection.source.opened,
            self._selection.settings,
            self._library,
        )
        scale = min(max(round(own.scale or 4), 2), 4)
        settings = Settings(
            scale, denoise=own.denoise, normal_map=own.normal_map, device=own.device
        )
        area, ratio = self._part_in_view(), self._viewer.devicePixelRatioF()
        if (key := (source and source.overview.cacheKey(), settings, area, ratio)) != self._key:
            self._key = key
            library.samples.clear()
        size = round(HALF.width() * ratio), round(HALF.height() * ratio)
        opened = cache(lambda: source or Opened.read(resource("sample.jpg"), token))

        def make(name: str) -> QImage:
            from neural_enlarge.gui.preview.sample_image import before_and_after

            token.check()
            chosen = settings.updated(model=name)
            choice = opened().choice(chosen)
            self._engine.open(chosen.updated(model=choice.model))
            job = opened().picture, area, size, chosen, choice
            return before_and_after(self._engine.enlarger, *job, token)

        def keep(name: str, image: QImage) -> None:
            if key == self._key:
                library.keep_sample(name, image)

        for name in library.models:
            if name not in library.samples:
                # A model that cannot be read says so when it is chosen.
                self._background.submit(partial(make, name), partial(keep, name), ignore)

    def _part_in_view(self) -> tuple[float, ...]:
        """As fractions of the picture."""
        canvas, viewport = self._viewer.scene.canvas, self._viewer.viewport
        if not (canvas and viewport):
            return WHOLE
        left, top, right, bottom = canvas.picture
        edges = zip(viewport.visible, 2 * (left, top), 2 * (right, bottom), strict=True)
        return tuple(min(max((edge - start) / (end - start), 0), 1) for edge, start, end in edges)
