"""Which part of a result is on screen, and how large."""

import math
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage

from neural_enlarge.measures import Size

MAX_ZOOM = 32.0
MAX_FIT = 4.0  # an icon is not blown up to fill the window

Box = tuple[int, int, int, int]  # left, top, right and bottom, in pixels of the result
Area = tuple[float, float, float, float]  # the same, not on whole pixels


@dataclass(frozen=True)
class Patch:
    """An image of one part of the result."""

    image: QImage
    box: Area
    seconds: float | None = None  # what a model took for it, once it is complete
    model: str = ""  # the one that made it, if one was needed


@dataclass(frozen=True)
class Viewport:
    """`pane` is in device pixels, so at a zoom of 1 a pixel of the result is one on the screen."""

    picture: Size
    pane: Size
    wanted_zoom: float | None = None  # None fits the picture in the pane
    centre: tuple[float, float] = (0.5, 0.5)  # a fraction of the picture, to outlast a new size

    @property
    def fit_zoom(self) -> float:
        return min(self.pane[0] / self.picture[0], self.pane[1] / self.picture[1], MAX_FIT)

    @property
    def zoom(self) -> float:
        return self.wanted_zoom or self.fit_zoom

    @property
    def origin(self) -> tuple[int, int]:
        """Where the picture's corner lies in the pane: a whole pixel, so that 100% is sharp."""
        return self._offset(0), self._offset(1)

    def _offset(self, axis: int) -> int:
        shown, pane = self.picture[axis] * self.zoom, self.pane[axis]
        if shown <= pane:
            return round((pane - shown) / 2)
        return round(min(0, max(pane - shown, pane / 2 - self.centre[axis] * shown)))

    @property
    def visible(self) -> Box:
        (x, y), zoom = self.origin, self.zoom
        return (
            max(0, math.floor(-x / zoom)),
            max(0, math.floor(-y / zoom)),
            min(self.picture[0], math.ceil((self.pane[0] - x) / zoom)),
            min(self.picture[1], math.ceil((self.pane[1] - y) / zoom)),
        )

    @property
    def step(self) -> int:
        """How many of the result's pixels, each way, may be averaged into one before drawing."""
        return max(1, int(1 / self.zoom))

    @property
    def whole(self) -> Box:
        return (0, 0, *self.picture)

    @property
    def shows_all(self) -> bool:
        return self.visible == self.whole

    def on_screen(self, box: Area) -> QRectF:
        (x, y), zoom = self.origin, self.zoom
        left, top, right, bottom = (side * zoom for side in box)
        return QRectF(x + left, y + top, right - left, bottom - top)

    def panned(self, dx: float, dy: float) -> Viewport:
        x, y = self.origin
        return self._with_origin(x + dx, y + dy)

    def zoomed(self, zoom: float, anchor: QPointF | None = None) -> Viewport:
        """The same spot of the picture stays under `anchor`, by default the pane's middle."""
        if anchor is None:
            anchor = QPointF(*self.pane) / 2
        zoom = min(max(zoom, min(self.fit_zoom, 1)), MAX_ZOOM)
        corner = anchor + (QPointF(*self.origin) - anchor) * (zoom / self.zoom)
        return replace(self, wanted_zoom=zoom)._with_origin(corner.x(), corner.y())

    def _with_origin(self, x: float, y: float) -> Viewport:
        width, height = (side * self.zoom for side in self.picture)
        centre = (self.pane[0] / 2 - x) / width, (self.pane[1] / 2 - y) / height
        return replace(self, centre=centre)
