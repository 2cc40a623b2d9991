"""The engine for any Vulkan GPU.

ncnn runs in a child process. It can crash when memory runs out, reports some failures only by
printing them, and holds Python's lock while it compiles shaders.
"""

import itertools
import math
import re
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from neural_enlarge.engines import vulkan_worker
from neural_enlarge.engines.engine import Device, OutOfMemory, WrongResult
from neural_enlarge.engines.precision import TwoPrecisionEngine
from neural_enlarge.engines.probe_process import Child, ChildCrashed
from neural_enlarge.engines.tile_size import gpu_tile_side
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.network import Network

T = TypeVar("T")

_NETWORKS_KEPT = 4
_DRIVER_FAILURE = re.compile(r"vk\w+ failed (-\d+)")
_CURED_BY_SMALLER_TILES = {"-1", "-2", "-4"}  # no host memory, no device memory, device lost


class VulkanEngine(TwoPrecisionEngine):
    def __init__(self, device: Device, discrete: bool = False, timeout: float = math.inf) -> None:
        super().__init__()
        self.device = device
        self.timeout = timeout  # for each tile, in seconds
        self._index = int(device.id.partition(":")[2])
        self._discrete = discrete
        self._next_key = itertools.count()
        self._start()

    def close(self) -> None:
        self._child.close()

    def tile_side(self, network: Network) -> int:
        return gpu_tile_side(network, self._budget, self._discrete)

    def _unload(self) -> None:
        self._call(vulkan_worker.unload)

    def _start(self) -> None:
        self._child = Child()
        self._keys: dict[Network, int] = {}
        self._budget = self._call(vulkan_worker.memory_budget, self._index)

    def _run(
        self, network: Network, tile: np.ndarray, level: float, subpixel: str, half: bool
    ) -> np.ndarray:
        if not self._child.is_open:
            self._start()
        if network not in self._keys:
            self._keys = dict(list(self._keys.items())[1 - _NETWORKS_KEPT :])
            key = next(self._next_key)
            self._call(vulkan_worker.keep, key, network, list(self._keys.values()))
            self._keys[network] = key
        key = self._keys[network]
        return self._call(vulkan_worker.run, self._index, key, tile, level, subpixel, half)

    def _call(self, function: Callable[..., T], *args: object) -> T:
        try:
            result = self._child.call(function, *args, timeout=self.timeout)
        except DeviceError as error:
            self._check_driver_messages()
            # Drivers and ncnn also die of a tile that is too large, without a word.
            crashed_on_tile = isinstance(error, ChildCrashed) and function is vulkan_worker.run
            if crashed_on_tile or isinstance(error, OutOfMemory):
                self._child.close()  # which frees all that it held
                raise OutOfMemory(f"{self.device.name} {error}") from None
            raise type(error)(f"{self.device.name} {error}") from None
        self._check_driver_messages()
        return result

    def _check_driver_messages(self) -> None:
        """After a failed driver call ncnn may carry on, and hand back a black or stale tile."""
        if failure := _DRIVER_FAILURE.search(self._child.printed):
            self._child.close()
            if failure[1] in _CURED_BY_SMALLER_TILES:
                raise OutOfMemory(f"{self.device.name} ran out of memory or time ({failure[0]})")
            raise WrongResult(f"{self.device.name} reported an error ({failure[0]})")
