"""How large a tile may be."""

import math
from functools import lru_cache

from neural_enlarge.models.importers.limits import numbers_held
from neural_enlarge.models.spec import ModelSpec

SMALLEST_SIDE = 32
# Winograd convolution keeps transformed copies of its input and output.
GPU_SCRATCH_COPIES = 4.5
MOST_WASTE = 1.6  # a window's area over its tile's
_SIDES = (512, 384, 256, 192, 128, 96, 64, SMALLEST_SIDE)
# A preview waits for a tile. The driver's own time limit is met by ncnn, which submits in parts.
_TILE_SECONDS = 0.5


@lru_cache(maxsize=32)
def side_for_memory(
    spec: ModelSpec, memory_bytes: int, overlap: int, scratch: float = GPU_SCRATCH_COPIES
) -> int:
    """The largest that fits in float32."""
    window = math.sqrt(memory_bytes / (4 * numbers_held(spec.network, scratch)))
    return _at_most(window - 2 * overlap)


def side_for_time(seconds_per_pixel: float, overlap: int) -> int:
    """The largest that is brief, but never so small that much of the work is overlap."""
    brief = _at_most(math.sqrt(_TILE_SECONDS / seconds_per_pixel) - 2 * overlap)
    thrifty = (side for side in _SIDES if (side + 2 * overlap) ** 2 <= MOST_WASTE * side**2)
    return max(brief, min(thrifty, default=_SIDES[0]))


def processor_side(spec: ModelSpec) -> int:
    # A preview waits for a tile, about half a second. Below 192 px most of one would be overlap.
    brief = max(_at_most(math.sqrt(2**38 / (spec.multiply_adds + 1))), 192)
    side = min(side_for_memory(spec, 2**30, spec.overlap, scratch=0), brief)
    # With a narrow overlap, larger tiles gain nothing.
    return min(side, 384) if spec.border == "extend" else side


def _at_most(limit: float) -> int:
    return next((side for side in _SIDES if side <= limit), SMALLEST_SIDE)
