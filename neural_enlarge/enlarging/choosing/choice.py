"""The model and the damage level for a picture."""

from typing import NamedTuple

from neural_enlarge.enlarging.choosing.judge import WORST_DAMAGE, Condition, judge
from neural_enlarge.enlarging.choosing.pixel_art import is_pixel_art
from neural_enlarge.models.library.library import AUTO, PIXELS, load_model
from neural_enlarge.pictures.picture import Picture

# About JPEG quality 80, or noise of 3 levels. Here the two models still look alike.
RESTORE_FROM = 0.38
# Under this, about JPEG quality 90, a judged level is more often texture than artefacts.
_LEAST_JUDGED_NOISE = 0.4
_LEVEL_STEPS = 20  # small pictures share tiles only at equal levels


class Choice(NamedTuple):
    model: str  # never "auto"
    level: float  # 0 (clean) to 1


def choose(picture: Picture, model: str, denoise: float | None) -> Choice:
    """Resolve the model `auto`, and a `denoise` of None, by the first frame."""
    if model == AUTO and is_pixel_art(picture.frames[0]):
        model = PIXELS
    if model != AUTO and not load_model(model).takes_level:
        return Choice(model, 0.0)
    if model != AUTO and denoise is not None:
        return Choice(model, denoise)
    condition = _condition(picture)
    if model == AUTO:
        model = "restore" if condition.damage >= RESTORE_FROM else "standard"
    if denoise is None:
        level = condition.damage if load_model(model).restores else condition.noise
        denoise = round(level * _LEVEL_STEPS) / _LEVEL_STEPS
    return Choice(model, denoise)


def _condition(picture: Picture) -> Condition:
    """The file's own compression is the least that it can have suffered."""
    damage, noise = judge(picture.frames[0]) or (0.0, 0.0)
    noise = noise if noise >= _LEAST_JUDGED_NOISE else 0.0
    return Condition(max(damage, picture.damage / WORST_DAMAGE), max(noise, picture.damage))
