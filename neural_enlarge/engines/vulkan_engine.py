"""The engine for any Vulkan GPU.

ncnn runs in a child process. It can crash when memory runs out, reports some failures only by
printing them, and holds Python's lock while it compiles shaders.
"""

import itertools
import math
import os
import re
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from neural_enlarge.engines import vulkan_worker
from neural_enlarge.engines.engine import Device, OutOfMemory, WrongResult
from neural_enlarge.engines.precision import half_is_as_good
from neural_enlarge.engines.probe_process import Child, ChildCrashed
from neural_enlarge.engines.vulkan_tiles import tile_side
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.network import Network

T = TypeVar("T")

_NETWORKS_KEPT = 4
_DRIVER_FAILURE = re.compile(r"vk\w+ failed (-\d+)")
_CURED_BY_SMALLER_TILES = {"-1", "-2", "-4"}  # no host memory, no device memory, device lost


class VulkanEngine:
    def __init__(self, device: Device, discrete: bool = False, timeout: float = math.inf) -> None:
        self.device = device
        self.timeout = timeout  # for each tile, in seconds
        self._index = int(device.id.partition(":")[2])
        self._discrete = discrete
        self._next_key = itertools.count()
        self._half: WeakKeyDictionary[Network, bool] = WeakKeyDictionary()
        self._start()

    def close(self) -> None:
        self._child.close()

    def tile_side(self, network: Network) -> int:
        return tile_side(network, self._budget, self._discrete)

    def run(self, network: Network, tile: np.ndarray, level: float, subpixel: str) -> np.ndarray:
        if tile.dtype == np.uint8 and self.suits_half_precision(network):
            try:
                return self._run(network, tile, level, subpixel, half=True)
            except WrongResult:
                pass  # this tile overflows float16; a fault of the device will show again
        return self._run(network, tile, level, subpixel, half=False)

    def suits_half_precision(self, network: Network) -> bool:
        """Whether float16 is as good as float32 for this network here, measured once."""

        def trial(tile: np.ndarray, half: bool) -> np.ndarray:
            if half:
                self._call(vulkan_worker.unload)  # a large model may not fit in both precisions
            return self._run(network, tile, 0, "deconv", half)

        if os.environ.get("NEURAL_ENLARGE_PRECISION") == "float32":
            return False
        if network not in self._half:
            self._half[network] = half_is_as_good(network, trial)
        return self._half[network]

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
