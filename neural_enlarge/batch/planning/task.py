"""One picture on its way through a batch."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from neural_enlarge.batch.events import Result, Size
from neural_enlarge.batch.paths import Stamp
from neural_enlarge.batch.planning.destinations import Place
from neural_enlarge.batch.planning.sources import Source
from neural_enlarge.errors import EnlargeError

if TYPE_CHECKING:
    from neural_enlarge.pictures.formats import OutputFormat
    from neural_enlarge.pictures.picture import Header, Picture

_log = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class Task:
    source: Source
    real_source: str
    stamp: Stamp  # the source's
    header: "Header"
    format: "OutputFormat"
    sizes: tuple[Size, ...]  # of the result's frames
    place: Place
    copies: bool  # it meets the goal already, and its own bytes are the result

    name: str = ""
    replacing: Stamp | None = None  # the file under that name, which may be replaced

    picture: "Picture | None" = None
    subpixel: str | None = None
    seconds: float = 0.0
    network_seconds: float = 0.0

    @property
    def output(self) -> Path:
        return self.place.folder / self.name

    @property
    def wanted(self) -> str:
        """The real path that the result gets if nothing is in the way."""
        return self.place.real_path(self.place.name(self.format.extension))

    @property
    def pixels(self) -> int:
        return sum(width * height for width, height in self.sizes)

    @property
    def network_pixels(self) -> int:
        return 0 if self.copies else self.pixels

    @property
    def source_bytes(self) -> int:
        pixels = sum(width * height for width, height in self.header.sizes)
        return pixels * self.header.bytes_per_pixel

    @property
    def result_bytes(self) -> int:
        """The memory of the result, with what its encoder needs."""
        largest = max(width * height for width, height in self.sizes)
        return self.pixels * self.header.bytes_per_pixel + largest * self.format.working_bytes

    def done(self, notes: tuple[str, ...]) -> Result:
        times = self.seconds, self.network_seconds
        sizes = self.header.size, self.sizes[0]
        path = self.source.path
        return Result(path, self.output, "done", None, notes, *times, *sizes, self.subpixel)

    def skipped(self) -> Result:
        return skipped(self.source, self.output, self.header.size, self.sizes[0])

    def failed(self, error: Exception) -> Result:
        return failed(self.source, error, self.header.size, self.sizes[0])


def skipped(source: Source, output: Path, size: Size, output_size: Size) -> Result:
    reason = "already done"
    return Result(source.path, output, "skipped", reason, source_size=size, output_size=output_size)


def failed(
    source: Source, error: Exception, size: Size | None = None, output_size: Size | None = None
) -> Result:
    reason = " ".join(reason_for(error).split())
    return Result(source.path, None, "failed", reason, source_size=size, output_size=output_size)


def reason_for(error: Exception) -> str:
    if isinstance(error, EnlargeError):
        return str(error)
    if isinstance(error, OSError):
        return error.strerror.lower() if error.strerror else str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    _log.info("unexpected error", exc_info=error)
    return f"unexpected error: {type(error).__name__}: {error}"
