"""A model on a processor whose widest vectors are AVX2, through ncnn.

There, multiplying is what takes the time, and ncnn's Winograd convolution does a quarter of it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import ncnn
import numpy as np

from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.engines.ncnn.net import LoadedNet, Variant, new_net, variant_for
from neural_enlarge.engines.ncnn.strips import StripNet, has_wide_end
from neural_enlarge.engines.processor import usable_cores
from neural_enlarge.engines.tile_size import processor_side
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.spec import ModelSpec, Precision

_NETS_KEPT = 8
_MOST_THREADS = 16
# Winograd passes over its data several times, which pays only while that stays in the cache.
_CACHED_SIDE, _CACHED_SIDE_IF_THIN = 96, 128
_NARROW_OVERLAP = 16  # more would be too much of so small a tile
_LARGE_TILES_AT_ONCE = 2  # each takes up to a gigabyte

Pools = tuple[Any, Any]  # for the layers' results, and for their scratch


class NcnnModel(LoadedModel):
    """With a narrow overlap, each core runs a small tile. Otherwise the cores share large tiles.

    Threads that share a tile each read all of every layer's input, so fewer to a tile are quicker.
    """

    backend = "ncnn"
    packs_small_pictures = False
    shape_step = 1

    def __init__(
        self, spec: ModelSpec, device: Device, cores: int | None = None, is_lone: bool = False
    ) -> None:
        super().__init__(spec, device, "float32")
        cores = cores or min(ncnn.get_physical_cpu_count(), usable_cores())
        self._tile_per_core = spec.border == "extend" and spec.overlap <= _NARROW_OVERLAP
        self._lone: NcnnModel | None = None
        if self._tile_per_core:  # Winograd's 4 px blocks carry rounding 2 px further in each layer
            self.rounding_reach = 2 * spec.reach
            self._at_once, self._threads = min(cores, _MOST_THREADS), 1
        elif is_lone or cores % _LARGE_TILES_AT_ONCE:
            self._at_once, self._threads = 1, cores
        else:
            self._at_once, self._threads = _LARGE_TILES_AT_ONCE, cores // _LARGE_TILES_AT_ONCE
            self._lone = NcnnModel(spec, device, cores, is_lone=True)
        self._idle_pools: list[Pools] = self._lone._idle_pools if self._lone else []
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
        return self._at_once

    def for_lone_tiles(self) -> LoadedModel:
        return self._lone or self

    def compute(
        self, tile: np.ndarray, level: float, subpixel: str, precision: Precision
    ) -> np.ndarray:
        try:
            with self._loading:
                net = self._net(variant_for(self.spec, tile, subpixel, precision))
            with self._pools() as pools:
                return net.run(tile, level, pools)
        except DeviceError as error:
            raise type(error)(f"{self.device.name} {error}") from None

    def close(self) -> None:
        self._net.cache_clear()
        self._idle_pools.clear()
        if self._lone:
            self._lone.close()

    def _load(self, variant: Variant) -> LoadedNet:
        net, network = new_net("float32"), self.spec.network
        net.opt.use_vulkan_compute = False
        net.opt.num_threads = min(net.opt.num_threads, self._threads)
        net.opt.use_winograd63_convolution = False  # larger blocks are slower, and less exact
        if has_wide_end(network):
            return StripNet(net, network, variant)
        return LoadedNet(net, variant.graph(network, on_processor=True))

    @contextmanager
    def _pools(self) -> Iterator[Pools]:
        if self._tile_per_core:
            yield _per_thread.pools_for(self.spec, self.tile_side)
            return
        try:
            pools = self._idle_pools.pop()
        except IndexError:
            pools = ncnn.PoolAllocator(), ncnn.PoolAllocator()
        yield pools
        self._idle_pools.append(pools)


class _PerThread(threading.local):
    """Shared buffers would move between caches, and new ones fault in. Either can halve speed."""

    _spec: ModelSpec | None = None

    def pools_for(self, spec: ModelSpec, tile_side: int) -> Pools:
        if spec is not self._spec:
            widest = max(int(value.channels * value.scale**2) for value in spec.network.values)
            numbers = widest * (tile_side + 2 * spec.overlap) ** 2
            self._spec, self._pools = spec, (_pool(numbers), _pool(5 * numbers))
        return self._pools


def _pool(numbers: int) -> Any:
    """A pool lends its blocks in turn, so two that fit every layer keep the least in the cache."""
    pool = ncnn.PoolAllocator()
    pool.set_size_compare_ratio(0)
    for block in [ncnn.Mat(numbers, allocator=pool) for _ in range(2)]:
        block.release()
    return pool


_per_thread = _PerThread()
