"""The half of the Vulkan engine that calls ncnn. It runs in the engine's child process."""

import functools
from typing import Any

import numpy as np

from neural_enlarge.engines.engine import OutOfMemory, WrongResult
from neural_enlarge.engines.vulkan_graph import INPUT, Graph
from neural_enlarge.errors import DeviceError
from neural_enlarge.models import layers as L
from neural_enlarge.models.network import Network

_ALLOCATION_FAILED = -100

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
    import ncnn

    network = _networks[key]
    height, width = tile.shape[:2]
    shifts = subpixel == "phase-shift" and any(isinstance(x, L.Shuffle) for x in network.layers)
    net, output, _ = _load(index, network, (height, width) if shifts else None, half)

    planes = np.full((network.values[0].channels, height, width), level, np.float32)
    planes[:3] = tile.transpose(2, 0, 1)
    if tile.dtype == np.uint8:
        planes[:3] /= 255
    with net.create_extractor() as extractor:
        # A clone has the alignment that ncnn expects, and may be overwritten.
        extractor.input(INPUT, ncnn.Mat(planes).clone())
        status, result = extractor.extract(output)
        if status == _ALLOCATION_FAILED:
            raise OutOfMemory("ran out of memory")
        if status or result.empty():
            raise WrongResult(f"failed with ncnn error {status}")
        return _finish(network, result.numpy(), planes[:3], tile.dtype)


@functools.lru_cache(maxsize=8)
def _load(
    index: int, network: Network, phase_shift_size: tuple[int, int] | None, half: bool
) -> tuple[Any, str, bytes]:
    """The net, its output's name, and the weights, which ncnn borrows."""
    import ncnn

    graph = Graph(network, phase_shift_size)
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = half
    net.opt.use_fp16_arithmetic = False  # sums of hundreds of products need float32
    net.opt.use_bf16_packed = net.opt.use_bf16_storage = False
    net.opt.openmp_blocktime = 0  # spinning would take cores from the readers and writers
    net.set_vulkan_device(index)
    weights = graph.weights()
    if net.load_param_mem(graph.text()):
        raise DeviceError("cannot load the model")
    net.load_model_mem(weights)
    if not net.opt.use_vulkan_compute:
        raise DeviceError("cannot be opened")
    return net, graph.output, weights


def _finish(network: Network, result: np.ndarray, source: np.ndarray, kind: np.dtype) -> np.ndarray:
    """Add the input and round, both in float32, and turn planes into pixels."""
    scale = network.scale
    if reach := network.lost_border:
        source = source[:, reach:-reach, reach:-reach]
    _, height, width = source.shape
    if result.shape != (3, height * scale, width * scale):
        raise WrongResult("returned a picture of the wrong size")
    # Once the input is added, a blank would pass for a picture with square pixels.
    if network.adds_input and not result.any() and np.ptp(source, axis=(1, 2)).max() > 1 / 16:
        convs = (layer for layer in network.layers if isinstance(layer, L.Conv))
        if all(conv.kernel.any() for conv in convs):
            raise WrongResult("gave a blank result")
    pixels = np.empty((height * scale, width * scale, 3), kind)
    for channel, plane in enumerate(result):
        if not np.isfinite(plane).all():
            raise WrongResult("returned values that are not numbers")
        if network.adds_input:
            rows = plane.reshape(height, scale, width * scale)
            rows += source[channel].repeat(scale, axis=1)[:, None]
        if kind == np.uint8:
            plane *= 255
            np.rint(plane.clip(0, 255, out=plane), out=plane)
        pixels[..., channel] = plane
    return pixels
