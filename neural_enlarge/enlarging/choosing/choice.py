"""The model and the damage level for a picture."""

from typing import NamedTuple

from neural_enlarge.models.library.library import AUTO
from neural_enlarge.pictures.picture import Picture


class Choice(NamedTuple):
    model: str  # never "auto"
    level: float  # 0 (clean) to 1


def choose(picture: Picture, model: str, denoise: float | None) -> Choice:
    """Resolve the model `auto`, and a `denoise` of None."""
    level = picture.damage if denoise is None else denoise
    return Choice("standard" if model == AUTO else model, level)
