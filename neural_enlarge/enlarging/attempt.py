"""One attempt at a picture's frames, on one engine."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from neural_enlarge.engines.engine import Engine, WrongResult
from neural_enlarge.enlarging.frames import Pass, enlarge_frame
from neural_enlarge.enlarging.passes import networks_for, pass_inputs
from neural_enlarge.enlarging.sizing import target_size
from neural_enlarge.enlarging.surfaces import Box
from neural_enlarge.models.network import Network
from neural_enlarge.pictures.picture import has_alpha, size_of
from neural_enlarge.settings import Settings

OnTile = Callable[[float], None]

SMALLEST_TILE = 32


class Attempt:
    def __init__(
        self,
        engine: Engine,
        settings: Settings,
        damage: float,
        halvings: int,
        on_tile: OnTile | None,
    ) -> None:
        self._engine = engine
        self._settings = settings
        self._level = damage if settings.denoise == "auto" else float(settings.denoise)
        self._halvings = halvings
        self._on_tile = on_tile
        self._pixels_done = self._pixels_in_all = 0
        self.tile_side = 0  # of the latest tile

    def run(self, parts: Sequence[tuple[np.ndarray, Box | None]]) -> tuple[np.ndarray, ...]:
        plans = [networks_for(size_of(frame), self._settings) for frame, _ in parts]
        for (frame, _), networks in zip(parts, plans, strict=True):
            areas = (width * height for _, (width, height) in pass_inputs(size_of(frame), networks))
            self._pixels_in_all += sum(areas) * (1 + has_alpha(frame))
        return tuple(self._frame(*part, plan) for part, plan in zip(parts, plans, strict=True))

    def _frame(self, frame: np.ndarray, box: Box | None, networks: list[Network]) -> np.ndarray:
        size = target_size(size_of(frame), self._settings)
        whole = Box(0, 0, *size)
        box = whole.overlap(box or whole)
        if not networks:
            return frame[box.within(whole)]
        passes = []
        for network in networks:
            side = max(self._engine.tile_side(network) >> self._halvings, SMALLEST_TILE)
            run = partial(self._tile, network, side)
            level = 0.0 if passes else self._level  # later passes get a clean picture
            passes.append(Pass(network, partial(run, level), partial(run, 0.0), side))
        return enlarge_frame(frame, size, box, passes, self._settings)

    def _tile(self, network: Network, side: int, level: float, tile: np.ndarray) -> np.ndarray:
        if self._on_tile:
            self._on_tile(min(self._pixels_done / self._pixels_in_all, 1.0))
        self.tile_side = side
        result = self._engine.run(network, tile, level, self._settings.subpixel)
        if self._engine.device.id != "cpu" and _is_blank(result, tile, network):
            raise WrongResult(f"{self._engine.device.name} gave a blank result")
        self._pixels_done += min(result.shape[0] * result.shape[1] // network.scale**2, side**2)
        return result


def _is_blank(result: np.ndarray, tile: np.ndarray, network: Network) -> bool:
    """Whether the result is one flat value that the tile is not."""
    value = result.flat[0]
    if (result[::7, ::7] != value).any() or (result != value).any():
        return False
    if network.border == "extend" and network.reach:
        tile = tile[network.reach : -network.reach, network.reach : -network.reach]
    white = 255 if tile.dtype == np.uint8 else 1
    return bool(np.abs(tile - float(value)).max() > white / 16)
