"""A rectangle of pixels."""

from typing import NamedTuple

from neural_enlarge.measures import Size


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def size(self) -> Size:
        return self.width, self.height

    def grown(self, margin: int) -> Box:
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def scaled(self, scale: int) -> Box:
        return Box(self.left * scale, self.top * scale, self.right * scale, self.bottom * scale)

    def reduced(self, factor: int) -> Box:
        """The cells that this box touches, on a grid of `factor` pixels."""
        right, bottom = -(-self.right // factor), -(-self.bottom // factor)
        return Box(self.left // factor, self.top // factor, right, bottom)

    def overlap(self, other: Box) -> Box:
        """The part in both. If there is none, its width or height is not positive."""
        return Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def strips(self, rows: int) -> list[Box]:
        tops = range(self.top, self.bottom, rows)
        return [self._replace(top=top, bottom=min(top + rows, self.bottom)) for top in tops]

    def within(self, outer: Box) -> tuple[slice, slice]:
        """The index of this box in an array that holds `outer`."""
        return (
            slice(self.top - outer.top, self.bottom - outer.top),
            slice(self.left - outer.left, self.right - outer.left),
        )
