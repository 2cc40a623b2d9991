"""Models in plain words."""

import math
from pathlib import Path
from typing import NamedTuple

from neural_enlarge.gui.common.words import tr
from neural_enlarge.models.files import is_model_file
from neural_enlarge.models.library.catalogue import CatalogueEntry, catalogue
from neural_enlarge.models.library.library import AUTO, BUNDLED

_TITLES = {
    "auto": tr("Automatic"),
    "restore": tr("Restore"),
    "standard": tr("Standard"),
    "fast": tr("Fast"),
    "pixels": tr("Pixel art"),
}
_SPEEDS = (4, tr("Quick")), (20, tr("Slower")), (100, tr("Slow")), (math.inf, tr("Very slow"))


class ModelFacts(NamedTuple):
    """What is known of a model once its file has been read."""

    architecture: str = ""
    scales: tuple[int, ...] = ()  # none for a model without a network of its own
    work: float = 0.0  # its arithmetic, as a multiple of the standard model's
    takes_level: bool = False
    problem: str = ""  # why it cannot be read


def entry_for(name: str) -> CatalogueEntry | None:
    return next((entry for entry in catalogue() if entry.name == name), None)


def model_title(name: str) -> str:
    if (entry := entry_for(name)) and entry.menu:
        return tr(entry.menu)
    return _TITLES.get(name) or (Path(name).stem if is_model_file(Path(name)) else name)


def model_purpose(name: str, facts: ModelFacts | None) -> str:
    """Nobody says what an added model is for, so it is described by what it is."""
    if name == AUTO:
        return tr("Repairs damaged pictures, and keeps clean ones true")
    entry = entry_for(name)
    if purpose := entry.purpose if entry else BUNDLED.get(name):
        return tr(purpose)
    if not facts or facts.problem:
        return facts.problem if facts else tr("Reading…")
    return f"{kind_text(facts)}. {speed_text(facts)}"


def kind_text(facts: ModelFacts) -> str:
    if not facts.scales:
        return ""
    scales = ", ".join(f"{scale}×" for scale in facts.scales)
    architecture = tr("Other design") if facts.architecture == "Other" else facts.architecture
    return f"{architecture}, {scales}"


def speed_text(facts: ModelFacts) -> str:
    if facts.problem:
        return ""
    if facts.work < 1.5:
        return tr("Very quick")
    word = next(word for limit, word in _SPEEDS if facts.work < limit)
    return tr("{}: about {:.0f} times Standard's time").format(word, float(f"{facts.work:.2g}"))
