"""A network run as a plain ncnn program would run it, for the benchmark to set beside ours."""

import numpy as np

from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.engines.ncnn.layers import Graph
from neural_enlarge.engines.ncnn.net import LoadedNet
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.spec import ModelSpec, Precision


def seconds_per_pixel(spec: ModelSpec, device: Device, tile_side: int) -> float:
    """For a child process, as it calls the driver."""
    return _PlainModel(spec, device, tile_side).seconds_per_pixel()


class _WithPixelShuffle(Graph):
    """ncnn's own layer reads its channels in another order, which does not change the time."""

    def _translate(self, number: int, layer: L.Layer, sources: list[str]) -> str:
        if isinstance(layer, L.Shuffle):
            return self._add("PixelShuffle", sources, f"0={layer.scale}")
        return super()._translate(number, layer, sources)


class _PlainModel(LoadedModel):
    """ncnn's default options, one tile at a time, and the rounding done by NumPy."""

    backend = "ncnn"
    concurrency = 1

    def __init__(self, spec: ModelSpec, device: Device, tile_side: int) -> None:
        import ncnn

        super().__init__(spec, device, "float32")
        net = ncnn.Net()
        net.opt.use_vulkan_compute = device.kind == "vulkan"
        if device.kind == "vulkan":
            net.set_vulkan_device(device.index)
        self._side, self._pools = tile_side, (ncnn.PoolAllocator(), ncnn.PoolAllocator())
        self._net = LoadedNet(net, _WithPixelShuffle(spec.network, is_bytes=False))

    @property
    def tile_side(self) -> int:
        return self._side

    def compute(
        self, tile: np.ndarray, level: float, subpixel: str, precision: Precision
    ) -> np.ndarray:
        result = self._net.run(tile / np.float32(255), level, self._pools)
        return (result * 255 + 0.5).clip(0, 255).astype(np.uint8)

    def close(self) -> None:
        """Its process ends with it."""
