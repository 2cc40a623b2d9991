"""Which model a picture gets, and which of its networks each frame goes through."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from neural_enlarge.enlarging.sizing import LARGEST_PACKED_SIDE, layout, scales_for
from neural_enlarge.errors import SettingsError
from neural_enlarge.measures import Size
from neural_enlarge.models.library.library import AUTO, PIXELS, load_model
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.enlarging.choosing.choice import Choice
    from neural_enlarge.models.spec import ModelSpec
    from neural_enlarge.pictures.picture import Picture

STANDARD = "standard"


def check_model(settings: Settings) -> None:
    """Raise unless the model exists and suits the scale."""
    if 1 not in load_model(settings.model).specs and settings.scale == 1:
        raise SettingsError("scale must be above 1, unless the model is a 1x clean-up model")


def is_quick(settings: Settings) -> bool:
    return load_model(settings.model).is_light


def can_share_tiles(size: Size, settings: Settings) -> bool:
    """Whether pictures of this size are quicker when enlarged together."""
    return max(size) <= LARGEST_PACKED_SIDE and is_quick(settings)


def is_normal_map(picture: Picture, settings: Settings) -> bool:
    return settings.normal_map or bool(picture.header and picture.header.normal_map)


def choice_for(picture: Picture, settings: Settings) -> Choice:
    """The model and the damage level for all tiles, frames and passes of a picture."""
    from neural_enlarge.enlarging.choosing.choice import Choice, choose

    if settings.model == AUTO and settings.strength == 0:  # plain Lanczos, even for pixel art
        return Choice(STANDARD, 0.0)
    if is_normal_map(picture, settings):
        return Choice(without_restoring(choose(picture, settings.model, 0.0).model), 0.0)
    level = None if settings.denoise == "auto" else float(settings.denoise)
    return choose(picture, settings.model, level)


def uses_model(sizes: Iterable[Size], settings: Settings, model: str) -> bool:
    """False where frames of these sizes are only reduced, cut or padded, or get plain Lanczos."""
    if model == PIXELS:
        return any(layout(size, settings).scaled != size for size in sizes)
    return any(passes_for(size, settings, model) for size in sizes)


def without_restoring(model: str) -> str:
    """The model for what has no damage: alpha, normal maps, and an earlier pass's result."""
    return STANDARD if load_model(model).restores else model


def likeliest_model(settings: Settings) -> str:
    """The one to load and to time before any picture is judged."""
    return STANDARD if settings.model == AUTO else settings.model


def passes_for(size: Size, settings: Settings, model: str) -> list[ModelSpec]:
    """In order; none where no network is needed.

    A 1x clean-up model cannot enlarge, so `standard` does that after it.
    """
    if model == PIXELS or settings.strength == 0:
        return []
    scaled = layout(size, settings).scaled
    first, later = load_model(model).specs, load_model(without_restoring(model)).specs
    if 1 in first:
        later = load_model(STANDARD).specs
        cleaning = [first[1]] if max(scaled) > max(size) or settings.scale == 1 else []
        return cleaning + [later[scale] for scale in scales_for(size, scaled, later)]
    scales = scales_for(size, scaled, first)
    return [first[scale] for scale in scales[:1]] + [later.get(n) or first[n] for n in scales[1:]]


def pass_inputs(size: Size, passes: Iterable[ModelSpec]) -> Iterator[tuple[ModelSpec, Size]]:
    """Each pass, with the size that it reads."""
    for spec in passes:
        yield spec, size
        size = size[0] * spec.scale, size[1] * spec.scale
