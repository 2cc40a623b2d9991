"""A network loaded into ncnn, for a GPU or the processor, and one tile through it."""

import math
from typing import Any

import numpy as np

from neural_enlarge.engines.engine import OutOfMemory, WrongResult
from neural_enlarge.engines.ncnn.layers import INPUT, Graph
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network

_ALLOCATION_FAILED = -100


def fixed_size(network: Network, tile: np.ndarray, subpixel: str) -> tuple[int, int] | None:
    """The height and width that a net must be built for, if it holds for one size only."""
    shifts = subpixel == "phase-shift" and any(isinstance(x, L.Shuffle) for x in network.layers)
    return (tile.shape[0], tile.shape[1]) if shifts else None


def new_net(half: bool) -> Any:
    """An empty `ncnn.Net` that stores values in float16 if `half`, else in float32."""
    import ncnn

    net = ncnn.Net()
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = half
    net.opt.use_fp16_arithmetic = False  # sums of hundreds of products need float32
    net.opt.use_bf16_packed = net.opt.use_bf16_storage = False
    net.opt.openmp_blocktime = 0  # spinning would take cores from the readers and writers
    return net


class LoadedNet:
    """Several threads may run it at once."""

    def __init__(self, net: Any, network: Network, size: tuple[int, int] | None) -> None:
        graph = Graph(network, size)
        self._net, self._network, self._output = net, network, graph.output
        self._weights = graph.weights()  # ncnn borrows them
        if net.load_param_mem(graph.text()):
            raise DeviceError("cannot load the model")
        net.load_model_mem(self._weights)

    def run(
        self, tile: np.ndarray, level: float, pools: tuple[Any, Any] | None = None
    ) -> np.ndarray:
        """As `Engine.run`. `pools` replace the net's own, for layers' results and for scratch."""
        import ncnn

        source = tile.transpose(2, 0, 1)
        planes = ncnn.Mat(tile.shape[1], tile.shape[0], self._network.values[0].channels)
        values = planes.numpy()
        np.divide(source, np.float32(255 if tile.dtype == np.uint8 else 1), out=values[:3])
        values[3:] = level
        with self._net.create_extractor() as extractor:
            if pools:
                extractor.set_blob_allocator(pools[0])
                extractor.set_workspace_allocator(pools[1])
            extractor.input(INPUT, planes)
            status, result = extractor.extract(self._output)
        if status == _ALLOCATION_FAILED:
            raise OutOfMemory("ran out of memory")
        if status or result.empty():
            raise WrongResult(f"failed with ncnn error {status}")
        return _finish(self._network, result.numpy(), source)


def _finish(network: Network, result: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Add the input and round, both in float32, and turn planes into pixels of the input's type.

    The steps are few, because other threads take Python's lock at each.
    """
    scale, is_bytes = network.scale, source.dtype == np.uint8
    if reach := network.lost_border:
        source = source[:, reach:-reach, reach:-reach]
    _, height, width = source.shape
    if result.shape != (3, height * scale, width * scale):
        raise WrongResult("returned a picture of the wrong size")
    if network.adds_input and _adds_nothing(network, result, source):
        raise WrongResult("gave a blank result")
    if is_bytes:
        result *= 255
    half = np.float32(0.5 if is_bytes else 0)  # the cast to uint8 rounds down
    if network.adds_input:
        rows = result.reshape(3, height, scale, width * scale)  # a view: only rows are split
        rows += np.add(source, half, order="C").repeat(scale, axis=2)[:, :, None]
    else:
        result += half
    lowest, highest = float(result.min()), float(result.max())
    if not math.isfinite(highest - lowest):
        raise WrongResult("returned values that are not numbers")
    if is_bytes and (lowest < 0 or highest > 255):
        result.clip(0, 255, out=result)
    pixels = np.empty((height * scale, width * scale, 3), source.dtype)
    np.copyto(pixels.transpose(2, 0, 1), result, "unsafe")
    return pixels


def _adds_nothing(network: Network, result: np.ndarray, source: np.ndarray) -> bool:
    """Once the input is added, a blank would pass for a picture with square pixels."""
    if result[0, 0, 0] or result.any():
        return False
    white = 255 if source.dtype == np.uint8 else 1
    convs = (layer for layer in network.layers if isinstance(layer, L.Conv))
    return np.ptp(source, axis=(1, 2)).max() > white / 16 and all(c.kernel.any() for c in convs)
