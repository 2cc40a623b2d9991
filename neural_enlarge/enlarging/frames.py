"""One frame made larger: which surfaces its colour and its alpha go through."""

from collections.abc import Callable, Sequence

import numpy as np

from neural_enlarge.enlarging.sizing import Size
from neural_enlarge.enlarging.stages.alpha import AlphaPass, Bled
from neural_enlarge.enlarging.stages.network_pass import NetworkPass, Runner
from neural_enlarge.enlarging.stages.resizing import Blended, Resized
from neural_enlarge.enlarging.surfaces import Box, Pixels, Surface
from neural_enlarge.pictures.picture import has_alpha
from neural_enlarge.settings import Settings


class LargerFrame:
    """Nothing is computed until `read`. The runners are those of each pass, in order.

    At strength 0 no runner is called, and `on_plain_tile` is what reports progress.
    """

    def __init__(
        self,
        frame: np.ndarray,
        size: Size,
        colour_runners: Sequence[Runner],
        alpha_runners: Sequence[Runner],
        settings: Settings,
        on_plain_tile: Callable[[float], None],
    ) -> None:
        self.box = Box(0, 0, *size)
        self.first_passes: list[NetworkPass] = []
        self._frame = frame
        self._on_plain_tile = on_plain_tile
        self._strength = settings.strength
        self._parts: list[tuple[Surface, slice]] = []
        if not colour_runners:
            return
        colours = frame.shape[2] - has_alpha(frame)
        hides_colour = has_alpha(frame) and settings.alpha == "transparency"
        is_grey = colours == 1 or _has_no_colour(frame, hides_colour)
        colour: Surface = Pixels(frame[..., : 1 if is_grey else 3], settings.seamless)
        if has_alpha(frame):
            alpha = Pixels(frame[..., -1:], settings.seamless)
            self._parts.append((self._chain(alpha, AlphaPass, alpha_runners), slice(colours, None)))
            if hides_colour:
                colour = Bled(colour, alpha)
        self._parts.append((self._chain(colour, NetworkPass, colour_runners), slice(colours)))

    def read(self, box: Box) -> np.ndarray:
        if not self._parts:
            return self._frame if box == self.box else self._frame[box.within(self.box)]
        result = np.empty((box.height, box.width, self._frame.shape[2]), self._frame.dtype)
        for surface, channels in self._parts:
            surface.paste(box, result[..., channels])
        return result

    def _chain(
        self, original: Surface, kind: type[NetworkPass], runners: Sequence[Runner]
    ) -> Surface:
        size = self.box.width, self.box.height
        if self._strength == 0:
            return Resized(original, size, self._on_plain_tile)
        self.first_passes.append(first := kind(original, runners[0]))
        sharp: Surface = first
        for runner in runners[1:]:
            sharp = kind(sharp, runner)
        if sharp.size != size:
            sharp = Resized(sharp, size)
        if self._strength == 1:
            return sharp
        return Blended(sharp, Resized(original, size), self._strength)


def _has_no_colour(frame: np.ndarray, hides_colour: bool) -> bool:
    """Whether all that shows of an RGB frame is grey. A sparse look settles it for nearly all."""
    for part in frame[::16, ::16], frame:
        coloured = (part[..., 0] != part[..., 1]) | (part[..., 1] != part[..., 2])
        if (coloured & (part[..., 3] > 0) if hides_colour else coloured).any():
            return False
    return True
