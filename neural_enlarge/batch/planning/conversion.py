"""What becomes of one picture or page, known from its header."""

from typing import NamedTuple

from neural_enlarge.enlarging.sizing import is_unchanged, target_size
from neural_enlarge.measures import Size
from neural_enlarge.pictures.formats import OutputFormat, can_copy, choose_format, frames_kept
from neural_enlarge.pictures.picture import Header
from neural_enlarge.settings import Settings


class Conversion(NamedTuple):
    header: Header
    format: OutputFormat
    sizes: tuple[Size, ...]  # of the result's frames
    copies: bool  # it meets the goal already, and its own bytes are the result
    entry: int | None = None  # of a comic's page: its place in the archive

    @classmethod
    def of(cls, header: Header, settings: Settings, entry: int | None = None) -> "Conversion":
        format = choose_format(header, settings)
        kept = header.sizes[: frames_kept(header, format)]
        sizes = tuple(target_size(size, settings) for size in kept)
        meets_goal = all(is_unchanged(size, settings) for size in kept)
        return cls(header, format, sizes, meets_goal and can_copy(header, format, settings), entry)

    @property
    def pixels(self) -> int:
        return sum(width * height for width, height in self.sizes)

    @property
    def source_bytes(self) -> int:
        pixels = sum(width * height for width, height in self.header.sizes)
        return pixels * self.header.bytes_per_pixel

    @property
    def result_bytes(self) -> int:
        """The memory of the result, with what its encoder needs."""
        largest = max(width * height for width, height in self.sizes)
        return self.pixels * self.header.bytes_per_pixel + largest * self.format.working_bytes
