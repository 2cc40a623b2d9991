"""The before and after view: zooming, panning and the slider, by mouse and by keyboard."""

from dataclasses import replace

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
from neural_enlarge.gui.preview.scene import GAP, Scene, paint_scene
from neural_enlarge.gui.preview.viewport import Viewport

ZOOM_STEP = 2**0.5
GRIP = 14  # how near the slider a press takes hold of it
PAN_STEP = 64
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

    def __init__(self) -> None:
        super().__init__()
        self.scene = Scene()
        self._viewport: Viewport | None = None
        self._grabbed: QPointF | None = None
        self._sliding = False
        self.setAccessibleName(tr("Before and after"))
        self.setAccessibleDescription(
            tr("Arrow keys pan, Shift with an arrow moves the slider, Space shows the original.")
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(240, 160)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def viewport(self) -> Viewport | None:
        return self._viewport and replace(self._viewport, pane=self._pane())

    def show_new(self, size: tuple[int, int]) -> None:
        viewport = Viewport(size, self._pane())
        if viewport.fit_zoom < SMALLEST_USEFUL_FIT:
            viewport = viewport.zoomed(1)
        self._move_to(viewport)

    def show_resized(self, size: tuple[int, int]) -> None:
        if self._viewport:
            self._move_to(replace(self._viewport, picture=size))

    def show_message(self, text: str) -> None:
        self.scene.message = text
        self._move_to(None)

    def set_beside(self, beside: bool) -> None:
        self.scene.beside = beside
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
        width = (self.width() - GAP) / 2 if self.scene.beside else self.width()
        return int(width * self.devicePixelRatioF()), int(self.height() * self.devicePixelRatioF())

    def _in_pane(self, point: QPointF) -> QPointF:
        x = point.x() % ((self.width() + GAP) / 2) if self.scene.beside else point.x()
        return QPointF(x, point.y()) * self.devicePixelRatioF()

    def _on_slider(self, point: QPointF) -> bool:
        return not self.scene.beside and abs(point.x() - self.scene.split * self.width()) < GRIP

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
        if event.button() == Qt.MouseButton.LeftButton:
            self._grabbed, self._sliding = event.position(), self._on_slider(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, shape = event.position(), Qt.CursorShape
        if self._grabbed is None:
            self.setCursor(shape.SplitHCursor if self._on_slider(point) else shape.OpenHandCursor)
        elif self._sliding:
            self._slide_to(point.x() / self.width())
        else:
            self.pan(point - self._grabbed)
            self._grabbed = point

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grabbed = None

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
        else:
            self.pan(QPointF(*arrow) * PAN_STEP)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.hold_original(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.hold_original(False)
