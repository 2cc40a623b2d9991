"""A model on any Vulkan GPU, through ncnn."""

import itertools
import math
import os
from weakref import WeakValueDictionary

import numpy as np

from neural_enlarge.engines.devices import discovery
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.gpu_model import GpuModel
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.engines.ncnn.net import variant_for
from neural_enlarge.engines.ncnn.vulkan_processes import Job, Processes
from neural_enlarge.models.spec import ModelSpec, Precision

TILE_SECONDS = 180.0

_keys = itertools.count()
# By process id too, because a forked process must not talk to its parent's children.
_shared: WeakValueDictionary[tuple[Device, int], Processes] = WeakValueDictionary()


class VulkanModel(GpuModel):
    backend = "ncnn"

    def __init__(
        self, spec: ModelSpec, device: Device, precision: Precision, reference: LoadedModel
    ) -> None:
        super().__init__(spec, device, precision, reference)
        self._processes = _shared.setdefault((device, os.getpid()), Processes(device))
        self._key = next(_keys)
        self._has_run = False

    @property
    def memory_bytes(self) -> int:
        return self._processes.memory_budget

    @property
    def concurrency(self) -> int:
        return min(super().concurrency, len(self._processes))

    def compute(
        self, tile: np.ndarray, level: float, subpixel: str, precision: Precision
    ) -> np.ndarray:
        is_test, variant = not self._has_run, variant_for(self.spec, tile, subpixel, precision)
        timeout = discovery.DRIVER_SECONDS if is_test and self.spec.is_light else TILE_SECONDS
        timeout = math.inf if self.device.software else timeout
        job = Job(self._key, self.spec.network, variant, tile, level, timeout, is_test)
        result = self._processes.run(job)
        self._has_run = True
        return result

    def close(self) -> None:
        self._processes.release(self._key)
        self._key = next(_keys)  # so that a process which lives on drops what it built
        self._reference.close()
