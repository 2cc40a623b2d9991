"""One file on its way through a batch."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neural_enlarge.batch.events import Result
from neural_enlarge.batch.ledger.ledger import Entry
from neural_enlarge.batch.ledger.settings_hash import SettingsHash
from neural_enlarge.batch.paths import Stamp
from neural_enlarge.batch.planning.destinations import Place
from neural_enlarge.batch.planning.permissions import Access
from neural_enlarge.batch.source import Request, Source
from neural_enlarge.enlarging.passes import can_share_tiles
from neural_enlarge.errors import reason_for
from neural_enlarge.measures import Size
from neural_enlarge.pictures.formats import estimate_bytes, format_notes
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.batch.planning.conversion import Conversion
    from neural_enlarge.pictures.picture import Header

PAGES_AT_ONCE = 3  # of a comic, each as source and as result
SMALL_RESULT_PIXELS = 640**2


@dataclass(slots=True, eq=False)
class Task:
    request: Request
    settings_hash: SettingsHash
    redo_up_to: int  # the ledger's last row that does not count as done
    real_source: str
    stamp: Stamp  # the source's
    access: Access
    conversions: tuple[Conversion, ...]  # one, or one for each page of a comic
    place: Place
    extension: str

    name: str = ""
    label: str | None = None  # the model, where the name says it to tell two results apart
    replacing: Stamp | None = None  # the file under that name, which may be replaced

    pixels: int = field(init=False)  # of the result, unless it is a copy
    source_bytes: int = field(init=False)  # in memory
    result_bytes: int = field(init=False)
    is_small: bool = field(init=False)  # then it is quicker in a group

    def __post_init__(self) -> None:
        at_once = PAGES_AT_ONCE if self.is_comic else 1
        self.pixels = sum(each.pixels for each in self.conversions if not each.copies)
        self.source_bytes = at_once * max(each.source_bytes for each in self.conversions)
        self.result_bytes = at_once * max(each.result_bytes for each in self.conversions)
        self.is_small = (
            not self.is_comic
            and len(self.header.sizes) == 1
            and self.pixels <= SMALL_RESULT_PIXELS
            and can_share_tiles(self.header.size, self.settings)
        )

    @property
    def source(self) -> Source:
        return self.request.source

    @property
    def settings(self) -> Settings:
        return self.request.settings

    @property
    def header(self) -> Header:
        return self.conversions[0].header

    @property
    def is_comic(self) -> bool:
        return self.conversions[0].entry is not None

    @property
    def copies(self) -> bool:
        return not self.pixels

    @property
    def resizes(self) -> bool:
        return self.conversions[0].sizes[0] != self.header.size

    @property
    def sizes(self) -> tuple[Size, ...]:
        """Of the result's frames or pages."""
        return tuple(size for each in self.conversions for size in each.sizes)

    @property
    def input_sizes(self) -> list[Size]:
        """Of the frames that go through the network."""
        enlarged = (each for each in self.conversions if not each.copies)
        return [size for each in enlarged for size in each.header.sizes[: len(each.sizes)]]

    @property
    def notes(self) -> tuple[str, ...]:
        """Those that are known beforehand."""
        notes = (format_notes(each.header, each.format, self.settings) for each in self.conversions)
        return tuple(dict.fromkeys(note for some in notes for note in some))

    @property
    def file_bytes(self) -> int:
        """The result's likely size on the disk."""
        if self.copies:
            return self.stamp.size
        size = sum(
            estimate_bytes(c.header, c.sizes, c.format, self.settings) for c in self.conversions
        )
        return min(size, self.settings.max_file_size or size)

    @property
    def output(self) -> Path:
        return self.place.folder / self.name

    @property
    def real_output(self) -> str:
        return self.place.real_path(self.name)

    @property
    def wanted(self) -> str:
        """The real path that the result gets if nothing is in the way."""
        return self.place.real_path(self.place.name(self.extension))

    def matches(self, entry: Entry) -> bool:
        """Whether that result was made with this task's settings."""
        return self.settings_hash.matches(entry)

    def skipped(self, entry: Entry) -> Result:
        return skipped(self.request, self.output, entry)

    def failed(self, error: Exception) -> Result:
        return failed(self.request, error, source_size=self.header.size, output_size=self.sizes[0])


def recorded(entry: Entry) -> dict[str, Any]:
    """The fields of a `Result` that the ledger keeps."""
    kept = ("source_size", "output_size", "model", "denoise")
    return {name: getattr(entry, name) for name in kept} | {"bytes": entry.output_file.stamp.size}


def skipped(request: Request, output: Path, entry: Entry) -> Result:
    path, settings, fields = request.source.path, request.settings, recorded(entry)
    if entry.version == 1 and entry.source_size != entry.output_size:  # it recorded no model
        fields["model"] = "standard" if settings.model == "auto" else settings.model
    return Result(path, output, "skipped", "already done", settings=settings, **fields)


def failed(request: Request, error: Exception, **fields: Any) -> Result:
    reason = " ".join(reason_for(error).split())
    return Result(request.source.path, None, "failed", reason, settings=request.settings, **fields)
