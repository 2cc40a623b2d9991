"""Where the picture and the saved part of it lie, when a result is cropped or padded."""

from dataclasses import dataclass, replace

from neural_enlarge.enlarging.sizing import Layout
from neural_enlarge.gui.preview.viewport import Area, Box
from neural_enlarge.measures import Size


@dataclass(frozen=True)
class Canvas:
    """All that the view can show: the whole enlarged picture, with any padding around it."""

    size: Size
    picture: Box
    saved: Box

    @classmethod
    def of(cls, layout: Layout) -> Canvas:
        (width, height), (left, top, right, bottom) = layout
        x, y = max(0, -left), max(0, -top)
        size = x + max(width, right), y + max(height, bottom)
        return cls(size, (x, y, x + width, y + height), (left + x, top + y, right + x, bottom + y))

    @property
    def slack(self) -> tuple[int, int]:
        """How much a crop cuts, across and down."""
        left, top, right, bottom = self.saved
        return self.size[0] - (right - left), self.size[1] - (bottom - top)

    @property
    def is_cropped(self) -> bool:
        return any(self.slack)

    @property
    def crop_position(self) -> float:
        """As `Settings.crop_position` has it."""
        axis = int(self.slack[1] > self.slack[0])
        return self.saved[axis] / self.slack[axis]

    def with_crop_moved(self, dx: float, dy: float) -> Canvas:
        left, top, right, bottom = self.saved
        x = min(max(round(left + dx), 0), self.slack[0])
        y = min(max(round(top + dy), 0), self.slack[1])
        return replace(self, saved=(x, y, x + right - left, y + bottom - top))

    def place_of(self, layout: Layout) -> Area:
        """Where a result of another size or crop lies, so that the same things coincide."""
        (width, height), (left, top, right, bottom) = layout
        x, y, far_x, far_y = self.picture
        across, down = (far_x - x) / width, (far_y - y) / height
        return x + left * across, y + top * down, x + right * across, y + bottom * down
