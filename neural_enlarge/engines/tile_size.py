"""How large a tile may be."""

import math
from collections.abc import Iterable
from functools import lru_cache

from neural_enlarge.models.importers.limits import numbers_held
from neural_enlarge.models.spec import ModelSpec, Precision

SMALLEST_SIDE = 32
# Winograd convolution keeps transformed copies of its input and output.
GPU_SCRATCH_COPIES = 4.5
_GPU_SIDES = range(512, SMALLEST_SIDE - 1, -32)
_PROCESSOR_SIDES = (512, 384, 256, 192, 128, 96, 64, SMALLEST_SIDE)
_MOST_WASTE = 1.6  # a window's area over its tile's
# A preview waits for a tile. The driver's own time limit is met by ncnn, which submits in parts.
_TILE_SECONDS = 0.5


@lru_cache(maxsize=32)
def side_for_memory(spec: ModelSpec, precision: Precision, memory_bytes: int, overlap: int) -> int:
    """The largest that fits on a GPU."""
    numbers = memory_bytes / (4 if precision == "float32" else 2)
    window = math.sqrt(numbers / numbers_held(spec.network, GPU_SCRATCH_COPIES))
    return _at_most(window - 2 * overlap, _GPU_SIDES)


def side_for_time(seconds_per_pixel: float, overlap: int) -> int:
    """The largest that is brief on a GPU, but never so small that much of the work is overlap."""
    brief = _at_most(math.sqrt(_TILE_SECONDS / seconds_per_pixel) - 2 * overlap, _GPU_SIDES)
    thrifty = (side for side in _GPU_SIDES if (side + 2 * overlap) ** 2 <= _MOST_WASTE * side**2)
    return max(brief, min(thrifty, default=_GPU_SIDES[0]))


@lru_cache(maxsize=32)
def processor_side(spec: ModelSpec) -> int:
    fitting = math.sqrt(2**30 / (4 * numbers_held(spec.network))) - 2 * spec.overlap
    # A preview waits for a tile, about half a second. Below 192 px most of one would be overlap.
    brief = max(math.sqrt(2**38 / (spec.multiply_adds + 1)), 192)
    # With a narrow overlap, tiles over 384 px gain nothing.
    return _at_most(min(fitting, brief, 384 if spec.border == "extend" else 512), _PROCESSOR_SIDES)


def _at_most(limit: float, sides: Iterable[int]) -> int:
    return next((side for side in sides if side <= limit), SMALLEST_SIDE)
