"""Enlarges pictures on the chosen device, and gets past that device's failures."""

import operator
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from neural_enlarge.engines.devices.discovery import open_engine, open_tensorflow_on_processor
from neural_enlarge.engines.engine import Device, Engine, OutOfMemory, WrongResult
from neural_enlarge.enlarging.attempt import SMALLEST_TILE, Attempt, OnTile, Part
from neural_enlarge.enlarging.passes import check_model, networks_for, pass_inputs
from neural_enlarge.enlarging.scheduler import seconds_a_pixel
from neural_enlarge.enlarging.sizing import KEPT_SIZE_NOTE, Size
from neural_enlarge.enlarging.surfaces import Box
from neural_enlarge.errors import DeviceError, PictureError
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.library.library import load_model
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings

REDONE_NOTE = "so this was redone on the processor"

_TRIAL_MULTIPLY_ADDS = 2**31
_OPENING = threading.Lock()  # two proofs of one GPU at once could fail for memory


class Enlarger:
    """Use it from one thread at a time. Several may share their `engines`, by the device asked for.

    `on_tile(fraction_done)` is called before each tile, and during a slow one. It may raise to
    cancel, block to pause, or call `region` for a preview.
    """

    def __init__(self, engines: dict[str, Engine] | None = None) -> None:
        self._engines = {} if engines is None else engines
        self._halvings: dict[tuple[str, str], int] = {}  # of the tile side, by device and model
        self._lost: dict[str, tuple[str, ...]] = {}  # devices that hung or died, with the note
        self._seconds_a_pixel: dict[tuple[str, Network], float] = {}

    def device(self, settings: Settings) -> Device:
        """Check the model and open the engine. The first call takes seconds."""
        check_model(settings)
        return self._engine(settings.device, settings.model).device

    def enlarge(
        self, picture: Picture, settings: Settings, on_tile: OnTile | None = None
    ) -> Picture:
        return self.enlarge_many([picture], settings, on_tile)[0]

    def enlarge_many(
        self, pictures: Sequence[Picture], settings: Settings, on_tile: OnTile | None = None
    ) -> list[Picture]:
        """As `enlarge` for each, and much quicker for small ones, which run together."""
        parts = [Part(frame, picture.damage) for picture in pictures for frame in picture.frames]
        frames, notes = self._enlarge(parts, settings, on_tile)
        supply, results = iter(frames), []
        for picture in pictures:
            larger = tuple(islice(supply, len(picture.frames)))
            is_kept = all(map(operator.is_, larger, picture.frames))
            told = (KEPT_SIZE_NOTE,) if is_kept else notes
            results.append(replace(picture, frames=larger, notes=picture.notes + told))
        return results

    def region(
        self,
        picture: Picture,
        settings: Settings,
        box: tuple[int, int, int, int],
        frame: int = 0,
        on_tile: OnTile | None = None,
    ) -> np.ndarray:
        """The very pixels that `enlarge` gives in (left, top, right, bottom) of one frame."""
        parts = [Part(picture.frames[frame], picture.damage, Box(*box))]
        return self._enlarge(parts, settings, on_tile)[0][0]

    def estimate_seconds(self, sizes: Iterable[Size], settings: Settings) -> float:
        """The network's time for frames of these sizes, from a trial on the device."""
        engine = self._engine(settings.device, settings.model)
        seconds = 0.0
        for size in sizes if settings.strength else ():
            for network, (width, height) in pass_inputs(size, networks_for(size, settings)):
                side, overlap = engine.tile_side(network), network.overlap
                if network.border == "zeros":
                    width, height = (n + (n - 1) // side * 2 * overlap for n in (width, height))
                seconds += width * height * self._trial(engine, network)
        return seconds

    def _engine(self, device: str, model: str) -> Engine:
        engine = self._opened(device, lambda: open_engine(device))
        if all(map(engine.suits, load_model(model).networks.values())):
            return engine
        return self._opened("tensorflow", open_tensorflow_on_processor)

    def _opened(self, name: str, open_it: Callable[[], Engine]) -> Engine:
        if name not in self._engines:
            with _OPENING:
                if name not in self._engines:
                    self._engines[name] = open_it()
        return self._engines[name]

    def _trial(self, engine: Engine, network: Network) -> float:
        key = engine.device.id, network
        if key not in self._seconds_a_pixel:
            side = int((_TRIAL_MULTIPLY_ADDS / (network.multiply_adds + 1)) ** 0.5)
            side = max(min(side, engine.tile_side(network), 256), 48)
            side += -side % network.step + 2 * network.lost_border
            tile = np.zeros((side, side, 3), np.uint8)
            trials = (seconds_a_pixel(engine, network, tile) for _ in range(2))
            self._seconds_a_pixel[key] = min(trials)  # the first may load the network
        return self._seconds_a_pixel[key]

    def _enlarge(
        self,
        parts: Sequence[Part],
        settings: Settings,
        on_tile: OnTile | None,
    ) -> tuple[list[np.ndarray], tuple[str, ...]]:
        engine = self._engine(settings.device, settings.model)
        notes: tuple[str, ...] = ()
        if settings.device in self._lost:
            engine, notes = self._engine("cpu", settings.model), self._lost[settings.device]
        while True:
            key = engine.device.id, settings.model
            halvings = self._halvings.get(key, 0)
            attempt = Attempt(engine, settings, halvings, on_tile)
            try:
                return attempt.run(parts), notes
            except DeviceError as error:
                if isinstance(error, OutOfMemory) and attempt.tile_side > SMALLEST_TILE:
                    self._halvings[key] = halvings + 1
                elif engine.device.id != "cpu":
                    engine = self._engine("cpu", settings.model)
                    notes = (f"{error}, {REDONE_NOTE}",)
                    if not isinstance(error, OutOfMemory | WrongResult):
                        self._lost[settings.device] = notes
                else:
                    raise PictureError(str(error)) from error
