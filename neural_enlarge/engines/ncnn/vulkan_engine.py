"""The engine for any Vulkan GPU.

ncnn runs in child processes. It can crash when memory runs out, reports some failures only by
printing them, and holds Python's lock while it compiles shaders.
"""

import itertools
import math
import re
from collections.abc import Callable
from queue import PriorityQueue
from typing import TypeVar

import numpy as np

from neural_enlarge.engines.child_process import Child, ChildCrashed, ChildHung
from neural_enlarge.engines.engine import Device, OutOfMemory, WrongResult
from neural_enlarge.engines.ncnn import vulkan_worker
from neural_enlarge.engines.precision import TwoPrecisionEngine
from neural_enlarge.engines.tile_size import gpu_tile_side, gpu_tiles_at_once
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.graph.network import Network

T = TypeVar("T")

_NETWORKS_KEPT = 4
_DRIVER_FAILURE = re.compile(r"vk\w+ failed (-\d+)")
_CURED_BY_SMALLER_TILES = {"-1", "-2", "-4"}  # no host memory, no device memory, device lost


class VulkanEngine(TwoPrecisionEngine):
    ignores_tile_shape = False
    packs_small_pictures = True

    def __init__(self, device: Device, discrete: bool = False, timeout: float = math.inf) -> None:
        super().__init__()
        self.device = device
        self._discrete = discrete
        self._processes = [_Process(device, timeout) for _ in range(2)]
        self._budget = self._processes[0].start()
        # The first is taken whenever it is free, so the second starts only if tiles overlap.
        self._free: PriorityQueue[int] = PriorityQueue()
        for number in range(len(self._processes)):
            self._free.put(number)

    def set_timeout(self, seconds_a_tile: float) -> None:
        for process in self._processes:
            process.timeout = seconds_a_tile

    def close(self) -> None:
        for process in self._processes:
            process.close()

    def tile_side(self, network: Network) -> int:
        return gpu_tile_side(network, self._budget, self._discrete)

    def tiles_at_once(self, network: Network) -> int:
        return min(gpu_tiles_at_once(network, self._budget, self._discrete), len(self._processes))

    def _unload(self) -> None:
        self._in_a_process(_Process.unload)

    def _run(
        self, network: Network, tile: np.ndarray, level: float, subpixel: str, half: bool
    ) -> np.ndarray:
        return self._in_a_process(lambda each: each.run(network, tile, level, subpixel, half))

    def _in_a_process(self, work: Callable[["_Process"], T]) -> T:
        number = self._free.get()
        try:
            return work(self._processes[number])
        except DeviceError as error:
            if number == 0 or isinstance(error, WrongResult | ChildHung):
                raise
            self._processes.pop().close()  # the device may have room for one only
        finally:
            if number < len(self._processes):
                self._free.put(number)
        return self._in_a_process(work)


class _Process:
    """One child with ncnn in it, for one thread at a time. It is started when it is needed."""

    def __init__(self, device: Device, timeout: float) -> None:
        self.device = device
        self.timeout = timeout
        self._index = int(device.id.partition(":")[2])
        self._next_key = itertools.count()
        self._keys: dict[Network, int] = {}
        self._child: Child | None = None

    def start(self) -> int:
        """Returns the device's memory budget in bytes."""
        self._child, self._keys = Child(), {}
        return self._call(vulkan_worker.memory_budget, self._index)

    def close(self) -> None:
        if self._child:
            self._child.close()

    def unload(self) -> None:
        if self._is_running:
            self._call(vulkan_worker.unload)

    def run(
        self, network: Network, tile: np.ndarray, level: float, subpixel: str, half: bool
    ) -> np.ndarray:
        if not self._is_running:
            self.start()
        if network not in self._keys:
            self._keys = dict(list(self._keys.items())[1 - _NETWORKS_KEPT :])
            key = next(self._next_key)
            self._call(vulkan_worker.keep, key, network, list(self._keys.values()))
            self._keys[network] = key
        key = self._keys[network]
        return self._call(vulkan_worker.run, self._index, key, tile, level, subpixel, half)

    @property
    def _is_running(self) -> bool:
        return self._child is not None and self._child.is_open

    def _call(self, function: Callable[..., T], *args: object) -> T:
        child = self._child
        assert child
        try:
            result = child.call(function, *args, timeout=self.timeout)
        except DeviceError as error:
            self._check_driver_messages(child)
            # Drivers and ncnn also die of a tile that is too large, without a word.
            crashed_on_tile = isinstance(error, ChildCrashed) and function is vulkan_worker.run
            if crashed_on_tile or isinstance(error, OutOfMemory):
                child.close()  # which frees all that it held
                raise OutOfMemory(f"{self.device.name} {error}") from None
            raise type(error)(f"{self.device.name} {error}") from None
        self._check_driver_messages(child)
        return result

    def _check_driver_messages(self, child: Child) -> None:
        """After a failed driver call ncnn may carry on, and hand back a black or stale tile."""
        if failure := _DRIVER_FAILURE.search(child.printed):
            child.close()
            if failure[1] in _CURED_BY_SMALLER_TILES:
                raise OutOfMemory(f"{self.device.name} ran out of memory or time ({failure[0]})")
            raise WrongResult(f"{self.device.name} reported an error ({failure[0]})")
