"""A stand-in for any GPU, which computes on the processor."""

from neural_enlarge.engines.backends import reference_model
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.gpu_model import GpuModel


class Card(GpuModel):
    memory_bytes = 8 << 30

    def __init__(self, spec, spoil=lambda result, tile: None):
        super().__init__(spec, Device("vulkan:0", "a card"), "float16", reference_model(spec))
        self.spoil = spoil

    def compute(self, tile, level, subpixel, precision):
        result = self._reference.run(tile, level, subpixel)
        self.spoil(result, tile)
        return result

    def close(self):
        pass
