"""Paints a scene."""

from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, QRegion
from PySide6.QtWidgets import QWidget

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.preview.canvas import Canvas
from neural_enlarge.gui.preview.scene import Scene, Side
from neural_enlarge.gui.preview.viewport import Patch, Viewport

MARGIN = 12
MAP_SIZE = QSizeF(96, 72)
SHADE = QColor(16, 17, 24, 190)
STALE_VEIL = 130  # of 255


def paint_scene(painter: QPainter, on: QWidget, scene: Scene, viewport: Viewport | None) -> None:
    area, ratio, canvas = QRectF(on.rect()), on.devicePixelRatioF(), scene.canvas
    if viewport is None or canvas is None:
        painter.fillRect(area, QColor(theme.colours().canvas))
        painter.setPen(QColor(theme.colours().muted))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(area.adjusted(48, 0, -48, 0), flags, scene.message)
        return
    cells, has_slider = scene.cells(on.size()), scene.layout == "slider"
    sides = [Side(tr("Original"), True)] * len(cells) if scene.original_held else scene.sides
    painter.fillRect(area, QColor(theme.colours().line))
    for cell in cells:
        painter.fillRect(cell, QColor(theme.colours().canvas))
    width, height = viewport.pane
    split = round(width * scene.split)
    for index, (cell, side) in enumerate(zip(cells, sides, strict=False)):
        start, end = ((0, split), (split, width))[index] if has_slider else (0, width)
        painter.save()
        painter.scale(1 / ratio, 1 / ratio)  # to device pixels
        painter.translate((cell.topLeft() * ratio).toPoint())
        clip = QRegion(start, 0, end - start, height) & _rounded(viewport.on_screen(viewport.whole))
        _paint_side(painter, clip, scene, canvas, side, viewport, ratio)
        _paint_crop(painter, clip, canvas, viewport, ratio)
        painter.restore()
    painter.setRenderHints(QPainter.RenderHint.Antialiasing)
    if has_slider and not scene.original_held:
        _paint_slider(painter, split / ratio, area.height())
    for index, (cell, side) in enumerate(zip(cells, sides, strict=False)):
        half = QRectF(index * area.width() / 2, 0, area.width() / 2, area.height())
        at_right = index == 1 and len(cells) == 2
        _paint_caption(painter, half if has_slider else cell, side.caption, at_right)
    if not viewport.shows_all and scene.layout != "four":
        _paint_map(painter, area, scene, canvas, viewport)


def _paint_side(
    painter: QPainter,
    clip: QRegion,
    scene: Scene,
    canvas: Canvas,
    side: Side,
    viewport: Viewport,
    ratio: float,
) -> None:
    """The best image at hand for each spot. Images never overlap, since alpha would add up."""
    painter.setClipRegion(clip)
    painter.fillRect(clip.boundingRect(), _checkerboard(round(8 * ratio)))
    # From 200% on, a result's own pixels show as squares. So do the original's real ones.
    uncovered = rest = _paint_patch(painter, clip, side.patch, viewport, viewport.zoom < 2)
    rest = _paint_patch(painter, rest, side.stale, viewport, viewport.zoom < 2)
    if original := scene.original:
        has_squares = viewport.on_screen(original.box).width() >= 2 * original.image.width()
        rest = _paint_patch(painter, rest, original, viewport, not has_squares)
    rest = _paint_patch(painter, rest, Patch(scene.overview, canvas.picture), viewport, True)
    painter.setClipRegion(rest)
    painter.fillRect(clip.boundingRect(), scene.background)
    if not side.is_original:
        veil = QColor(theme.colours().canvas)
        veil.setAlpha(STALE_VEIL)
        painter.setClipRegion(uncovered & _rounded(viewport.on_screen(canvas.saved)))
        painter.fillRect(clip.boundingRect(), veil)


def _paint_patch(
    painter: QPainter, clip: QRegion, patch: Patch | None, viewport: Viewport, smooth: bool
) -> QRegion:
    """Returns what is left of the clip."""
    if patch is None:
        return clip
    whole = viewport.on_screen(patch.box)
    shown = whole & QRectF(clip.boundingRect())
    if shown.isEmpty():
        return clip
    across, down = patch.image.width() / whole.width(), patch.image.height() / whole.height()
    corner = shown.topLeft() - whole.topLeft()
    source = QRectF(
        corner.x() * across, corner.y() * down, shown.width() * across, shown.height() * down
    )
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
    painter.setClipRegion(clip)
    painter.drawImage(shown, patch.image, source)
    return clip - QRegion(_rounded(shown))


def _rounded(area: QRectF) -> QRect:
    """Edge by edge, so that areas which meet leave no gap."""
    left, top, right, bottom = map(round, (area.left(), area.top(), area.right(), area.bottom()))
    return QRect(left, top, right - left, bottom - top)


def _paint_crop(
    painter: QPainter, clip: QRegion, canvas: Canvas, viewport: Viewport, ratio: float
) -> None:
    """Shades what will be cut, and draws a line around the rest."""
    if canvas.is_cropped:
        kept, line = _rounded(viewport.on_screen(canvas.saved)), round(2 * ratio)
        painter.setClipRegion(clip - QRegion(kept))
        painter.fillRect(clip.boundingRect(), SHADE)
        painter.fillRect(kept.adjusted(-line, -line, line, line), QColor("white"))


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


def _paint_caption(painter: QPainter, cell: QRectF, text: str, at_right: bool) -> None:
    metrics, room = painter.fontMetrics(), int(cell.width()) - MARGIN - 24
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, room)
    pill = QRectF(0, 0, metrics.horizontalAdvance(text) + 20, metrics.height() + 8)
    pill.moveTopLeft(cell.topLeft() + QPointF(MARGIN, MARGIN))
    if at_right:
        pill.moveRight(cell.right() - MARGIN)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(SHADE)
    painter.drawRoundedRect(pill, pill.height() / 2, pill.height() / 2)
    painter.setPen(QColor("white"))
    painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)


def _paint_map(
    painter: QPainter, area: QRectF, scene: Scene, canvas: Canvas, viewport: Viewport
) -> None:
    """The whole picture in a corner, with a frame around the part in view."""
    size = QSizeF(*canvas.size).scaled(MAP_SIZE, Qt.AspectRatioMode.KeepAspectRatio).toSize()
    small = Viewport(canvas.size, (size.width(), size.height()), size.width() / canvas.size[0])
    whole = QRect(0, 0, *small.pane)
    painter.translate(MARGIN, area.bottom() - MARGIN - size.height())
    painter.fillRect(whole.adjusted(-3, -3, 3, 3), SHADE)
    padding = _paint_patch(
        painter, QRegion(whole), Patch(scene.overview, canvas.picture), small, True
    )
    painter.setClipRegion(padding)
    painter.fillRect(whole, scene.background)
    _paint_crop(painter, QRegion(whole), canvas, small, 0)
    painter.setClipping(False)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(SHADE, 3.5), QPen(QColor("white"), 1.5)):
        painter.setPen(pen)
        painter.drawRect(small.on_screen(viewport.visible))
