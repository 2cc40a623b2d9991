"""Where the source's pixels lie in the result, once turned, resized, and cropped or padded."""

import math
from dataclasses import dataclass, replace

from neural_enlarge.measures import Size
from neural_enlarge.pictures.picture import View

Pair = tuple[float, float]


@dataclass(frozen=True)
class Placement:
    """Metadata counts in the pixels as they were stored, from the top left corner."""

    source: Size  # upright
    orientation: int
    view: View
    size: Size

    @property
    def scale(self) -> Pair:
        """The result's pixels for one of the source's, across and down the result."""
        left, top, right, bottom = self.view
        return (
            self.size[0] / (self.source[0] * (right - left)),
            self.size[1] / (self.source[1] * (bottom - top)),
        )

    @property
    def stored(self) -> Pair:
        return self.turned(*self.source)

    def turned(self, across: float, down: float) -> Pair:
        return (down, across) if self.orientation in (5, 6, 7, 8) else (across, down)

    def lengths(self, across: float, down: float) -> Pair:
        across, down = self.turned(across, down)
        return across * self.scale[0], down * self.scale[1]

    def fractions(self, x: float, y: float) -> Pair:
        """A point that is given, and returned, in fractions of the width and height."""
        x, y = self.turned(x, y)
        x = 1 - x if self.orientation in (2, 3, 6, 7) else x
        y = 1 - y if self.orientation in (3, 4, 7, 8) else y
        left, top, right, bottom = self.view
        return (x - left) / (right - left), (y - top) / (bottom - top)

    def point(self, x: float, y: float) -> Pair:
        x, y = self.fractions(x / self.stored[0], y / self.stored[1])
        return x * self.size[0], y * self.size[1]

    def as_declared(self, width: float, height: float) -> Placement:
        """For tags that count in another size, which an editor left behind when it resized."""
        shape = self.stored[0] / self.stored[1]
        if not (min(width, height) >= 1 and math.isclose(width / height, shape, rel_tol=0.01)):
            return self
        across, down = self.turned(width, height)
        return replace(self, source=(round(across), round(down)))

    def subject(self, values: list[float]) -> list[int]:
        """EXIF's point, circle or rectangle around a centre. Empty if it was cropped away."""
        if len(values) < 2 or not all(map(math.isfinite, values)):
            return []
        x, y = self.point(*values[:2])
        if not (0 <= x <= self.size[0] and 0 <= y <= self.size[1]):
            return []
        sides = values[2:4]
        extent = self.lengths(sides[0], sides[-1])[: len(sides)] if sides else ()
        return [round(min(abs(value), 65535)) for value in (x, y, *extent)]
