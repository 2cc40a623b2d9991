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
from neural_enlarge.pictures.background import under_profile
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
        self._frame = with_blue(frame) if self._is_normal_map else frame
        self._background = FLAT_NORMAL
        if not self._is_normal_map:
            self._background = under_profile(settings.background_rgb, picture.metadata.icc)
        self._colours = frame.shape[2] - has_alpha(frame)
        if self._layout.is_padded and len(set(self._background)) > 1:
            self._colours = 3
        self._colour: Surface | None = None  # None where the pixels are not resampled
        self._alpha: Surface | None = None
        self._hidden: Surface | None = None  # the colour for what stays clear
        if self._layout.scaled != size_of(frame) or settings.scale == 1:
            self._add_stages(choice)

    def read(self, box: Box | None = None) -> np.ndarray:
        """A box of the resized picture and its padding; by default, what is saved."""
        window = self._layout.window
        box = box.overlap(window if self._layout.is_padded else self._box) if box else window
        is_kept = self._colour is None and not self._settings.normal_map
        if is_kept and not self._layout.is_padded:
            return self._frame if box == self._box else self._frame[box.within(self._box)].copy()
        channels = self._colours + has_alpha(self._frame)
        result = np.empty((box.height, box.width, channels), self._frame.dtype)
        inside = box.overlap(self._box)
        if inside != box:
            opaque = np.array([*self._background[: self._colours], 255][:channels])
            result[...] = np.tile(opaque * (np.iinfo(result.dtype).max // 255), (box.width, 1))
        if min(inside.size) > 0:
            self._paste(inside, result[inside.within(box)])
        return result

    def _paste(self, box: Box, into: np.ndarray) -> None:
        colour, alpha = into[..., : self._colours], into[..., self._colours :]
        source_colours = self._frame.shape[2] - alpha.shape[2]
        (self._colour or self._planes(slice(source_colours))).paste(box, colour)
        if alpha.size:
            (self._alpha or self._planes(slice(-1, None))).paste(box, alpha)
        for strip in box.strips(_STRIP_ROWS) if self._hidden or self._is_normal_map else ():
            self._tiles.cancel.check()
            rows = strip.within(box)
            if self._is_normal_map:
                normalise(colour[rows])
            elif self._hidden and not alpha[rows].all():
                np.copyto(colour[rows], self._hidden.read(strip), where=alpha[rows] == 0)

    def _add_stages(self, choice: Choice) -> None:
        frame, alpha = self._frame, None
        if has_alpha(frame):
            alpha = self._planes(slice(-1, None))
            clean = Choice(without_restoring(choice.model), 0.0)
            self._alpha = self._resampled(alpha, AlphaPass, clean)
        is_data = self._settings.alpha == "data" or self._is_normal_map or choice.model == PIXELS
        hidden = HiddenColour.SAME
        if alpha and not is_data:
            hidden = judge_hidden_colour(frame, alpha.wraps)
        if hidden is HiddenColour.SAME:
            self._colour = self._resampled(self._colour_planes(False), NetworkPass, choice)
        else:
            self._colour = self._resampled(self._colour_planes(True), NetworkPass, choice, alpha)
        if hidden is HiddenColour.OTHER:
            self._hidden = self._resampled(self._colour_planes(False), NetworkPass, choice)

    def _planes(self, channels: slice) -> Surface:
        return Pixels(self._frame[..., channels], self._settings.seamless)

    def _colour_planes(self, only_visible: bool) -> Surface:
        is_grey = self._frame.shape[2] < 3 or _has_no_colour(self._frame, only_visible)
        return self._planes(slice(1 if is_grey else 3))

    def _resampled(
        self, source: Surface, kind: type[NetworkPass], choice: Choice, alpha: Surface | None = None
    ) -> Surface:
        """The source at its new size. With `alpha`, colour under clear pixels has no effect."""
        size, strength = self._layout.scaled, self._settings.strength
        passes = self._passes(source.size, choice)
        self.work += math.prod(source.size) * self._layout.kept_share
        if choice.model == PIXELS:
            return Repeated(source, size, self._on_plain_tile)
        weights = alpha if size[0] < source.size[0] or size[1] < source.size[1] else None
        if alpha and (passes or not weights):
            source = EdgePadded(source, alpha)
        if not passes:
            return Resized(source, size, self._tiles, weights, self._on_plain_tile)
        self.first_passes.append(first := kind(source, passes[0]))
        sharp: Surface = first
        for runner in passes[1:]:
            self.work += math.prod(sharp.size) * self._layout.kept_share
            sharp = kind(sharp, runner)
        if sharp.size != size:
            sharp = Resized(sharp, size, self._tiles, weights)
        if strength == 1:
            return sharp
        return Blended(sharp, Resized(source, size, self._tiles, weights), strength)


def _has_no_colour(frame: np.ndarray, only_visible: bool) -> bool:
    """Whether an RGB frame is all grey. A sparse look settles it for nearly all."""
    for part in frame[::16, ::16], frame:
        coloured = (part[..., 0] != part[..., 1]) | (part[..., 1] != part[..., 2])
        if (coloured & (part[..., 3] > 0) if only_visible else coloured).any():
            return False
    return True
