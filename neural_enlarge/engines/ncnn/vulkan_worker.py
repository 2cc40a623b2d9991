"""The half of the Vulkan engine that calls ncnn. It runs in the engine's child process."""

import functools

import numpy as np

from neural_enlarge.engines.ncnn.net import LoadedNet, fixed_size, new_net
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.graph.network import Network

_networks: dict[int, Network] = {}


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
        unload()
    _networks[key] = network


def unload() -> None:
    """Free the weights on the device. They are loaded again when a tile needs them."""
    _load.cache_clear()


def run(
    index: int, key: int, tile: np.ndarray, level: float, subpixel: str, half: bool
) -> np.ndarray:
    """`Engine.run` on device `index`, with values stored in float16 if `half`."""
    network = _networks[key]
    return _load(index, network, fixed_size(network, tile, subpixel), half).run(tile, level)


@functools.lru_cache(maxsize=8)
def _load(index: int, network: Network, size: tuple[int, int] | None, half: bool) -> LoadedNet:
    net = new_net(half)
    net.opt.use_vulkan_compute = True
    net.set_vulkan_device(index)
    loaded = LoadedNet(net, network, size)
    if not net.opt.use_vulkan_compute:
        raise DeviceError("cannot be opened")
    return loaded
