"""One model's before and after. Imports NumPy, so only background threads import it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtGui import QImage, QPainter

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.enlarging.choosing.choice import Choice
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.enlarging.scheduler import Priority
from neural_enlarge.gui.preview.rendering import stretched
from neural_enlarge.gui.preview.viewport import Box
from neural_enlarge.measures import Size
from neural_enlarge.pictures.picture import Picture, size_of
from neural_enlarge.settings import Settings

CONTEXT = 12  # source pixels around the spot, so that its edges are not the model's edges
CANDIDATES = 12  # each way


def before_and_after(
    enlarger: Enlarger,
    picture: Picture,
    area: Sequence[float],
    size: Size,
    settings: Settings,
    choice: Choice,
    cancel: CancelToken,
) -> QImage:
    """The most detailed spot of an area, by bicubic and by the model, each of `size`."""
    frame, scale = picture.frames[0], int(settings.scale or 1)
    wanted = math.ceil(size[0] / scale), math.ceil(size[1] / scale)
    left, top, right, bottom = spot = detailed_spot(frame, area, wanted)
    # Only a cutting is enlarged: a heavy model would otherwise compute a whole tile.
    x, y = max(0, left - CONTEXT), max(0, top - CONTEXT)
    cutting = replace(picture, frames=(frame[y : bottom + CONTEXT, x : right + CONTEXT],))
    box = (left - x) * scale, (top - y) * scale, (right - x) * scale, (bottom - y) * scale
    pixels = enlarger.region(
        cutting, settings, box, cancel=cancel, choice=choice, priority=Priority.THUMBNAIL
    )
    width, height = shown = size_of(pixels)
    image = QImage(2 * width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill("white")
    with QPainter(image) as painter:
        painter.drawImage(0, 0, stretched(picture, spot, shown))
        after = replace(picture, frames=(pixels,))
        painter.drawImage(width, 0, stretched(after, (0, 0, width, height), shown))
    return image


def detailed_spot(frame: np.ndarray, area: Sequence[float], size: Size) -> Box:
    """A box of `size`, or of the frame's if that is smaller. `area` is in fractions."""
    width, height = map(min, size, size_of(frame), strict=True)

    def starts(near: float, far: float, length: int, side: int) -> set[int]:
        places = np.linspace(near * length, max(near * length, far * length - side), CANDIDATES)
        return {min(int(place), length - side) for place in places}

    def detail(corner: tuple[int, int]) -> float:
        part = frame[corner[1] :, corner[0] :][:height, :width].astype(np.float32)
        return float(sum(np.abs(np.diff(part, axis=axis)).sum() for axis in (0, 1)))

    lefts = starts(area[0], area[2], frame.shape[1], width)
    tops = starts(area[1], area[3], frame.shape[0], height)
    left, top = max(sorted((x, y) for x in lefts for y in tops), key=detail)
    return left, top, left + width, top + height
