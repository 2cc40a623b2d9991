"""What the before and after view shows, and how it is painted."""

from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, QRegion
from PySide6.QtWidgets import QWidget

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.preview.viewport import Patch, Viewport

GAP = 4  # between the panes, side by side
MARGIN = 12
MAP_SIZE = QSizeF(96, 72)
SHADE = QColor(16, 17, 24, 190)


@dataclass
class Side:
    caption: str = ""
    patch: Patch | None = None  # None shows the original


@dataclass
class Scene:
    overview: QImage = field(default_factory=QImage)  # the whole original, coarsely
    original: Patch | None = None
    sides: tuple[Side, Side] = field(default_factory=lambda: (Side(), Side()))
    beside: bool = False
    split: float = 0.5
    original_held: bool = False
    message: str = ""  # shown while there is no picture


def paint_scene(painter: QPainter, on: QWidget, scene: Scene, viewport: Viewport | None) -> None:
    area, ratio = QRectF(on.rect()), on.devicePixelRatioF()
    painter.fillRect(area, QColor(theme.colours().canvas))
    if viewport is None:
        painter.setPen(QColor(theme.colours().muted))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(area.adjusted(48, 0, -48, 0), flags, scene.message)
        return
    sides = (Side(tr("Original")),) * 2 if scene.original_held else scene.sides
    width, height = viewport.pane
    split = width if scene.beside else round(width * scene.split)
    for index, side in enumerate(sides):
        painter.save()
        painter.scale(1 / ratio, 1 / ratio)  # to device pixels
        if scene.beside:
            painter.translate(index * (width + round(GAP * ratio)), 0)
        after_slider = index and not scene.beside
        clip = (
            QRect(split, 0, width - split, height) if after_slider else QRect(0, 0, split, height)
        )
        _paint_layers(painter, QRegion(clip), scene, side, viewport, ratio)
        painter.restore()
    painter.setRenderHints(QPainter.RenderHint.Antialiasing)
    if scene.beside:
        painter.fillRect(QRectF(width / ratio, 0, GAP, area.height()), QColor(theme.colours().line))
    elif not scene.original_held:
        _paint_slider(painter, split / ratio, area.height())
    for index, side in enumerate(sides):
        _paint_caption(painter, area, side.caption, at_right=bool(index))
    if viewport.visible != viewport.whole:
        _paint_map(painter, area, scene.overview, viewport)


def _paint_layers(
    painter: QPainter, clip: QRegion, scene: Scene, side: Side, viewport: Viewport, ratio: float
) -> None:
    """The best image at hand for each spot. Layers never overlap, since alpha would add up."""
    clip &= viewport.on_screen(viewport.whole).toRect()
    painter.setClipRegion(clip)
    painter.fillRect(clip.boundingRect(), _checkerboard(round(8 * ratio)))
    for patch in (side.patch, scene.original, Patch(scene.overview, viewport.whole)):
        if patch is None:
            continue
        whole = viewport.on_screen(patch.box)
        shown = whole & QRectF(clip.boundingRect())
        if shown.isEmpty():
            continue
        across, down = patch.image.width() / whole.width(), patch.image.height() / whole.height()
        corner = shown.topLeft() - whole.topLeft()
        source = QRectF(
            corner.x() * across, corner.y() * down, shown.width() * across, shown.height() * down
        )
        # From 200% on, the result's own pixels show as squares.
        smooth = viewport.zoom < 2 or patch.image is scene.overview
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.setClipRegion(clip)
        painter.drawImage(shown, patch.image, source)
        clip -= QRegion(shown.toRect())


def _checkerboard(side: int) -> QBrush:
    squares = QImage(2, 2, QImage.Format.Format_RGB32)
    squares.fill(QColor("white"))
    for corner in (0, 1):
        squares.setPixelColor(corner, corner, QColor("#cccccc"))
    return QBrush(squares.scaled(2 * side, 2 * side))


def _paint_slider(painter: QPainter, x: float, height: float) -> None:
    painter.fillRect(QRectF(x - 2, 0, 4, height), QColor(0, 0, 0, 40))
    painter.fillRect(QRectF(x - 1, 0, 2, height), QColor("white"))
    centre = QPointF(x, height / 2)
    painter.setPen(QColor(0, 0, 0, 70))
    painter.setBrush(QColor("white"))
    painter.drawEllipse(centre, 15, 15)
    painter.setPen(QPen(SHADE, 1.8, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
    for way in (-1, 1):
        chevron = ((4, -4), (8, 0), (4, 4))
        painter.drawPolyline([centre + QPointF(way * dx, dy) for dx, dy in chevron])


def _paint_caption(painter: QPainter, area: QRectF, text: str, at_right: bool) -> None:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(area.width() / 2) - 40)
    pill = QRectF(MARGIN, MARGIN, metrics.horizontalAdvance(text) + 20, metrics.height() + 8)
    if at_right:
        pill.moveRight(area.right() - MARGIN)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(SHADE)
    painter.drawRoundedRect(pill, pill.height() / 2, pill.height() / 2)
    painter.setPen(QColor("white"))
    painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)


def _paint_map(painter: QPainter, area: QRectF, overview: QImage, viewport: Viewport) -> None:
    """The whole picture in a corner, with a frame around the part in view."""
    size = QSizeF(*viewport.picture).scaled(MAP_SIZE, Qt.AspectRatioMode.KeepAspectRatio)
    whole = QRectF(QPointF(MARGIN, area.bottom() - MARGIN - size.height()), size)
    painter.fillRect(whole.adjusted(-3, -3, 3, 3), SHADE)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(whole, overview)
    left, top, right, bottom = (n * size.width() / viewport.picture[0] for n in viewport.visible)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(SHADE, 3.5), QPen(QColor("white"), 1.5)):
        painter.setPen(pen)
        painter.drawRect(QRectF(whole.x() + left, whole.y() + top, right - left, bottom - top))
