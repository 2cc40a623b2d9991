"""What becomes of one picture or page, known from its header."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from neural_enlarge.batch import comics
from neural_enlarge.enlarging.sizing import is_unchanged, target_size
from neural_enlarge.errors import PictureError
from neural_enlarge.measures import Size, byte_text
from neural_enlarge.pictures.formats import (
    OutputFormat,
    can_copy,
    choose_format,
    estimate_bytes,
    frames_kept,
)
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.picture import Header
from neural_enlarge.settings import Settings


class Conversion(NamedTuple):
    header: Header
    format: OutputFormat
    sizes: tuple[Size, ...]  # of the result's frames
    copies: bool  # it meets the goal already, and its own bytes are the result
    entry: int | None = None  # of a comic's page: its place in the archive
    max_bytes: int | None = None  # of a comic's page: its share of the comic's limit

    @classmethod
    def of(cls, header: Header, settings: Settings, entry: int | None = None) -> Conversion:
        format = choose_format(header, settings)
        kept = header.sizes[: frames_kept(header, format)]
        sizes = tuple(target_size(size, settings) for size in kept)
        meets_goal = all(is_unchanged(size, settings) for size in kept)
        is_filled = settings.fills_transparency and header.channels in (2, 4)
        copies = meets_goal and not is_filled and can_copy(header, format, settings)
        return cls(header, format, sizes, copies, entry, settings.max_file_size)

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


def conversions_of(path: Path, settings: Settings) -> tuple[Conversion, ...]:
    """One for a picture, or one for each page of a comic."""
    if not comics.is_comic(path):
        if (header := read_header(path)) is None:
            raise PictureError("it is not a picture")
        return (Conversion.of(header, settings),)
    with comics.open_comic(path) as archive:
        pages = [Conversion.of(header, settings, at) for at, header in comics.page_headers(archive)]
        if not (limit := settings.max_file_size):
            return tuple(pages)
        room = limit - comics.bytes_beside(archive, {page.entry for page in pages})
    if room < len(pages):
        raise PictureError(f"its other entries alone do not fit in {byte_text(limit)}")
    unlimited = replace(settings, max_file_size=None)
    needs = [estimate_bytes(page.header, page.sizes, page.format, unlimited) for page in pages]
    share = room / sum(needs)
    return tuple(
        Conversion.of(
            page.header, replace(settings, max_file_size=max(1, int(need * share))), page.entry
        )
        for page, need in zip(pages, needs, strict=True)
    )
