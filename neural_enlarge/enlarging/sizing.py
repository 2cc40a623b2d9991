"""How large a picture becomes, what of it is saved, and which scales take it there."""

import math
from collections.abc import Collection
from itertools import combinations_with_replacement, count
from typing import NamedTuple

from neural_enlarge.enlarging.box import Box
from neural_enlarge.measures import Size
from neural_enlarge.pictures.notes import Note
from neural_enlarge.settings import Settings

LARGEST_PACKED_SIDE = 160  # smaller pictures run together
KEPT_SIZE_NOTE = Note("already large enough, so its size is kept")


class Layout(NamedTuple):
    scaled: Size  # of the whole picture, once resized
    window: Box  # what is saved of that: less for a crop, more with padding

    @property
    def is_padded(self) -> bool:
        return self.window.width > self.scaled[0] or self.window.height > self.scaled[1]

    @property
    def kept_share(self) -> float:
        """How much of the picture a crop leaves."""
        return min(math.prod(self.window.size) / math.prod(self.scaled), 1)

    @property
    def view(self) -> tuple[float, float, float, float]:
        """The window, in fractions of the picture."""
        (width, height), (left, top, right, bottom) = self
        return left / width, top / height, right / width, bottom / height


def layout(size: Size, settings: Settings) -> Layout:
    """A box is met even by reducing. Other goals keep a picture that already meets them."""
    box = _box(size, settings)
    if box is None:
        scaled = _scaled(size, max(_factor(size, settings), 1))
        return Layout(scaled, Box(0, 0, *scaled))
    factors = box[0] / size[0], box[1] / size[1]
    scaled = _scaled(size, max(factors) if settings.fit == "crop" else min(factors))
    if settings.fit not in ("crop", "pad"):
        return Layout(scaled, Box(0, 0, *scaled))
    position = settings.crop_position if settings.fit == "crop" else 0.5
    left, top = (_rounded((have - want) * position) for have, want in zip(scaled, box, strict=True))
    return Layout(scaled, Box(left, top, left + box[0], top + box[1]))


def target_size(size: Size, settings: Settings) -> Size:
    """The size that is saved."""
    return layout(size, settings).window.size


def is_unchanged(size: Size, settings: Settings) -> bool:
    """Whether a frame of this size comes out with the very same pixels."""
    is_reworked = settings.scale == 1 or settings.normal_map
    return not is_reworked and layout(size, settings) == (size, (0, 0, *size))


def kept_size_notes(settings: Settings) -> tuple[Note, ...]:
    """For a picture that is unchanged. One that fits a box is just what was asked for."""
    return () if settings.size or settings.fit else (KEPT_SIZE_NOTE,)


def scales_for(size: Size, target: Size, available: Collection[int]) -> tuple[int, ...]:
    """The fewest passes that reach the target, overshooting least. The cheap ones come first."""
    needed = max(target[0] / size[0], target[1] / size[1])
    for passes in count():
        chains = combinations_with_replacement(sorted(available), passes)
        if enough := [scales for scales in chains if math.prod(scales) >= needed]:
            break
    return min(enough, key=math.prod)


def _box(size: Size, settings: Settings) -> Size | None:
    """The pixels to fit into. Paper is turned with the picture."""
    if settings.paper and settings.fit and (dpi := settings.output_dpi):
        short, long = (max(_rounded(inches * dpi), 1) for inches in settings.paper)
        return (long, short) if size[0] > size[1] else (short, long)
    return settings.box


def _factor(size: Size, settings: Settings) -> float:
    if settings.scale:
        return settings.scale
    if settings.paper and settings.output_dpi:
        short, long = settings.paper
        return settings.output_dpi * max(short / min(size), long / max(size))
    goals = (settings.long_edge, max(size)), (settings.width, size[0]), (settings.height, size[1])
    return next(goal / side for goal, side in goals if goal)


def _scaled(size: Size, factor: float) -> Size:
    return max(_rounded(size[0] * factor), 1), max(_rounded(size[1] * factor), 1)


def _rounded(length: float) -> int:
    """Halves round up, whichever side of them the float falls on."""
    return math.floor(length + 0.5 + 1e-9)
