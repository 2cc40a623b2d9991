"""The live preview: keeps the viewer's images in step with the picture, view and settings."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QColor

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.enlarging.sizing import layout
from neural_enlarge.errors import reason_for
from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.background import Background, ignore
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.models.titles import model_title
from neural_enlarge.gui.preview.canvas import Canvas
from neural_enlarge.gui.preview.scene import Side
from neural_enlarge.gui.preview.selection import Opened, Selection
from neural_enlarge.gui.preview.viewer import Viewer
from neural_enlarge.gui.preview.viewport import Area, Patch, Viewport
from neural_enlarge.models.library.library import AUTO, BUNDLED
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.enlarging.choosing.choice import Choice

# What a side can show, beside the name of any model. No name of a model has a NUL.
ORIGINAL, PREVIEW, SAVED = "\0original", "\0preview", "\0saved"
SETTLE_MS = 25
PATIENCE_MS = 15_000  # how long a preview may keep a batch waiting
CACHED_PATCHES = 8


class Preview(QObject):
    finished = Signal()  # a side has all its pixels
    failed = Signal(object)
    choice_made = Signal(str, float)  # the picture's model (empty if it needs none) and noise level

    def __init__(self, viewer: Viewer, engine: EngineThread) -> None:
        super().__init__(viewer)
        self.selection = Selection(self)
        self._viewer, self._scene, self._engine = viewer, viewer.scene, engine
        self._cropper, self._enlarger = Background("original", self), Background("preview", self)
        self._shown: Sequence[str] = ORIGINAL, PREVIEW
        self._source: Opened | None = None
        self._keys: list[Hashable] = []  # of each side's pixels
        self._judged: Settings | None = None
        self._cache: dict[Hashable, Patch] = {}
        self._has_real_pixels = self._is_engine_wanted = self._is_held = False
        self._rendering = CancelToken()
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self._render)
        self._patience = QTimer(self, singleShot=True)
        self._patience.timeout.connect(self._give_way)
        self.selection.changed.connect(self._update)
        viewer.moved.connect(self.refresh)

    def set_sides(self, shown: Sequence[str]) -> None:
        self._shown = shown
        self._update()

    def set_real_pixels(self, wanted: bool) -> None:
        self._has_real_pixels = wanted
        self.refresh()

    def set_engine_wanted(self, is_wanted: bool) -> None:
        """While it is, a slow preview is given up. It is made once the engine is free."""
        self._is_engine_wanted = is_wanted
        if self._rendering.cancelled and not is_wanted:
            self.refresh()
        elif not self._patience.isActive() and not self._timer.isActive():
            self._give_way()

    def set_held(self, is_held: bool) -> None:
        """Nothing is enlarged while it is, so that a timing is undisturbed."""
        self._is_held = is_held
        self.refresh()

    def forget(self) -> None:
        """A model's name may now mean another model."""
        self._cache.clear()

    def _update(self) -> None:
        scene, file = self._scene, self.selection.source
        is_new, self._source = file.opened is not self._source, file.opened
        if is_new:
            self._judged, self._keys, self._cache = None, [], {}
        if not file.opened:
            opening = tr("Opening…") if file.path else ""
            name = file.path.name if file.path else ""
            self._viewer.show_message(f"{name}\n{file.problem}" if file.problem else opening)
            return
        self._judge(file.opened)
        settings, size = self.selection.settings, file.opened.header.size
        # With only files in view, the saved one is shown at its own size.
        saved = {SAVED} <= set(self._shown) <= {SAVED, ORIGINAL} and self.selection.saved
        canvas = Canvas.of((saved and self.selection.saved_layout(size)) or layout(size, settings))
        background = ((saved and saved.settings) or settings).background_rgb
        is_same = not is_new and scene.canvas is not None and scene.canvas.picture == canvas.picture
        if not is_same:
            scene.original, scene.sides, self._keys = None, [], []
        has_changed = self._keep_unchanged_sides()
        scene.overview, scene.background = file.opened.overview, QColor(*background)
        scene.can_move_crop = canvas.is_cropped and settings.fit == "crop"
        (self._viewer.show_new if is_new else self._viewer.show_resized)(canvas)
        if has_changed:
            self.refresh()

    def _keep_unchanged_sides(self) -> bool:
        """Returns whether any has changed. Its pixels stay, dimmed, until the new ones arrive."""
        before = dict(enumerate(zip(self._keys, self._scene.sides, strict=False)))
        keys, sides = [self._key(shown) for shown in self._shown], []
        for index, (key, shown) in enumerate(zip(keys, self._shown, strict=True)):
            old_key, old = before.get(index, (None, Side()))
            stale = None if shown == ORIGINAL else old.patch or old.stale
            sides.append(old if key == old_key else Side("", shown == ORIGINAL, stale=stale))
        has_changed, self._keys, self._scene.sides = keys != self._keys, keys, sides
        return has_changed

    def _settings_for(self, shown: str) -> Settings | None:
        if shown in (ORIGINAL, SAVED):
            return None
        settings = self.selection.settings
        return settings if shown == PREVIEW else replace(settings, model=shown)

    def _key(self, shown: str) -> Hashable:
        """What a side's pixels and its time depend on. All of a cropped picture is rendered."""
        if settings := self._settings_for(shown):
            pixels = replace(settings.for_pixels(), crop_position=Settings.crop_position)
            return pixels, settings.format, settings.subpixel
        return (shown, self.selection.result.opened) if shown == SAVED else shown

    def _judge(self, source: Opened) -> None:
        settings = self.selection.settings.for_pixels()

        def judge() -> Choice | None:
            from neural_enlarge.enlarging.passes import uses_model

            if settings is not self._judged:
                return None
            choice = source.choice(settings)
            is_used = uses_model([source.header.size], settings, choice.model)
            return choice if is_used else choice._replace(model="", level=0.0)

        def judged(choice: Choice | None) -> None:
            if choice and settings is self._judged:
                self.choice_made.emit(choice.model, choice.level)

        if settings != self._judged:
            self._judged = settings
            self._enlarger.submit(judge, judged, ignore)  # the preview tells of a failure

    def refresh(self) -> None:
        """Give up the work under way, and soon start afresh."""
        self._rendering.cancel()
        self._rendering = token = CancelToken(self._enlarger.token)
        if (viewport := self._viewer.viewport) is None:
            return
        self._timer.start()
        for index, side in enumerate(self._scene.sides):
            side.is_complete = side.is_original
            self._caption(index, tr("after the speed test") if self._is_held else tr("enlarging…"))
            if patch := self._cache.get(self._cache_key(index, viewport)):
                self._show_patch(token, index, viewport, patch)

    def _cache_key(self, index: int, viewport: Viewport) -> Hashable:
        return self._keys[index], viewport.visible, viewport.step

    def _caption(self, index: int, detail: str, used: str | None = None) -> None:
        if settings := self._settings_for(self._shown[index]):
            title = model_title(settings.model)
            if used == "":
                title = tr("No model used")
            elif used and settings.model == AUTO:
                title = f"{title}: {model_title(used)}"
            caption = f"{title} · {detail}"
        else:
            caption = tr("Saved file") if self._shown[index] == SAVED else tr("Original")
        self._scene.sides[index].caption = caption
        self._viewer.update()

    def _render(self) -> None:
        token, source = self._rendering, self._source
        canvas, viewport = self._scene.canvas, self._viewer.viewport
        if not (source and canvas and viewport):
            return
        as_pixels = self._has_real_pixels and viewport.zoom > 1
        original = partial(_crop, token, source, canvas.picture, viewport, as_pixels)
        self._cropper.submit(original, partial(self._show_original, token))
        self._patience.start(PATIENCE_MS)
        # The built-in models are quick, so they do not wait for the others.
        for index, shown in sorted(enumerate(self._shown), key=lambda side: side[1] not in BUNDLED):
            settings, result = self._settings_for(shown), self.selection.result.opened
            if (
                shown == SAVED
                and result
                and (made := self.selection.saved_layout(source.header.size))
            ):
                saved = partial(_crop, token, result, canvas.place_of(made), viewport)
                self._cropper.submit(saved, partial(self._show_patch, token, index, viewport))
            elif settings and not self._is_held and not self._scene.sides[index].is_complete:
                work = partial(self._enlarge, token, index, source, settings, canvas, viewport)
                self._enlarger.submit(work, failed=partial(self._show_failure, token, index))

    def _enlarge(
        self,
        token: CancelToken,
        index: int,
        source: Opened,
        settings: Settings,
        canvas: Canvas,
        viewport: Viewport,
    ) -> None:
        from neural_enlarge.gui.preview.rendering import enlarged_patches

        token.check()
        choice = source.choice(settings)
        self._engine.open(replace(settings, model=choice.model))
        job = source.picture, source.header, settings, choice, canvas.picture[:2], viewport
        for patch in enlarged_patches(self._engine.enlarger, *job, source.tiles, token):
            self._enlarger.post(self._show_patch, token, index, viewport, patch)

    def _give_way(self) -> None:
        sides = enumerate(zip(self._shown, self._scene.sides, strict=False))
        slow = [n for n, (shown, side) in sides if shown != SAVED and not side.is_complete]
        if slow and self._is_engine_wanted and self._viewer.viewport:
            self._rendering.cancel()
            for index in slow:
                self._caption(index, tr("pause or zoom in to preview"))

    def _show_original(self, token: CancelToken, patch: Patch | None) -> None:
        if token is self._rendering:
            self._scene.original = patch
            self._viewer.update()

    def _show_patch(
        self, token: CancelToken, index: int, viewport: Viewport, patch: Patch | None
    ) -> None:
        if token is not self._rendering:
            return
        side = self._scene.sides[index]
        side.patch = patch
        self._viewer.update()
        if patch and patch.seconds is not None:
            self._cache[self._cache_key(index, viewport)] = patch
            if len(self._cache) > CACHED_PATCHES:
                del self._cache[next(iter(self._cache))]
            self._caption(index, words.duration(patch.seconds), patch.model)
        elif self._shown[index] != SAVED:
            return  # more strips follow
        side.is_complete, side.stale = True, None
        self.finished.emit()

    def _show_failure(self, token: CancelToken, index: int, error: Exception) -> None:
        if token is self._rendering:
            side = self._scene.sides[index]
            side.is_complete, side.stale = True, None
            is_own = self._shown[index] == PREVIEW
            self._caption(index, tr("no preview") if is_own else reason_for(error))
            if is_own:
                self.failed.emit(error)


def _crop(
    token: CancelToken, file: Opened, place: Area, viewport: Viewport, as_pixels: bool = False
) -> Patch | None:
    from neural_enlarge.gui.preview.rendering import file_patch

    token.check()
    return file_patch(file.picture, place, viewport, as_pixels)
