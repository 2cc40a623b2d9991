"""One picture in the queue."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neural_enlarge.batch.events import Result
from neural_enlarge.batch.source import Source
from neural_enlarge.enlarging.sizing import layout

Options = tuple[tuple[str, Any], ...]  # sorted pairs, which unlike a dict can be a key


@dataclass(slots=True, eq=False)
class Item:
    """Only `own` changes in place. A new result makes a new item."""

    source: Source
    own: Options = ()  # what it has in place of the queue's settings
    result: Result | None = None
    again: bool = False  # to be made anew even if its result is there
    tags: tuple[str, ...] = field(init=False)  # what it is counted and filtered by; status first

    def __post_init__(self) -> None:
        self.tags = _tags(self.result) if self.result else ("waiting",)

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def output(self) -> Path | None:
        return self.result.output if self.result else None

    @property
    def status(self) -> str:
        return self.tags[0]


def _tags(result: Result) -> tuple[str, ...]:
    noted = ("noted",) if result.notes else ()
    if result.status != "done":
        return result.status, *noted
    before, after, settings = result.source_size, result.output_size, result.settings
    if before and settings and settings.fit:  # a crop or a border is no change of scale
        after = layout(before, settings).scaled
    change = "enlarged"
    if before and after and after <= before:
        change = "same size" if after == before else "reduced"
    return "done", change, *noted
