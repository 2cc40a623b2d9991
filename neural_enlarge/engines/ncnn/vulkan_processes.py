"""The child processes that drive one Vulkan GPU.

ncnn can crash when memory runs out, reports some failures only by printing them, and holds
Python's lock while it compiles shaders.
"""

import re
import threading
from collections.abc import Callable
from queue import PriorityQueue
from typing import NamedTuple

import numpy as np

from neural_enlarge.engines.child_process import Child, ChildCrashed, ChildHung
from neural_enlarge.engines.devices import discovery
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.errors import OutOfMemory, Unavailable, WrongResult
from neural_enlarge.engines.ncnn import vulkan_worker
from neural_enlarge.engines.ncnn.net import Variant, result_shape
from neural_enlarge.engines.ncnn.shared_memory import SharedMemory
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.graph.network import Network

_MOST_LOSSES = 2  # Windows halts after six resets of the GPU in a minute
_NETWORKS_KEPT = 4
_DRIVER_FAILURE = re.compile(r"vk\w+ failed (-\d+)")
_NO_MEMORY, _DEVICE_LOST = {"-1", "-2"}, "-4"


class DeviceLost(DeviceError):
    """The GPU was reset, or its driver crashed, during a tile."""


class Job(NamedTuple):
    key: int  # of the network
    network: Network
    variant: Variant
    tile: np.ndarray
    level: float
    timeout: float
    is_test: bool  # so small a tile that a smaller one would fare no better


class Processes:
    """Up to two, shared by the models on the device, and started when they are needed."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._processes = [_Process(device), _Process(device)]
        # The first is taken whenever it is free, so the second starts only if tiles overlap.
        self._free: PriorityQueue[int] = PriorityQueue()
        for number in range(len(self._processes)):
            self._free.put(number)
        self._lock = threading.Lock()
        self._keys: set[int] = set()
        self._tiles_under_way = self._losses = 0

    def __len__(self) -> int:
        return len(self._processes)

    @property
    def memory_budget(self) -> int:
        """Known after the first tile."""
        return self._processes[0].memory_budget

    @property
    def _given_up(self) -> str | None:
        return discovery.given_up.get(self._device.id)

    def run(self, job: Job) -> np.ndarray:
        with self._lock:
            self._keys.add(job.key)
            self._tiles_under_way += 1
        try:
            return self._run(job)
        finally:
            with self._lock:
                self._tiles_under_way -= 1
                self._end_if_unused()

    def release(self, key: int) -> None:
        """The processes end with the last model."""
        with self._lock:
            self._keys.discard(key)
            self._end_if_unused()

    def _end_if_unused(self) -> None:
        if not self._tiles_under_way and (self._given_up or not self._keys):
            for process in self._processes:
                process.close()

    def _run(self, job: Job) -> np.ndarray:
        number = self._free.get()
        process, losses = self._processes[number], self._losses
        try:
            if self._given_up:
                raise Unavailable(self._given_up)
            if process.losses_seen != losses:  # a reset spoils every process on the GPU
                process.close()
                process.losses_seen = losses
            return process.run(job, set(self._keys))
        except DeviceLost as error:
            self._losses = max(self._losses, losses + 1)  # two tiles that it ends count once
            if self._losses < _MOST_LOSSES and not job.is_test:
                raise OutOfMemory(str(error)) from None  # a smaller tile may be brief enough
            discovery.given_up[self._device.id] = str(error)
            raise
        except WrongResult, Unavailable:
            raise
        except DeviceError as error:
            if number == 0 or isinstance(error, ChildHung):
                if not isinstance(error, OutOfMemory):
                    discovery.given_up[self._device.id] = str(error)
                raise
            self._processes.pop().close()  # the device may have room for one only
        finally:
            if number < len(self._processes):
                self._free.put(number)
        return self._run(job)


class _Process:
    """One child with ncnn in it, for one thread at a time."""

    def __init__(self, device: Device) -> None:
        self.memory_budget = self.losses_seen = 0
        self._device = device
        self._keys: list[int] = []
        self._child: Child | None = None

    def close(self) -> None:
        if self._child:
            self._child.close()
            self._child = None
            del self._memory

    def run(self, job: Job, wanted_keys: set[int]) -> np.ndarray:
        if not (self._child and self._child.is_open):
            self._start()
        if job.key not in self._keys:
            others = [key for key in self._keys if key in wanted_keys][1 - _NETWORKS_KEPT :]
            self._call(job.timeout, vulkan_worker.keep, job.key, job.network, others)
            self._keys = [*others, job.key]
        shapes = job.tile.shape, result_shape(job.network, job.tile)
        (tile, result), shared = self._memory.arrays(shapes, job.tile.dtype)
        tile[:] = job.tile
        arguments = self._device.index, job.key, job.variant, job.level, shared
        self._call(job.timeout, vulkan_worker.run, *arguments)
        return result.copy()

    def _start(self) -> None:
        self._memory = SharedMemory()
        self._child, self._keys = Child(self._memory.inherited), []
        timeout, index = discovery.DRIVER_SECONDS, self._device.index
        self.memory_budget = self._call(timeout, vulkan_worker.memory_budget, index)

    def _call[T](self, timeout: float, function: Callable[..., T], *args: object) -> T:
        child = self._child
        assert child
        try:
            result = child.call(function, *args, timeout=timeout)
        except DeviceError as error:
            self._check_driver_messages(child)
            if isinstance(error, OutOfMemory):
                self.close()  # which frees all that it held
            # Drivers and ncnn also die of a tile that is too large, without a word.
            is_lost = isinstance(error, ChildCrashed) and function is vulkan_worker.run
            raise (DeviceLost if is_lost else type(error))(f"{self._device.name} {error}") from None
        self._check_driver_messages(child)
        return result

    def _check_driver_messages(self, child: Child) -> None:
        """After a failed driver call ncnn may carry on, and hand back a black or stale tile."""
        if codes := set(_DRIVER_FAILURE.findall(child.printed)):
            self.close()
            name = self._device.name
            if _DEVICE_LOST in codes:
                raise DeviceLost(f"{name} stopped answering and was reset")
            if codes & _NO_MEMORY:
                raise OutOfMemory(f"{name} ran out of memory")
            raise WrongResult(f"{name} reported Vulkan error {min(codes)}")
