"""The before and after view: zooming, panning, the slider and the crop, by mouse and keys."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import (
    QEnterEvent,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QSizePolicy,
    QWidget,
)

from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.preview.canvas import Canvas
from neural_enlarge.gui.preview.painting import paint_scene
from neural_enlarge.gui.preview.scene import Scene
from neural_enlarge.gui.preview.viewport import Viewport

ZOOM_STEP = 2**0.5
GRIP = 14  # how near the slider or the edge of a crop a press takes hold of it
PAN_STEP = 64
CROP_STEP = 8
# A result that would be shown smaller than this opens at 100%, where its detail can be judged.
SMALLEST_USEFUL_FIT = 0.5

_ARROWS = {
    Qt.Key.Key_Left: (1, 0),
    Qt.Key.Key_Right: (-1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}


class Viewer(QWidget):
    moved = Signal()  # another part of the picture is visible, or at another zoom
    crop_moved = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.scene = Scene()
        self._viewport: Viewport | None = None
        self._drag: Callable[[QPointF], None] | None = None  # follows the pointer
        self._grabbed = QPointF()
        self._crop_before: Canvas | None = None
        self.setAccessibleName(tr("Before and after"))
        self.setAccessibleDescription(
            tr("Arrow keys pan, Shift with an arrow moves the slider, Space shows the original.")
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(240, 120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def viewport(self) -> Viewport | None:
        return self._viewport and replace(self._viewport, pane=self._pane())

    def show_new(self, canvas: Canvas) -> None:
        """A crop or padding can only be judged whole, and four models only at full size."""
        self.scene.canvas, viewport = canvas, Viewport(canvas.size, self._pane())
        is_too_small = viewport.fit_zoom < SMALLEST_USEFUL_FIT and canvas.saved == canvas.picture
        if is_too_small or (self.scene.layout == "four" and viewport.fit_zoom < 1):
            viewport = viewport.zoomed(1)
        self._move_to(viewport)

    def show_resized(self, canvas: Canvas) -> None:
        """The same picture, at another size or with another crop."""
        before, self.scene.canvas = self.scene.canvas, canvas
        if not (before and self._viewport) or (
            before.saved == before.picture and canvas.saved != canvas.picture
        ):
            self.show_new(canvas)
        elif canvas.size != before.size:
            self._move_to(replace(self._viewport, picture=canvas.size))
        self.update()

    def show_message(self, text: str) -> None:
        self.scene.message, self.scene.canvas, self._crop_before = text, None, None
        self._move_to(None)

    def set_layout(self, layout: str) -> None:
        self.scene.layout = layout
        self._move_to(self._viewport)

    def fit(self) -> None:
        if self._viewport:
            self._move_to(replace(self._viewport, wanted_zoom=None))

    def zoom_to(self, zoom: float, anchor: QPointF | None = None) -> None:
        if viewport := self.viewport:
            self._move_to(viewport.zoomed(zoom, None if anchor is None else self._in_pane(anchor)))

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        if viewport := self.viewport:
            self.zoom_to(viewport.zoom * factor, anchor)

    def pan(self, by: QPointF) -> None:
        if viewport := self.viewport:
            by = by * self.devicePixelRatioF()
            self._move_to(viewport.panned(by.x(), by.y()))

    def hold_original(self, held: bool) -> None:
        self.scene.original_held = held
        self.update()

    def _move_to(self, viewport: Viewport | None) -> None:
        self._viewport = viewport
        self.update()
        self.moved.emit()

    def _slide_to(self, split: float) -> None:
        self.scene.split = min(max(split, 0), 1)
        self.update()

    def _pane(self) -> tuple[int, int]:
        size = self.scene.cells(self.size())[0].size() * self.devicePixelRatioF()
        return int(size.width()), int(size.height())

    def _in_pane(self, point: QPointF) -> QPointF:
        cell = next((each for each in self.scene.cells(self.size()) if each.contains(point)), None)
        return (point - cell.topLeft() if cell else point) * self.devicePixelRatioF()

    def _on_slider(self, point: QPointF) -> bool:
        distance = abs(point.x() - self.scene.split * self.width())
        return self.scene.layout == "slider" and distance < GRIP

    def _on_crop(self, point: QPointF) -> bool:
        """Anywhere while there is nothing to pan, and otherwise at an edge that cuts."""
        canvas, viewport = self.scene.canvas, self.viewport
        if not (canvas and viewport and self.scene.can_move_crop):
            return False
        kept, point = viewport.on_screen(canvas.saved), self._in_pane(point)
        across = point.x() - kept.left(), point.x() - kept.right()
        distances = (
            across if canvas.slack[0] else (point.y() - kept.top(), point.y() - kept.bottom())
        )
        return viewport.shows_all or min(map(abs, distances)) < GRIP * self.devicePixelRatioF()

    def _pan_to(self, point: QPointF) -> None:
        self.pan(point - self._grabbed)
        self._grabbed = point

    def _move_crop(self, start: QPointF, point: QPointF) -> None:
        before, viewport = self._crop_before, self.viewport
        if before and viewport and viewport.picture == before.size:
            by = (point - start) * (self.devicePixelRatioF() / viewport.zoom)
            self.scene.canvas = before.with_crop_moved(by.x(), by.y())
            self.update()

    def _drop_crop(self) -> None:
        before, self._crop_before, canvas = self._crop_before, None, self.scene.canvas
        if before and canvas and canvas.is_cropped and canvas != before:
            self.crop_moved.emit(canvas.crop_position)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_scene(painter, self, self.scene, self.viewport)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self.moved.emit()
        elif (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().event(event)

    def enterEvent(self, event: QEnterEvent) -> None:
        """Space would otherwise open the menu that was used last."""
        focused = QApplication.focusWidget()
        if isinstance(focused, QAbstractButton | QAbstractSlider) or (
            isinstance(focused, QComboBox) and not focused.isEditable()
        ):
            self.setFocus(Qt.FocusReason.MouseFocusReason)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self._grabbed = point = event.position()
        if self._on_slider(point):
            self._drag = lambda point: self._slide_to(point.x() / self.width())
        elif self._on_crop(point):
            self._drag, self._crop_before = partial(self._move_crop, point), self.scene.canvas
        else:
            self._drag = self._pan_to

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, shape = event.position(), Qt.CursorShape
        if self._drag:
            self._drag(point)
        elif self._on_slider(point):
            self.setCursor(shape.SplitHCursor)
        else:
            self.setCursor(shape.SizeAllCursor if self._on_crop(point) else shape.OpenHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None
        self._drop_crop()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._viewport and self._viewport.wanted_zoom:
            self.fit()
        else:
            self.zoom_to(1, event.position())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        arrow = next((way for key, way in _ARROWS.items() if key == event.key()), None)
        if event.key() == Qt.Key.Key_Space:
            self.hold_original(True)
        elif arrow is None:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._slide_to(self.scene.split - arrow[0] / 20)
        elif self.scene.can_move_crop and self.viewport and self.viewport.shows_all:
            self._crop_before = self.scene.canvas
            self._move_crop(QPointF(*arrow) * CROP_STEP, QPointF())
            self._drop_crop()
        else:
            self.pan(QPointF(*arrow) * PAN_STEP)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.hold_original(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.hold_original(False)
