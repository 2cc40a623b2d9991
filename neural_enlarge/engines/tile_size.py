"""The tile size for a device, from its memory and the network's needs."""

import math
from functools import lru_cache

from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers.limits import numbers_held

_SIDES = (512, 384, 256, 192, 128, 96, 64, 32)
# Winograd convolution keeps transformed copies of its input and output.
GPU_SCRATCH_COPIES = 4.5
# A tile should take well under the two seconds after which Windows resets a busy GPU.
_MULTIPLY_ADDS = {"discrete": 2**40, "integrated": 2**37}


def gpu_tile_side(network: Network, memory_bytes: int, discrete: bool) -> int:
    """The largest side that needs at most half of the memory in float32, and not too much time."""
    multiply_adds = _MULTIPLY_ADDS["discrete" if discrete else "integrated"]
    return _largest_side(network, memory_bytes // 2, GPU_SCRATCH_COPIES, multiply_adds)


def gpu_tiles_at_once(network: Network, memory_bytes: int, discrete: bool) -> int:
    """Two where both fit, so that the GPU computes one while the other is copied and finished."""
    alone, shared = (gpu_tile_side(network, memory_bytes // count, discrete) for count in (1, 2))
    return 2 if shared == alone > _SIDES[-1] else 1


def processor_tile_side(network: Network) -> int:
    """With a narrow overlap, sides over 384 gain nothing and make a preview wait longer."""
    by_memory = _largest_side(network, 2**30, 0, math.inf)
    # A preview waits for a tile, about half a second. Below 192 px most of one would be overlap.
    side = min(by_memory, max(_largest_side(network, 2**30, 0, 2**38), 192))
    return min(side, 384) if network.border == "extend" else side


@lru_cache(maxsize=16)
def _largest_side(network: Network, memory_bytes: int, scratch: float, multiply_adds: float) -> int:
    by_memory = math.sqrt(memory_bytes / (4 * numbers_held(network, scratch))) - 2 * network.overlap
    by_time = math.sqrt(multiply_adds / (network.multiply_adds + 1))
    return next((side for side in _SIDES if side <= min(by_memory, by_time)), _SIDES[-1])
