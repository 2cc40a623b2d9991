"""A picture to enlarge, as it is given to a batch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from neural_enlarge.settings import Settings


@dataclass(frozen=True, slots=True)
class Source:
    """A file, and how it was given, which decides where its result goes."""

    path: Path
    root: Path | None = None  # the folder that it was found in; None if it was given by itself
    nested: bool = False  # other folders were given too, so its root's name is kept in the output
    pasted: bool = False  # the file is the app's own copy, so nothing is saved beside it

    def to_data(self) -> dict[str, Any]:
        """Plain data for `json`, which stays right in another working directory."""
        root = self.root and str(self.root.absolute())
        path = str(self.path.absolute())
        return {"path": path, "root": root, "nested": self.nested, "pasted": self.pasted}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Source:
        root = Path(data["root"]) if data.get("root") else None
        return cls(Path(data["path"]), root, bool(data.get("nested")), bool(data.get("pasted")))


class Request(NamedTuple):
    source: Source
    settings: Settings
    again: bool = False  # also if its result is up to date
