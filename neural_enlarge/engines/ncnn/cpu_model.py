"""A model on a processor whose widest vectors are AVX2, through ncnn.

There, multiplying is what takes the time, and ncnn's Winograd convolution does a quarter of it.
"""

import threading
from functools import lru_cache
from typing import Any

import ncnn
import numpy as np

from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.engines.ncnn.net import LoadedNet, Variant, new_net, variant_for
from neural_enlarge.engines.processor import usable_cores
from neural_enlarge.engines.tile_size import processor_side
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.spec import ModelSpec, Precision

_NETS_KEPT = 8
_MOST_THREADS = 16
# Winograd passes over its data several times, which pays only while that stays in the cache.
_CACHED_SIDE, _CACHED_SIDE_IF_THIN = 96, 128
_NARROW_OVERLAP = 16  # more would be too much of so small a tile


class NcnnModel(LoadedModel):
    """With a narrow overlap, each core runs a small tile. Otherwise all run one tile together."""

    backend = "ncnn"
    packs_small_pictures = False
    shape_step = 1

    def __init__(self, spec: ModelSpec, device: Device, cores: int | None = None) -> None:
        super().__init__(spec, device, "float32")
        self._cores: int = cores or min(ncnn.get_physical_cpu_count(), usable_cores())
        self._tile_per_core = spec.border == "extend" and spec.overlap <= _NARROW_OVERLAP
        if self._tile_per_core:  # Winograd's 4 px blocks carry rounding 2 px further in each layer
            self.rounding_reach = 2 * spec.reach
        self._pools = _new_pools()
        self._loading = threading.Lock()  # two tiles at once must not load one net twice
        self._net = lru_cache(_NETS_KEPT)(self._load)

    @property
    def tile_side(self) -> int:
        side = processor_side(self.spec)
        if not self._tile_per_core:
            return side
        is_thin = self.spec.cost_class == "tiny" and self.spec.scale <= 2
        return min(side, _CACHED_SIDE_IF_THIN if is_thin else _CACHED_SIDE)

    @property
    def concurrency(self) -> int:
        return min(self._cores, _MOST_THREADS) if self._tile_per_core else 1

    def compute(
        self, tile: np.ndarray, level: float, subpixel: str, precision: Precision
    ) -> np.ndarray:
        try:
            with self._loading:
                net = self._net(variant_for(self.spec, tile, subpixel, precision))
            pools = _per_thread.pools_for(self.spec, tile) if self._tile_per_core else self._pools
            return net.run(tile, level, pools)
        except DeviceError as error:
            raise type(error)(f"{self.device.name} {error}") from None

    def close(self) -> None:
        self._net.cache_clear()
        self._pools = _new_pools()

    def _load(self, variant: Variant) -> LoadedNet:
        net = new_net("float32")
        net.opt.use_vulkan_compute = False
        net.opt.num_threads = 1 if self._tile_per_core else min(net.opt.num_threads, self._cores)
        net.opt.use_winograd63_convolution = False  # larger blocks are slower, and less exact
        return LoadedNet(net, variant.graph(self.spec.network))


def _new_pools() -> tuple[Any, Any]:
    return ncnn.PoolAllocator(), ncnn.PoolAllocator()


class _PerThread(threading.local):
    """Shared buffers would move between caches, and new ones fault in. Either can halve speed."""

    _spec: ModelSpec | None = None
    _largest = 0

    def pools_for(self, spec: ModelSpec, tile: np.ndarray) -> tuple[Any, Any]:
        """A pool lends its blocks in turn, so each spare one is more to keep in the cache."""
        if spec is not self._spec or tile.size > self._largest:
            self._spec, self._largest, self._pools = spec, tile.size, _new_pools()
            self._pools[1].set_size_compare_ratio(0.25)  # or small scratch takes a large block
        return self._pools


_per_thread = _PerThread()
