"""The live preview: keeps the viewer's images in step with the picture, view and settings."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from neural_enlarge.batch.planning.task import reason_for
from neural_enlarge.enlarging.sizing import target_size
from neural_enlarge.errors import EnlargeError
from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.background import Background, Cancelled
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.models.menu import model_title
from neural_enlarge.gui.preview.scene import Side
from neural_enlarge.gui.preview.viewer import Viewer
from neural_enlarge.gui.preview.viewport import Patch, Viewport
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from PySide6.QtGui import QImage

    from neural_enlarge.pictures.picture import Header, Picture

# What a side can show, beside the name of any model. No name of a model has a NUL.
ORIGINAL, RESULT = "\0original", "\0result"
OVERVIEW_EDGE = 1024
SETTLE_MS = 25
PATIENCE_SECONDS = 15.0  # how long one side may keep a batch or the comparison from the engine


@dataclass(frozen=True)
class _Loaded:
    picture: Picture
    header: Header
    overview: QImage


class Preview(QObject):
    finished = Signal()  # a side has all its pixels
    failed = Signal(object)

    def __init__(self, viewer: Viewer, engine: EngineThread) -> None:
        super().__init__(viewer)
        self._viewer, self._engine = viewer, engine
        self._background = Background("preview", self)
        self._settings = Settings()
        self._shown = [ORIGINAL, RESULT]
        self._path: Path | None = None
        self._loaded: _Loaded | None = None
        self.is_unreadable = False
        self._is_engine_wanted = self._has_given_way = False
        self._request = object()  # replaced whenever work under way is no longer wanted
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self._render)
        viewer.moved.connect(self.refresh)

    @property
    def picture(self) -> Picture | None:
        return self._loaded.picture if self._loaded else None

    def show(self, path: Path | None) -> None:
        self._path, self._loaded, self.is_unreadable = path, None, False
        self._viewer.show_message(tr("Opening…") if path else "")
        if path:
            done, failed = partial(self._opened, path), partial(self._not_opened, path)
            self._background.submit(partial(self._open, path), done, failed)

    def set_settings(self, settings: Settings) -> None:
        before, self._settings = self._settings, settings
        if _for_pixels(before) != _for_pixels(settings):
            self._restart(self._viewer.show_resized if self._viewer.viewport else None)
        elif (before.subpixel, before.format) != (settings.subpixel, settings.format):
            self.refresh()

    def set_engine_wanted(self, is_wanted: bool) -> None:
        """While it is, a slow preview is given up. It is made once the engine is free."""
        self._is_engine_wanted = is_wanted
        if self._has_given_way and not is_wanted:
            self.refresh()

    def set_side(self, side: int, shown: str) -> None:
        self._shown[side] = shown
        self._viewer.scene.sides[side].patch = None
        self.refresh()

    def _open(self, path: Path) -> _Loaded:
        from neural_enlarge.gui.preview.rendering import first_frame, header_of, reduced

        if path is not self._path:
            raise Cancelled
        header = header_of(path)
        picture = first_frame(path, header)
        return _Loaded(picture, header, reduced(picture, OVERVIEW_EDGE))

    def _opened(self, path: Path, loaded: _Loaded) -> None:
        if path is self._path:
            self._loaded, self._viewer.scene.overview = loaded, loaded.overview
            self._restart()

    def _not_opened(self, path: Path, error: Exception) -> None:
        if path is self._path:
            self.is_unreadable = True
            self._viewer.show_message(f"{path.name}\n{words.sentence(reason_for(error))}")

    def _restart(self, show: Callable[[tuple[int, int]], None] | None = None) -> None:
        self._viewer.scene.original, self._viewer.scene.sides = None, (Side(), Side())
        if self._loaded:
            try:
                size = target_size(self._loaded.header.size, self._settings)
                (show or self._viewer.show_new)(size)
            except EnlargeError as error:
                self._viewer.show_message(words.sentence(str(error)))

    def refresh(self) -> None:
        """Give up the work under way, and soon start afresh."""
        self._request, self._has_given_way = object(), False
        self._timer.start()
        for side in (0, 1):
            self._caption(side, tr("enlarging…"))

    def _settings_for(self, side: int) -> Settings | None:
        shown = self._shown[side]
        if shown == ORIGINAL:
            return None
        return self._settings if shown == RESULT else replace(self._settings, model=shown)

    def _caption(self, side: int, detail: str) -> None:
        settings = self._settings_for(side)
        caption = f"{model_title(settings.model)} · {detail}" if settings else tr("Original")
        self._viewer.scene.sides[side].caption = caption
        self._viewer.update()

    def _render(self) -> None:
        request, loaded, viewport = self._request, self._loaded, self._viewer.viewport
        if loaded is None or viewport is None:
            return

        def original() -> Patch:
            from neural_enlarge.gui.preview.rendering import original_patch

            self._check(request)
            return original_patch(loaded.picture, viewport.picture, viewport.visible, viewport.step)

        self._background.submit(original, partial(self._show_original, request))
        for side in (1, 0):
            if settings := self._settings_for(side):
                work = partial(self._enlarge, request, side, loaded, settings, viewport)
                self._engine.hurry(work, failed=partial(self._show_failure, request, side))

    def _check(self, request: object) -> None:
        if request is not self._request or self._engine.closed:
            raise Cancelled

    def _enlarge(
        self, request: object, side: int, loaded: _Loaded, settings: Settings, viewport: Viewport
    ) -> None:
        from neural_enlarge.gui.preview.rendering import enlarged_patches

        self._check(request)
        self._engine.open(settings)
        deadline = time.monotonic() + PATIENCE_SECONDS

        def check() -> None:
            self._check(request)
            if self._is_engine_wanted and time.monotonic() >= deadline:
                self._engine.post(self._give_way, request, side)
                raise Cancelled

        job = loaded.picture, loaded.header, settings, viewport
        for patch in enlarged_patches(self._engine.enlarger, *job, check):
            self._engine.post(self._show_patch, request, side, patch)

    def _give_way(self, request: object, side: int) -> None:
        if request is self._request:
            self._has_given_way = True
            self._caption(side, tr("pause or zoom in to preview"))
            self.set_engine_wanted(self._is_engine_wanted)  # it may be free by now

    def _show_original(self, request: object, patch: Patch) -> None:
        if request is self._request:
            self._viewer.scene.original = patch
            self._viewer.update()

    def _show_patch(self, request: object, side: int, patch: Patch) -> None:
        if request is self._request:
            self._viewer.scene.sides[side].patch = patch
            self._viewer.update()
            if patch.seconds is not None:
                self._caption(side, words.duration(patch.seconds))
                self.finished.emit()

    def _show_failure(self, request: object, side: int, error: Exception) -> None:
        if request is self._request:
            self._caption(side, tr("no preview"))
            self.failed.emit(error)


def _for_pixels(settings: Settings) -> Settings:
    """Without the options that change nothing in the network's pixels."""
    others = ("format", "quality", "metadata", "output", "suffix", "overwrite", "subpixel")
    return replace(settings, **{name: getattr(Settings, name) for name in others})
