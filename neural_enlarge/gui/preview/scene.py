"""What the before and after view shows."""

from dataclasses import dataclass, field

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QImage

from neural_enlarge.gui.preview.canvas import Canvas
from neural_enlarge.gui.preview.viewport import Patch

GAP = 4  # between the cells
GRIDS = {"slider": (1, 1), "beside": (2, 1), "four": (2, 2)}  # each layout's columns and rows


@dataclass
class Side:
    """The original, or a result. Where `patch` has none of the result's pixels, it is dimmed."""

    caption: str = ""
    is_original: bool = False
    patch: Patch | None = None
    stale: Patch | None = None  # from earlier settings, to stand in until `patch` arrives
    is_complete: bool = False  # `patch` covers the view


@dataclass
class Scene:
    canvas: Canvas | None = None
    background: QColor = field(default_factory=lambda: QColor("white"))  # of the padding
    overview: QImage = field(default_factory=QImage)  # the whole original, coarsely
    original: Patch | None = None
    sides: list[Side] = field(default_factory=lambda: [Side(), Side()])
    layout: str = "slider"
    split: float = 0.5
    original_held: bool = False
    can_move_crop: bool = False
    message: str = ""  # shown while there is no picture

    def cells(self, size: QSize) -> list[QRectF]:
        """Where each side lies in a view of this size. With the slider, both have all of it."""
        columns, rows = GRIDS[self.layout]
        width = (size.width() + GAP) // columns - GAP
        height = (size.height() + GAP) // rows - GAP
        cells = [
            QRectF(column * (width + GAP), row * (height + GAP), width, height)
            for row in range(rows)
            for column in range(columns)
        ]
        return 2 * cells if self.layout == "slider" else cells
