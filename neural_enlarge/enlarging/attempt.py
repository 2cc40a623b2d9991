"""One attempt at some frames, on one engine."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import NamedTuple

import numpy as np

from neural_enlarge.engines.engine import Engine, WrongResult
from neural_enlarge.enlarging.frames import LargerFrame
from neural_enlarge.enlarging.packing import run_packed
from neural_enlarge.enlarging.passes import networks_for, pass_inputs
from neural_enlarge.enlarging.scheduler import start_in_lane
from neural_enlarge.enlarging.sizing import target_size
from neural_enlarge.enlarging.stages.network_pass import Runner
from neural_enlarge.enlarging.surfaces import Box
from neural_enlarge.models.graph.network import Network
from neural_enlarge.pictures.picture import has_alpha, size_of
from neural_enlarge.prefetch import Pending
from neural_enlarge.settings import Settings

OnTile = Callable[[float], None]

SMALLEST_TILE = 32
_FRAMES_PACKED_AT_ONCE = 256


class Part(NamedTuple):
    frame: np.ndarray
    damage: float
    box: Box | None = None  # of the result; None for all of it


class Attempt:
    def __init__(
        self, engine: Engine, settings: Settings, halvings: int, on_tile: OnTile | None
    ) -> None:
        self._engine = engine
        self._settings = settings
        self._halvings = halvings
        self._on_tile = on_tile
        self._runners: dict[tuple[Network, float], Runner] = {}
        self._pixels_done = self._pixels_in_all = self._fraction = 0.0
        self._is_over = False
        self.tile_side = 0  # of the latest tile

    def run(self, parts: Sequence[Part]) -> list[np.ndarray]:
        try:
            return self._run(parts)
        finally:
            self._is_over = True

    def _run(self, parts: Sequence[Part]) -> list[np.ndarray]:
        waiting = [(self._larger(part), part.box) for part in parts]
        results: list[np.ndarray] = []
        while waiting:  # a frame that is done is let go, with the tiles that it keeps
            if len(results) % _FRAMES_PACKED_AT_ONCE == 0:
                ahead = waiting[:_FRAMES_PACKED_AT_ONCE]
                run_packed([each for larger, _ in ahead for each in larger.first_passes])
                del ahead
            larger, box = waiting.pop(0)
            results.append(larger.read(larger.box.overlap(box) if box else larger.box))
        return results

    def _larger(self, part: Part) -> LargerFrame:
        settings, size = self._settings, size_of(part.frame)
        networks = networks_for(size, settings)
        areas = (width * height for _, (width, height) in pass_inputs(size, networks))
        self._pixels_in_all += sum(areas) * (1 + has_alpha(part.frame))
        level = part.damage if settings.denoise == "auto" else float(settings.denoise)
        # Only the first pass over the colour denoises: the others get a clean picture.
        clean = [self._runner(network, 0.0) for network in networks]
        colour = [self._runner(network, level) for network in networks[:1]] + clean[1:]
        target = target_size(size, settings)
        return LargerFrame(part.frame, target, colour, clean, settings, self._begin_tile)

    def _runner(self, network: Network, level: float) -> Runner:
        if (network, level) not in self._runners:
            side = max(self._engine.tile_side(network) >> self._halvings, SMALLEST_TILE)
            run = partial(self._tile, network, side, level)
            self._runners[network, level] = Runner(network, side, run, self._engine)
        return self._runners[network, level]

    def _begin_tile(self, pixels: float) -> None:
        self._fraction = min(self._pixels_done / self._pixels_in_all, 1.0)
        self._report()
        self._pixels_done += pixels

    def _report(self) -> None:
        if self._on_tile:
            self._on_tile(self._fraction)

    def _tile(self, network: Network, side: int, level: float, tile: np.ndarray) -> Pending:
        rows, columns = (length - 2 * network.lost_border for length in tile.shape[:2])
        self._begin_tile(min(rows * columns, side**2))
        self.tile_side = side
        run = partial(self._checked_run, network, level, tile)
        return start_in_lane(self._engine, network, run, self._report)

    def _checked_run(self, network: Network, level: float, tile: np.ndarray) -> np.ndarray:
        if self._is_over:  # it stood in line, and nobody waits for it any more
            raise CancelledError
        result = self._engine.run(network, tile, level, self._settings.subpixel)
        if self._engine.device.id != "cpu" and _is_blank(result, tile, network):
            raise WrongResult(f"{self._engine.device.name} gave a blank result")
        return result


def _is_blank(result: np.ndarray, tile: np.ndarray, network: Network) -> bool:
    """Whether the result is one flat value that the tile is not."""
    value = result.flat[0]
    if (result[::7, ::7] != value).any() or (result != value).any():
        return False
    if lost := network.lost_border:
        tile = tile[lost:-lost, lost:-lost]
    white = 255 if tile.dtype == np.uint8 else 1
    return bool(np.abs(tile - float(value)).max() > white / 16)
