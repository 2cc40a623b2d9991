"""One run of a network over a picture, in tiles that join without a seam."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neural_enlarge.engines.engine import Engine
from neural_enlarge.enlarging.surfaces import Box, Surface, Tiled
from neural_enlarge.models.graph.network import Network
from neural_enlarge.prefetch import Pending

SHAPE_STEP = 8  # engines prepare anew for each shape, so there should be few
_PART_STEP = 32
_SMALL_TILE = 128


@dataclass(frozen=True, eq=False)
class Runner:
    """A network on a device at one damage level, for 8- or 16-bit RGB tiles."""

    network: Network
    tile_side: int
    run: Callable[[np.ndarray], Pending]  # starts `Engine.run`
    engine: Engine

    @cached_property
    def tiles_ahead(self) -> int:
        """How many to have started. Small tiles stand in line, so that no lane waits for us."""
        lanes = self.engine.tiles_at_once(self.network)
        return 2 * lanes if self.tile_side <= _SMALL_TILE else 2

    def start(self, pixels: np.ndarray) -> Pending:
        if pixels.dtype == np.uint8:
            return self.run(pixels)
        result = self.run(np.divide(pixels, 65535, dtype=np.float32))
        return lambda: self._in_16_bits(result() * 65535)

    def _in_16_bits(self, result: np.ndarray) -> np.ndarray:
        if self.network.takes_level and self.network.border == "extend":
            scale, width = self.network.scale, result.shape[1]
            rows = result.reshape(-1, scale, width, 3) - np.tile(
                self._drift, (1, width // scale, 1)
            )
            result = rows.reshape(result.shape)
        return np.clip(result + 0.5, 0, 65535, out=result).astype(np.uint16)

    @cached_property
    def _drift(self) -> np.ndarray:
        """Our networks move every flat colour by one sliver of an 8-bit level. 16 bits show it."""
        side = 2 * self.network.reach + 1
        return self.run(np.zeros((side, side, 3), np.float32))() * 65535


class NetworkPass(Tiled):
    """Grey goes through as three equal colours and comes back as one, so it cannot gain a tint."""

    def __init__(self, source: Surface, runner: Runner) -> None:
        scale, step = runner.network.scale, math.lcm(SHAPE_STEP, runner.network.step)
        width, height = (_even_side(n, runner.tile_side, step) * scale for n in source.size)
        super().__init__(source, (source.size[0] * scale, source.size[1] * scale), (width, height))
        self.runner = runner
        self.tiles_ahead = runner.tiles_ahead
        self.whole_result: np.ndarray | None = None  # if it was run together with others

    def start(self, tile: Box) -> Pending:
        if (whole := self.whole_result) is not None:
            return lambda: whole[tile.within(self.box)]
        pixels, covered = self._window(self.source_of(tile))
        result = self.runner.start(np.dstack([pixels] * 3) if self.channels == 1 else pixels)
        part = tile.within(covered.scaled(self.runner.network.scale))
        return lambda: self.in_own_channels(result()[part])

    def in_own_channels(self, result: np.ndarray) -> np.ndarray:
        if self.channels == 1:
            red, green, blue = (result[..., index, None].astype(np.uint32) for index in range(3))
            return ((red + 2 * green + blue + 2) >> 2).astype(self.dtype)
        return result

    def enough_for(self, part: Box, tile: Box) -> Box:
        # A result with too little overlap depends on the tile's shape on any engine.
        network = self.runner.network
        if not self.runner.engine.ignores_tile_shape or network.overlap < network.reach:
            return tile
        step = math.lcm(_PART_STEP, network.step) * network.scale
        corner = part._replace(left=part.left // step * step, top=part.top // step * step)
        return _rounded_up(corner, step).overlap(tile)

    def source_of(self, tile: Box) -> Box:
        return Box(*(edge // self.runner.network.scale for edge in tile))

    def _window(self, core: Box) -> tuple[np.ndarray, Box]:
        """What the network must see to give `core`, and the box that its result then covers."""
        network = self.runner.network
        if network.border == "extend":
            covered = _rounded_up(core, SHAPE_STEP)
            return self.source.read_around(covered.grown(network.reach)), covered
        window = core.grown(network.overlap)
        if self.wraps:
            window = _rounded_up(window, network.step)
            return self.source.read_around(window), window
        # Each layer pads with zeros, so the window must end just where the picture does.
        window = window.overlap(self.source.box)
        pixels, covered = self.source.read(window), _rounded_up(window, network.step)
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
