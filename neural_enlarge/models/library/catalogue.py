"""The community models that can be downloaded from their authors' pages."""

import json
from dataclasses import dataclass
from functools import cache

from neural_enlarge.errors import ModelError
from neural_enlarge.locations import resource


@dataclass(frozen=True)
class CatalogueEntry:
    name: str  # its name in the library once it is downloaded
    purpose: str
    menu: str | None  # its title in the main model menu, or None if only the browser has it
    architecture: str
    scale: int
    multiply_adds: int  # for each input pixel
    author: str
    licence: str
    url: str
    size: int  # bytes
    sha256: str

    @property
    def size_text(self) -> str:
        return f"{self.size / 1e6:.0f} MB"

    @property
    def relative_time(self) -> float:
        """Its arithmetic on a given picture, as a multiple of the catalogue's quickest model's."""
        return self.multiply_adds / min(entry.multiply_adds for entry in catalogue())

    @property
    def speed_text(self) -> str:
        times = round(self.relative_time)
        return "quickest" if times <= 1 else f"{times}x slower"


@cache
def catalogue() -> tuple[CatalogueEntry, ...]:
    stored = json.loads(resource("catalogue.json").read_bytes())
    return tuple(CatalogueEntry(**entry) for entry in stored["models"])


def catalogue_entry(name: str) -> CatalogueEntry:
    for entry in catalogue():
        if entry.name.casefold() == name.casefold():
            return entry
    raise ModelError(f"the catalogue has no model called {name!r}: see `neural-enlarge models`")
