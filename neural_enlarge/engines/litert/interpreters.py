"""LiteRT's interpreters, kept between tiles. Making one takes as long as up to eight runs."""

from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from neural_enlarge.engines.litert.graph import graph_for, smallest_graph
from neural_enlarge.engines.litert.runtime import Interpreter
from neural_enlarge.engines.native_logs import native_logs_removed
from neural_enlarge.engines.processor import usable_cores
from neural_enlarge.models.spec import ModelSpec

PIECE = 96  # tiles are cut into these and a rest, so that all pictures share a few shapes
_SIGN = 0x80  # flipping it turns a byte into the int8 that stands for it, and back
_POINTER_BYTES = 8
_SPARE_BYTES, _BYTES_FOR_A_CORE = 128 * 2**20, 32 * 2**20
_GRAPHS_KEPT = 64


class Variant(NamedTuple):
    """What an interpreter is made for."""

    spec: ModelSpec
    height: int
    width: int
    level: float
    subpixel: str


class _Prepared:
    """For one thread at a time."""

    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        # Nearly all that it holds is a pointer for each tap of each pixel of each layer.
        taps = sum(len(conv.kernel) ** 2 for conv in variant.spec.int8)
        self.memory_bytes = variant.height * variant.width * taps * _POINTER_BYTES
        self._interpreter = Interpreter(model_content=_graph(*variant), num_threads=1)
        self._interpreter.allocate_tensors()
        ends = *self._interpreter.get_input_details(), *self._interpreter.get_output_details()
        self._source, self._result = (self._interpreter.tensor(end["index"]) for end in ends)

    def run(self, window: np.ndarray, into: np.ndarray) -> None:
        np.bitwise_xor(window, _SIGN, out=self._source()[0].view(np.uint8))
        self._interpreter.invoke()
        np.bitwise_xor(self._result().view(np.uint8).reshape(into.shape), _SIGN, out=into)


# Of all models, and the latest last. Each change is one step of a list, so it needs no lock.
_idle: list[_Prepared] = []
_graph = lru_cache(_GRAPHS_KEPT)(graph_for)


def run(spec: ModelSpec, tile: np.ndarray, level: float, subpixel: str) -> np.ndarray:
    """As `LoadedModel.run`, for a uint8 tile."""
    border, scale = 2 * spec.lost_border, spec.scale
    height, width = (side - border for side in tile.shape[:2])
    result = np.empty((height * scale, width * scale, 3), np.uint8)
    for top, left in product(range(0, height, PIECE), range(0, width, PIECE)):
        window = tile[top : top + PIECE + border, left : left + PIECE + border]
        variant = Variant(spec, window.shape[0], window.shape[1], level, subpixel)
        prepared = _take(variant) or _make(variant)
        prepared.run(
            window, result[top * scale :, left * scale :][: PIECE * scale, : PIECE * scale]
        )
        _idle.append(prepared)
    return result


def free(spec: ModelSpec) -> None:
    _graph.cache_clear()
    for prepared in _idle[:]:
        if prepared.variant.spec == spec:
            _take(prepared.variant)


def _make(variant: Variant) -> _Prepared:
    room = _SPARE_BYTES + _BYTES_FOR_A_CORE * usable_cores()
    while sum(each.memory_bytes for each in _idle[:]) > room:
        del _idle[:1]
    return _Prepared(variant)


def _take(variant: Variant) -> _Prepared | None:
    for prepared in _idle[::-1]:
        if prepared.variant == variant:
            with suppress(ValueError):  # another thread was quicker
                _idle.remove(prepared)
                return prepared
    return None


# A process's first interpreter announces itself.
with native_logs_removed(rb"INFO: Created TensorFlow Lite XNNPACK"):
    Interpreter(model_content=smallest_graph(), num_threads=1).allocate_tensors()
