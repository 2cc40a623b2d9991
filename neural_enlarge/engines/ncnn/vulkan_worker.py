"""The calls to ncnn for a Vulkan GPU. They run in a child process, one at a time."""

import functools
from typing import Any

from neural_enlarge.engines.ncnn.net import LoadedNet, Variant, new_net
from neural_enlarge.engines.ncnn.shared_memory import SharedArrays, attach
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.graph.network import Network

_networks: dict[int, Network] = {}
_largest_tile: dict[tuple[int, str], int] = {}


def memory_budget(index: int) -> int:
    """The bytes that the driver expects us to be able to use."""
    import ncnn

    # Given no device, ncnn would quietly compute on the processor.
    if index >= ncnn.get_gpu_count():
        raise DeviceError("is no longer there")
    return int(ncnn.get_gpu_device(index).get_heap_budget()) << 20


def keep(key: int, network: Network, others: list[int]) -> None:
    """Remember a network under `key`, and forget all but `others`."""
    for stale in _networks.keys() - others:
        del _networks[stale]
        _load.cache_clear()
    _networks[key] = network


def run(index: int, key: int, variant: Variant, level: float, arrays: SharedArrays) -> None:
    """Enlarge the first of the arrays into the second."""
    tile, out = attach(arrays)
    allocators = _allocators(index)
    # They keep every block, and a larger tile can use none of them, so memory would only grow.
    if tile.size > _largest_tile.get(kind := (key, variant.precision), 0):
        for allocator in allocators:
            allocator.clear()
        _largest_tile.clear()
        _largest_tile[kind] = tile.size
    _load(index, key, variant).run(tile, level, allocators[2:], out)


@functools.cache
def _allocators(index: int) -> tuple[Any, Any, Any, Any]:
    """Two for the GPU's memory, and two for the processor's."""
    import ncnn

    device = ncnn.get_gpu_device(index)
    on_gpu = device.acquire_blob_allocator(), device.acquire_staging_allocator()
    return *on_gpu, ncnn.PoolAllocator(), ncnn.PoolAllocator()


@functools.lru_cache(maxsize=8)
def _load(index: int, key: int, variant: Variant) -> LoadedNet:
    net = new_net(variant.precision)
    net.opt.use_vulkan_compute = True
    net.set_vulkan_device(index)
    loaded = LoadedNet(net, variant.graph(_networks[key]))
    if not net.opt.use_vulkan_compute:
        raise DeviceError("cannot be opened")
    net.opt.blob_vkallocator, net.opt.staging_vkallocator = _allocators(index)[:2]
    return loaded
