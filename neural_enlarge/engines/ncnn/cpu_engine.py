"""The engine for processors whose widest vectors are AVX2, through ncnn.

There, multiplying is what takes the time, and ncnn's Winograd convolution does a quarter of it.
"""

import os
import sys
import threading
from functools import lru_cache
from typing import Any

import ncnn
import numpy as np

from neural_enlarge.engines.engine import Device
from neural_enlarge.engines.ncnn.net import LoadedNet, fixed_size, new_net
from neural_enlarge.engines.tile_size import processor_tile_side
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.graph.network import Network

_NETS_KEPT = 16
_MOST_LANES = 16
# Winograd passes over its data several times, which pays only while that stays in the cache.
_CACHED_SIDE, _CACHED_SIDE_IF_THIN = 96, 128
_THIN_MULTIPLY_ADDS = 50_000
_NARROW_OVERLAP = 16  # more would be too much of so small a tile


class NcnnEngine:
    """A light network runs a small tile on each core. Any other runs one tile on all of them."""

    ignores_tile_shape = False
    packs_small_pictures = False

    def __init__(self, device: Device) -> None:
        self.device = device
        self._cores = min(ncnn.get_physical_cpu_count(), _allowed_cores())
        self._pools = _new_pools()
        self._loading = threading.Lock()  # two tiles at once must not load one net twice
        self._net = lru_cache(_NETS_KEPT)(self._load)

    def suits(self, network: Network) -> bool:
        """On wide branches, or wide layers once enlarged, it gains no time and doubles memory."""
        return all(
            value.channels <= 3 or (len(layer.inputs) == 1 and value.scale <= 1)
            for layer, value in zip(network.layers, network.values[1:], strict=True)
        )

    def tile_side(self, network: Network) -> int:
        side = processor_tile_side(network)
        if not _is_light(network):
            return side
        is_thin = network.multiply_adds <= _THIN_MULTIPLY_ADDS
        return min(side, _CACHED_SIDE_IF_THIN if is_thin else _CACHED_SIDE)

    def tiles_at_once(self, network: Network) -> int:
        return min(self._cores, _MOST_LANES) if _is_light(network) else 1

    def run(self, network: Network, tile: np.ndarray, level: float, subpixel: str) -> np.ndarray:
        try:
            with self._loading:
                net = self._net(network, fixed_size(network, tile, subpixel))
            # Lanes that shared buffers would pass them between caches, at up to half the speed.
            return net.run(tile, level, _new_pools() if _is_light(network) else self._pools)
        except DeviceError as error:
            raise type(error)(f"{self.device.name} {error}") from None

    def _load(self, network: Network, size: tuple[int, int] | None) -> LoadedNet:
        net = new_net(half=False)
        net.opt.use_vulkan_compute = False
        net.opt.num_threads = 1 if _is_light(network) else min(net.opt.num_threads, self._cores)
        net.opt.use_winograd63_convolution = False  # larger blocks are slower, and less exact
        return LoadedNet(net, network, size)


def _new_pools() -> tuple[Any, Any]:
    return ncnn.PoolAllocator(), ncnn.PoolAllocator()


def _allowed_cores() -> int:
    """ncnn counts all of the computer's, even under `taskset`."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else sys.maxsize


def _is_light(network: Network) -> bool:
    return network.border == "extend" and network.overlap <= _NARROW_OVERLAP
