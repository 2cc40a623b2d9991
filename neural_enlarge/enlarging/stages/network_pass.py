"""One run of a network over a picture, in tiles that join without a seam."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.enlarging.box import Box
from neural_enlarge.enlarging.stages.colour_drift import CELL, ColourDrift
from neural_enlarge.enlarging.surfaces import Surface, Tiled
from neural_enlarge.models.spec import ModelSpec
from neural_enlarge.prefetch import Pending

_PART_STEPS = 4  # a part of a tile goes by so many of the model's shape steps


@dataclass(eq=False)
class TileRunner:
    """A loaded model at one damage level, for 8- or 16-bit RGB tiles."""

    model: LoadedModel
    level: float
    tile_side: int
    run: Callable[[np.ndarray], Pending]  # starts `LoadedModel.run`

    @property
    def spec(self) -> ModelSpec:
        return self.model.spec

    def start(self, pixels: np.ndarray) -> Pending:
        if pixels.dtype == np.uint8:
            return self.run(pixels)
        result = self.run(np.divide(pixels, 65535, dtype=np.float32))
        return lambda: self._in_16_bits(result() * 65535)

    def _in_16_bits(self, result: np.ndarray) -> np.ndarray:
        if self.spec.keeps_flat_colour:
            scale, width = self.spec.scale, result.shape[1]
            offsets = np.tile(self._flat_offset, (1, width // scale, 1))
            result = (result.reshape(-1, scale, width, 3) - offsets).reshape(result.shape)
        return np.clip(result + 0.5, 0, 65535, out=result).astype(np.uint16)

    @cached_property
    def _flat_offset(self) -> np.ndarray:
        """The part of an 8-bit level by which the network moves every flat colour."""
        side = 2 * self.spec.reach + 1
        return self.run(np.zeros((side, side, 3), np.float32))() * 65535


class NetworkPass(Tiled):
    """Grey goes through as three equal colours and comes back as one, so it cannot gain a tint.

    Where the network shifts the colour, that is taken back.
    """

    def __init__(self, source: Surface, runner: TileRunner) -> None:
        scale, step = runner.spec.scale, math.lcm(CELL, runner.spec.step, runner.model.shape_step)
        width, height = (_even_side(n, runner.tile_side, step) * scale for n in source.size)
        super().__init__(source, (source.size[0] * scale, source.size[1] * scale), (width, height))
        self.runner = runner
        self.scale = scale
        # Some stand in line, so that the device neither waits for us nor turns to lesser work.
        self.tiles_ahead = 2 * runner.model.concurrency
        self.whole_result: np.ndarray | None = None  # if it was run together with others
        self._drift = ColourDrift(source, runner.spec, runner.level)

    def paste(self, box: Box, into: np.ndarray) -> None:
        window = self._drift.window_for(box)
        pixels = into[..., : self.channels] if window == box else self.empty(window)
        super().paste(window, pixels)
        corrected = self._corrected(box, window, pixels)
        if window != box:
            into[...] = corrected
        else:
            into[..., self.channels :] = corrected[..., :1]  # grey fills all the colours

    def read(self, box: Box) -> np.ndarray:
        window = self._drift.window_for(box)
        return self._corrected(box, window, super().read(window))

    def start(self, tile: Box) -> Pending:
        if (whole := self.whole_result) is not None:
            return lambda: whole[tile.within(self.box)]
        core = tile.reduced(self.scale)
        pixels, window = self._window(core)
        result = self.runner.start(np.dstack([pixels] * 3) if self.channels == 1 else pixels)
        part = tile.within(window.grown(-self.runner.spec.lost_border).scaled(self.scale))
        return lambda: self.finish(core, pixels[core.within(window)], result()[part])

    def finish(self, core: Box, source: np.ndarray, result: np.ndarray) -> np.ndarray:
        """Our pixels for a box of the source, from the network's."""
        if self.channels == 1:
            red, green, blue = (result[..., index, None].astype(np.uint32) for index in range(3))
            result = ((red + 2 * green + blue + 2) >> 2).astype(self.dtype)
        result = self.constrained(core, result)
        self._drift.measure(core, source, result)
        return result

    def constrained(self, core: Box, result: np.ndarray) -> np.ndarray:
        """A subclass's last word on the result for a box of the source."""
        return result

    def enough_for(self, part: Box, tile: Box) -> Box:
        # A result with too little overlap depends on the tile's shape on any engine.
        model = self.runner.model
        if model.rounding_reach is None or model.overlap < model.spec.reach:
            return tile
        step = math.lcm(CELL, _PART_STEPS * model.shape_step, model.spec.step) * self.scale
        further = model.rounding_reach * self.scale
        part = part._replace(right=part.right + further, bottom=part.bottom + further)
        return part.reduced(step).scaled(step).overlap(tile)

    def _corrected(self, box: Box, window: Box, pixels: np.ndarray) -> np.ndarray:
        for far in self._drift.across_edges(box):
            super().read(far)
        for core, corrected in self._drift.corrections(box, window, pixels):
            pixels[core.scaled(self.scale).within(window)] = self.constrained(core, corrected)
        return pixels[box.within(window)]

    def _window(self, core: Box) -> tuple[np.ndarray, Box]:
        """What the network must see to give `core`, and where that lies."""
        spec = self.runner.spec
        if spec.border == "extend":
            window = _rounded_up(core, self.runner.model.shape_step).grown(spec.reach)
            return self.source.read_around(window), window
        window = core.grown(self.runner.model.overlap)
        if self.wraps:
            window = _rounded_up(window, spec.step)
            return self.source.read_around(window), window
        # Each layer pads with zeros, so the window must end just where the picture does.
        window = window.overlap(self.source.box)
        pixels, covered = self.source.read(window), _rounded_up(window, spec.step)
        if covered != window:
            missing = (0, covered.height - window.height), (0, covered.width - window.width), (0, 0)
            pixels = np.pad(pixels, missing, "reflect")
        return pixels, covered


def _even_side(length: int, longest: int, step: int) -> int:
    """The side of equal tiles that cover a length, which leaves no sliver."""
    count = math.ceil(length / longest)
    return math.ceil(length / count / step) * step


def _rounded_up(box: Box, step: int) -> Box:
    return box._replace(right=box.right + -box.width % step, bottom=box.bottom + -box.height % step)
