"""One run of a network over a picture, in tiles that join without a seam."""

import math
from collections.abc import Callable

import numpy as np

from neural_enlarge.enlarging.surfaces import Box, Surface, Tiled
from neural_enlarge.models.network import Network

# ESRGAN looks 350 pixels far, but what lies beyond this changes its result too little to see.
LONGEST_OVERLAP = 40
_SHAPE_STEP = 8  # engines prepare anew for each shape, so there should be few

RunTile = Callable[[np.ndarray], np.ndarray]  # as `Engine.run`


class NetworkPass(Tiled):
    """Grey goes through as three equal colours and comes back as one, so it cannot gain a tint."""

    def __init__(self, source: Surface, network: Network, run: RunTile, side: int) -> None:
        scale, step = network.scale, math.lcm(_SHAPE_STEP, network.step)
        width, height = (_even_side(length, side, step) * scale for length in source.size)
        super().__init__(source, (source.size[0] * scale, source.size[1] * scale), (width, height))
        self.network = network
        self._run = run
        self._drift: np.ndarray | None = None

    def compute(self, tile: Box) -> np.ndarray:
        scale = self.network.scale
        core = Box(*(edge // scale for edge in tile))
        pixels, covered = self._window(core)
        if self.channels == 1:
            pixels = np.dstack([pixels] * 3)
        result = self._run(pixels) if self.dtype == np.uint8 else self._run_deep(pixels)
        result = result[tile.within(covered.scaled(scale))]
        if self.channels == 1:
            red, green, blue = (result[..., [index]].astype(np.uint32) for index in range(3))
            return ((red + 2 * green + blue + 2) >> 2).astype(self.dtype)
        return result

    def _window(self, core: Box) -> tuple[np.ndarray, Box]:
        """What the network must see to give `core`, and the box that its result then covers."""
        network = self.network
        if network.border == "extend":
            covered = _rounded_up(core, _SHAPE_STEP)
            return self.source.read_around(covered.grown(network.reach)), covered
        overlap = min(network.reach, LONGEST_OVERLAP)
        window = core.grown(overlap + -overlap % network.step)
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

    def _run_deep(self, pixels: np.ndarray) -> np.ndarray:
        result = self._run(np.divide(pixels, 65535, dtype=np.float32)) * 65535
        if self.network.takes_level and self.network.border == "extend":
            # Ours move every flat colour by the same sliver of an 8-bit level. 16 bits show it.
            if self._drift is None:
                side = 2 * self.network.reach + 1
                self._drift = self._run(np.zeros((side, side, 3), np.float32)) * 65535
            scale = self.network.scale
            rows = result.reshape(-1, scale, *result.shape[1:])
            rows -= np.tile(self._drift, (1, result.shape[1] // scale, 1))
        return np.clip(result + 0.5, 0, 65535, out=result).astype(np.uint16)


def _even_side(length: int, longest: int, step: int) -> int:
    """The side of equal tiles that cover a length, which leaves no sliver."""
    count = math.ceil(length / longest)
    return math.ceil(length / count / step) * step


def _rounded_up(box: Box, step: int) -> Box:
    return box._replace(right=box.right + -box.width % step, bottom=box.bottom + -box.height % step)
