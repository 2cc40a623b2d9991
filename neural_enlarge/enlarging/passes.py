"""Which networks a frame goes through."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from neural_enlarge.enlarging.sizing import Size, scales_for, target_size
from neural_enlarge.errors import SettingsError
from neural_enlarge.models.library.library import load_model
from neural_enlarge.settings import Settings

if TYPE_CHECKING:
    from neural_enlarge.models.graph.network import Network


def check_model(settings: Settings) -> None:
    """Raise unless the model exists and suits the scale."""
    if 1 not in load_model(settings.model).networks and settings.scale == 1:
        raise SettingsError("scale must be above 1, unless the model is a 1x clean-up model")


def networks_for(size: Size, settings: Settings) -> list["Network"]:
    """In order; none where the frame already meets the goal.

    A 1x clean-up model cannot enlarge, so the default model does that after it.
    """
    check_model(settings)
    target = target_size(size, settings)
    networks, first = load_model(settings.model).networks, []
    if 1 in networks:
        if target != size or settings.scale == 1:
            first = [networks[1]]
        networks = load_model(Settings.model).networks
    return first + [networks[scale] for scale in scales_for(size, target, networks)]


def pass_inputs(size: Size, networks: Iterable["Network"]) -> Iterator[tuple["Network", Size]]:
    """Each pass's network, with the size that it reads."""
    for network in networks:
        yield network, size
        size = size[0] * network.scale, size[1] * network.scale
