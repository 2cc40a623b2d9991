"""One attempt at some frames, on one device."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.engines.loading import load
from neural_enlarge.enlarging.box import Box
from neural_enlarge.enlarging.choosing.choice import Choice
from neural_enlarge.enlarging.frames import LargerFrame
from neural_enlarge.enlarging.packing import run_packed
from neural_enlarge.enlarging.passes import pass_inputs, passes_for
from neural_enlarge.enlarging.scheduler import Priority, TileGroup
from neural_enlarge.enlarging.stages.network_pass import TileRunner
from neural_enlarge.enlarging.tile_cache import TileCache
from neural_enlarge.errors import DeviceError
from neural_enlarge.measures import Size
from neural_enlarge.models.spec import ModelSpec
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.prefetch import Pending
from neural_enlarge.settings import Settings

OnProgress = Callable[[float], object]

SMALLEST_TILE = 32
_FRAMES_PACKED_AT_ONCE = 256


class Part(NamedTuple):
    picture: Picture
    frame: np.ndarray
    choice: Choice
    box: Box | None = None  # None for all that is saved


class Attempt:
    def __init__(
        self,
        settings: Settings,
        device_id: str,
        halvings: int,
        priority: Priority,
        cancel: CancelToken | None,
        on_progress: OnProgress | None,
        cache: TileCache | None = None,
    ) -> None:
        self._cache = cache
        self._settings = settings
        self._device_id = device_id
        self._halvings = halvings
        self._on_progress = on_progress
        self._tiles = TileGroup(priority, cancel, self._report)
        self._models: dict[ModelSpec, LoadedModel] = {}
        self._runners: dict[tuple[LoadedModel, float], TileRunner] = {}
        self._known_passes: dict[tuple[Size, Choice], list[TileRunner]] = {}
        self._pixels_done = self._pixels_in_all = self._fraction = 0.0
        # Of the tile that failed, as `auto` may give each network another device. Until one does,
        # the device is that of the first model loaded.
        self.device: Device | None = None
        self.tile_side = 0

    def run(self, parts: Sequence[Part]) -> list[np.ndarray]:
        with self._tiles:
            waiting = deque((self._larger(part), part.box) for part in parts)
            self._pixels_in_all = sum(larger.work for larger, _ in waiting)
            results: list[np.ndarray] = []
            while waiting:  # a frame that is done is let go, with the tiles that it keeps
                if len(results) % _FRAMES_PACKED_AT_ONCE == 0:
                    ahead = list(waiting)[:_FRAMES_PACKED_AT_ONCE]
                    run_packed([each for larger, _ in ahead for each in larger.first_passes])
                    del ahead
                larger, box = waiting.popleft()
                results.append(larger.read(box))
            return results

    def _larger(self, part: Part) -> LargerFrame:
        picture, frame, choice, _ = part
        return LargerFrame(
            picture, frame, choice, self._settings, self._passes, self._tiles, self._begin_tile
        )

    def _passes(self, size: Size, choice: Choice) -> list[TileRunner]:
        """Only the first is told the level: the others get a clean picture."""
        if (size, choice) not in self._known_passes:
            specs = passes_for(size, self._settings, choice.model)
            self._known_passes[size, choice] = [
                self._runner(spec, 0.0 if number else choice.level, source)
                for number, (spec, source) in enumerate(pass_inputs(size, specs))
            ]
        return self._known_passes[size, choice]

    def _runner(self, spec: ModelSpec, level: float, source: Size) -> TileRunner:
        level = level if spec.takes_level else 0.0
        if spec not in self._models:
            self._models[spec] = load(spec, self._device_id)
        model = self._models[spec]
        self.device = self.device or model.device
        side = max(model.tile_side >> self._halvings, SMALLEST_TILE)
        if max(source) <= side:
            model = model.for_lone_tiles()
        if (model, level) not in self._runners:
            run = partial(self._start_tile, model, side, level)
            self._runners[model, level] = TileRunner(model, level, side, run)
        return self._runners[model, level]

    def _start_tile(self, model: LoadedModel, side: int, level: float, tile: np.ndarray) -> Pending:
        rows, columns = (length - 2 * model.spec.lost_border for length in tile.shape[:2])
        self._begin_tile(min(rows * columns, side**2))

        def run() -> np.ndarray:
            try:
                return model.run(tile, level, self._settings.subpixel)
            except DeviceError:
                self.device, self.tile_side = model.device, side
                raise

        if self._cache:
            how = model, level, self._settings.subpixel
            run = partial(self._cache.result, how, tile, run, model.concurrency)
        return self._tiles.start(model.device.id, model.concurrency, run)

    def _begin_tile(self, pixels: float) -> None:
        self._tiles.cancel.check()
        self._fraction = min(self._pixels_done / self._pixels_in_all, 1.0)
        self._report()
        self._pixels_done += pixels

    def _report(self) -> None:
        if self._on_progress:
            self._on_progress(self._fraction)
