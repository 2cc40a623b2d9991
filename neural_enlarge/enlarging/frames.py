"""One frame made larger: which stages its colour and its alpha go through."""

import math
from collections.abc import Callable

import numpy as np

from neural_enlarge.enlarging.box import Box
from neural_enlarge.enlarging.choosing.choice import Choice
from neural_enlarge.enlarging.passes import (
    is_normal_map,
    without_restoring,
)
from neural_enlarge.enlarging.scheduler import TileGroup
from neural_enlarge.enlarging.sizing import layout
from neural_enlarge.enlarging.stages.alpha import AlphaPass, EdgePadded
from neural_enlarge.enlarging.stages.hidden_colour import HiddenColour, judge_hidden_colour
from neural_enlarge.enlarging.stages.network_pass import NetworkPass, TileRunner
from neural_enlarge.enlarging.stages.normals import FLAT_NORMAL, normalise, with_blue
from neural_enlarge.enlarging.stages.resizing import Blended, Repeated, Resized
from neural_enlarge.enlarging.surfaces import Pixels, Surface
from neural_enlarge.measures import Size
from neural_enlarge.models.library.library import PIXELS
from neural_enlarge.pictures.colour.background import flattened, under_profile
from neural_enlarge.pictures.picture import Picture, has_alpha, size_of
from neural_enlarge.settings import Settings

_STRIP_ROWS = 256


class LargerFrame:
    """Nothing is computed until `read`.

    `passes` gives the runners for a source of some size, which report their progress. Where there
    are none, `on_plain_tile` reports it.
    """

    def __init__(
        self,
        picture: Picture,
        frame: np.ndarray,
        choice: Choice,
        settings: Settings,
        passes: Callable[[Size, Choice], list[TileRunner]],
        tiles: TileGroup,
        on_plain_tile: Callable[[float], None],
    ) -> None:
        self.first_passes: list[NetworkPass] = []
        self.work = 0.0  # the pixels that its stages will report
        self._settings, self._passes = settings, passes
        self._tiles, self._on_plain_tile = tiles, on_plain_tile
        self._layout = layout(size_of(frame), settings)
        self._box = Box(0, 0, *self._layout.scaled)
        self._is_normal_map = is_normal_map(picture, settings) and frame.shape[2] >= 3
        self._background = FLAT_NORMAL
        if not self._is_normal_map:
            self._background = under_profile(settings.background_rgb, picture.metadata.icc)
            frame = flattened(frame, self._background) if settings.fills_transparency else frame
        self._frame = with_blue(frame) if self._is_normal_map else frame
        self._colours = frame.shape[2] - has_alpha(frame)
        if self._layout.is_padded and len(set(self._background)) > 1:
            self._colours = 3
        self._parts: list[tuple[Surface, slice]] = []  # each with its channels in the result
        self._hidden: Surface | None = None  # the colour for what stays clear
        self._is_resized = self._layout.scaled != size_of(frame) or settings.scale == 1
        self._add_stages(choice)

    def read(self, box: Box | None = None) -> np.ndarray:
        """A box of the resized picture and its padding; by default, what is saved."""
        window, is_padded = self._layout.window, self._layout.is_padded
        box = box.overlap(window if is_padded else self._box) if box else window
        if box == self._box and not (self._is_resized or is_padded or self._settings.normal_map):
            return self._frame
        channels = self._colours + has_alpha(self._frame)
        result = np.empty((box.height, box.width, channels), self._frame.dtype)
        inside = box.overlap(self._box)
        if inside != box:
            opaque = np.array([*self._background[: self._colours], 255][:channels], result.dtype)
            result[...] = np.tile(opaque * (np.iinfo(result.dtype).max // 255), (box.width, 1))
        if min(inside.size) > 0:
            self._paste(inside, result[inside.within(box)])
        return result

    def _paste(self, box: Box, into: np.ndarray) -> None:
        for surface, channels in self._parts:
            if surface.channels == 2 and self._colours == 3:
                into[...] = surface.read(box)[..., [0, 0, 0, 1]]
            else:
                surface.paste(box, into[..., channels])
        for strip in box.strips(_STRIP_ROWS) if self._hidden or self._is_normal_map else ():
            self._tiles.cancel.check()
            colour, alpha = np.split(into[strip.within(box)], [self._colours], 2)
            if self._is_normal_map:
                normalise(colour)
            elif self._hidden and not alpha.all():
                np.copyto(colour, self._hidden.read(strip), where=alpha == 0)

    def _add_stages(self, choice: Choice) -> None:
        frame, everything = self._frame, slice(None)
        if not self._is_resized:
            self._parts.append((self._planes(everything), everything))
            return
        is_data = self._settings.alpha == "data" or self._is_normal_map
        hidden = HiddenColour.SAME
        if has_alpha(frame) and not is_data and choice.model != PIXELS:
            hidden = judge_hidden_colour(frame, self._settings.seamless)
        is_cut_out = hidden is not HiddenColour.SAME
        is_reduced = math.prod(self._layout.scaled) < math.prod(size_of(frame))
        if choice.model == PIXELS or (is_reduced and is_cut_out):
            self._parts.append((self._resized(self._planes(everything), choice), everything))
        else:
            colour = self._colour_planes(only_visible=is_cut_out)
            if has_alpha(frame):
                alpha = self._planes(slice(-1, None))
                clean = Choice(without_restoring(choice.model), 0.0)
                self._parts.append((self._resized(alpha, clean, AlphaPass), slice(-1, None)))
                colour = EdgePadded(colour, alpha) if is_cut_out else colour
            self._parts.append((self._resized(colour, choice), slice(self._colours)))
        if hidden is HiddenColour.OTHER:
            self._hidden = self._resized(self._colour_planes(only_visible=False), choice)

    def _planes(self, channels: slice) -> Surface:
        return Pixels(self._frame[..., channels], self._settings.seamless)

    def _colour_planes(self, only_visible: bool) -> Surface:
        is_grey = self._frame.shape[2] < 3 or _has_no_colour(self._frame, only_visible)
        return self._planes(slice(1 if is_grey else 3))

    def _resized(
        self, source: Surface, choice: Choice, kind: type[NetworkPass] = NetworkPass
    ) -> Surface:
        size, strength = self._layout.scaled, self._settings.strength
        self.work += math.prod(source.size) * self._layout.kept_share
        if choice.model == PIXELS:
            return Repeated(source, size, self._on_plain_tile)
        if not (passes := self._passes(source.size, choice)):
            return Resized(source, size, self._tiles, self._on_plain_tile)
        self.first_passes.append(first := kind(source, passes[0]))
        sharp: Surface = first
        for runner in passes[1:]:
            self.work += math.prod(sharp.size) * self._layout.kept_share
            sharp = kind(sharp, runner)
        if sharp.size != size:
            sharp = Resized(sharp, size, self._tiles)
        if strength == 1:
            return sharp
        return Blended(sharp, Resized(source, size, self._tiles), strength)


def _has_no_colour(frame: np.ndarray, only_visible: bool) -> bool:
    """Whether an RGB frame is all grey. A sparse look settles it for nearly all."""
    for part in frame[::16, ::16], frame:
        coloured = (part[..., 0] != part[..., 1]) | (part[..., 1] != part[..., 2])
        if (coloured & (part[..., 3] > 0) if only_visible else coloured).any():
            return False
    return True
