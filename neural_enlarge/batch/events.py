"""What a batch tells its front. Megapixels are always those of the results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from neural_enlarge.batch.source import Source
from neural_enlarge.measures import Size
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.engines.devices.device import Device

State = Literal["working", "paused", "watching"]


@dataclass(frozen=True, slots=True)
class Result:
    """How one picture ended."""

    source: Path
    output: Path | None  # None when it failed
    status: Literal["done", "skipped", "failed"]
    reason: str | None = None  # why it failed or was skipped
    notes: tuple[str, ...] = ()  # changes that the user did not ask for
    seconds: float = 0.0  # reading, network and writing, without waits between them
    network_seconds: float = 0.0
    source_size: Size | None = None
    output_size: Size | None = None
    subpixel: str | None = None  # None where the network did not run
    model: str | None = None  # the one used, which is never "auto"
    denoise: float | None = None  # the level used
    bytes: int | None = None  # of the result's file
    settings: Settings | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Started:
    """The engine is ready. A batch with nothing to enlarge never opens it."""

    device: Device
    pictures: int
    estimated_seconds: float  # 0 for a job too brief to estimate


@dataclass(frozen=True)
class Added:
    """Pictures have arrived or changed in a watched folder. One may come more than once."""

    sources: tuple[Source, ...]


@dataclass(frozen=True)
class InTheWay:
    """Our own results from other settings lie where new ones belong. See `Batch.resolve`."""

    outputs: list[Path]


@dataclass(frozen=True)
class Notice:
    """Something about the whole batch that the user should know, such as a disk too small."""

    message: str


@dataclass(frozen=True)
class Progress:
    """Where the batch stands. Sent about ten times a second, and when its state changes."""

    state: State
    ended: int
    total: int
    fraction: float  # of the work, by pixels
    current: Path | None  # the source in the network now
    current_fraction: float
    megapixels_per_second: float  # over the last few seconds
    pictures_per_minute: float
    seconds_left: float | None
    subpixel: str
    by_subpixel: Mapping[str, float] = field(default_factory=dict)  # the network's own rate


@dataclass(frozen=True)
class Summary:
    done: int
    skipped: int
    failed: int
    seconds: float
    megapixels_per_second: float  # while working: without start-up, pauses and waits for files
    device: str | None  # its id; None when the engine was not needed


Event = Started | Added | InTheWay | Notice | Progress | Result
