"""Loaded models on top of the engines' older interface."""

import os
import threading
import time
from functools import cache

import numpy as np

from neural_enlarge.engines.devices.discovery import open_engine, open_tensorflow_on_processor
from neural_enlarge.engines.engine import Device, Engine, OutOfMemory, WrongResult
from neural_enlarge.models.spec import ModelSpec

__all__ = ["Device", "LoadedModel", "OutOfMemory", "WrongResult", "load", "processor"]
_OPENING = threading.Lock()


class LoadedModel:
    def __init__(self, spec: ModelSpec, engine: Engine) -> None:
        self.spec, self._engine, self.device = spec, engine, engine.device
        self.tile_side, self.overlap = engine.tile_side(spec.network), spec.overlap
        self.concurrency = engine.tiles_at_once(spec.network)
        self.ignores_tile_shape = engine.ignores_tile_shape
        self.packs_small_pictures = engine.packs_small_pictures
        self._seconds = 0.0

    def run(self, tile: np.ndarray, level: float, subpixel: str) -> np.ndarray:
        return self._engine.run(self.spec.network, tile, level, subpixel)

    def seconds_per_pixel(self) -> float:
        side = 64 + 2 * self.spec.lost_border
        for _ in range(0 if self._seconds else 2):
            began = time.perf_counter()
            self.run(np.zeros((side, side, 3), np.uint8), 0, "deconv")
            self._seconds = (time.perf_counter() - began) / 64**2 / self.concurrency
        return self._seconds


def processor() -> Device:
    return Device("cpu", "Processor")


def load(spec: ModelSpec, device_id: str) -> LoadedModel:
    with _OPENING:
        return _load(spec, device_id, (os.environ.get("NEURAL_ENLARGE_CPU_ENGINE"), os.getpid()))


@cache
def _load(spec: ModelSpec, device_id: str, key: object) -> LoadedModel:
    engine = _engine(device_id, key)
    return LoadedModel(spec, engine if engine.suits(spec.network) else _engine("tensorflow", key))


@cache
def _engine(name: str, _key: object) -> Engine:
    return open_tensorflow_on_processor() if name == "tensorflow" else open_engine(name)
