"""One frame made larger: which surfaces its colour and its alpha go through."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neural_enlarge.enlarging.alpha import AlphaPass, Bled
from neural_enlarge.enlarging.network_pass import NetworkPass, RunTile
from neural_enlarge.enlarging.resizing import Blended, Resized
from neural_enlarge.enlarging.sizing import Size
from neural_enlarge.enlarging.surfaces import Box, Pixels, Surface
from neural_enlarge.models.network import Network
from neural_enlarge.pictures.picture import has_alpha
from neural_enlarge.settings import Settings


class Pass(NamedTuple):
    network: Network
    run_colour: RunTile
    run_alpha: RunTile
    tile_side: int


def enlarge_frame(
    frame: np.ndarray, size: Size, box: Box, passes: Sequence[Pass], settings: Settings
) -> np.ndarray:
    """The `box` of the frame when enlarged to `size`."""
    result = np.empty((box.height, box.width, frame.shape[2]), frame.dtype)
    colours = frame.shape[2] - has_alpha(frame)
    is_grey = colours == 1 or _has_no_colour(frame)
    colour: Surface = Pixels(frame[..., : 1 if is_grey else 3], settings.seamless)
    if has_alpha(frame):
        alpha: Surface = Pixels(frame[..., -1:], settings.seamless)
        if settings.alpha == "transparency":
            colour = Bled(colour, alpha)
        sharp = alpha
        for step in passes:
            sharp = AlphaPass(sharp, step.network, step.run_alpha, step.tile_side)
        _finished(sharp, alpha, size, settings.strength).paste(box, result[..., -1:])
    sharp = colour
    for step in passes:
        sharp = NetworkPass(sharp, step.network, step.run_colour, step.tile_side)
    _finished(sharp, colour, size, settings.strength).paste(box, result[..., :colours])
    return result


def _finished(sharp: Surface, original: Surface, size: Size, strength: float) -> Surface:
    if strength == 0:
        return Resized(original, size)
    if sharp.size != size:
        sharp = Resized(sharp, size)
    return sharp if strength == 1 else Blended(sharp, Resized(original, size), strength)


def _has_no_colour(frame: np.ndarray) -> bool:
    """Whether an RGB frame is grey throughout. A sparse look settles it for nearly all."""
    return all(
        np.array_equal(part[..., 1], part[..., other])
        for part in (frame[::16, ::16], frame)
        for other in (0, 2)
    )
