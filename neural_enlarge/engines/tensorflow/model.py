"""A model on the processor, through oneDNN, or on an NVIDIA card, through CUDA."""

import math
import os
import threading
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np

from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.errors import NotFinite, OutOfMemory, Unavailable, WrongResult
from neural_enlarge.engines.gpu_model import GpuModel
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.engines.tensorflow.graph import run_network
from neural_enlarge.engines.tensorflow.quiet_import import tf
from neural_enlarge.engines.tile_size import processor_side
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.spec import ModelSpec, Precision

_GRAPHS_KEPT = 12
# A phase shift is built, and cuDNN is tuned, for each size. Those are multiples of this.
_SIZE_STEP = 64
_STRIPS = 6  # from 3x, a tile's result in float32 fits in the processor's cache only in parts
_ALSO_OUT_OF_MEMORY = ("No algorithm worked", "Dst tensor is not initialized")


class _Graphs(LoadedModel):
    backend = "tensorflow"

    def __init__(self, spec: ModelSpec, device: Device, precision: Precision) -> None:
        super().__init__(spec, device, precision)
        self._on_gpu = device.kind != "cpu"
        self._place = device_name(device)
        self._building = threading.Lock()  # two tiles at once must not build one graph twice
        self._graph = lru_cache(_GRAPHS_KEPT)(self._build)

    def compute(
        self, tile: np.ndarray, level: float, subpixel: str, precision: Precision
    ) -> np.ndarray:
        _refuse_if_forked()
        rows, columns = (side - 2 * self.spec.lost_border for side in tile.shape[:2])
        down, across = -rows % _SIZE_STEP, -columns % _SIZE_STEP
        fixed = (rows + down, columns + across) if subpixel == "phase-shift" else None
        if self._on_gpu and self.spec.border == "extend":
            tile = np.pad(tile, ((0, down), (0, across), (0, 0)))
        try:
            with self._building:
                graph = self._graph(tile.dtype, precision, fixed)
            with tf.device(self._place):
                result, total = graph(tf.constant(tile), tf.constant(level, tf.float32))
            if not math.isfinite(total.numpy()):
                raise NotFinite(f"{self.device.name} computed values that are not numbers")
            pixels = result.numpy() if self._on_gpu else np.asarray(memoryview(result))  # no copy
        except tf.errors.OpError as error:
            is_full = any(words in error.message for words in _ALSO_OUT_OF_MEMORY)
            if is_full or isinstance(error, tf.errors.ResourceExhaustedError):
                raise OutOfMemory(f"{self.device.name} ran out of memory") from error
            cause = error.message.strip().rpartition("\n")[2].strip()
            raise WrongResult(f"{self.device.name} failed ({cause})") from error
        return pixels[: rows * self.spec.scale, : columns * self.spec.scale]

    def close(self) -> None:
        self._graph.cache_clear()

    def _build(self, dtype: np.dtype, precision: Precision, fixed: tuple[int, int] | None) -> Any:
        network = self.spec.network
        strips = 1 if self._on_gpu or network.scale < 3 else _STRIPS

        def graph(tile: Any, level: Any) -> tuple[Any, Any]:
            return run_network(network, tile, level, tf.as_dtype(precision), fixed, strips)

        # A frozen app has no source for AutoGraph to read.
        return tf.function(graph, autograph=False).get_concrete_function(
            tf.TensorSpec((None, None, 3), dtype), tf.TensorSpec((), tf.float32)
        )


class TensorFlowModel(_Graphs):
    rounding_reach = 0

    @property
    def tile_side(self) -> int:
        return processor_side(self.spec)

    @property
    def concurrency(self) -> int:
        # These networks' layers are so brief that cores idle between them.
        return 2 if self.spec.border == "extend" else 1


class CudaModel(GpuModel, _Graphs):
    @property
    def memory_bytes(self) -> int:
        return self.device.memory_bytes


def device_name(device: Device) -> str:
    """TensorFlow's name for the device, with the GPUs made ready."""
    _refuse_if_forked()
    if device.kind == "cpu":
        return "/CPU:0"
    # TensorFlow leaves out weak cards and numbers the others anew.
    visible = [gpu.name for gpu in tf.config.get_visible_devices("GPU")]
    physical = f"/physical_device:GPU:{device.index}"
    if physical not in visible:
        raise DeviceError(f"TensorFlow does not see {device.id}")
    return f"/GPU:{visible.index(physical)}"


def _refuse_if_forked() -> None:
    if _start() != os.getpid():  # its threads are gone, and it would wait for them for ever
        raise Unavailable(
            "TensorFlow cannot run in a process that was forked after using it: "
            'start processes with multiprocessing.get_context("spawn")'
        )


@cache
def _start() -> int:
    """Set the GPUs up, and give the id of the process that did."""
    # TF32 would round the deconvolution's input, and make it differ from the phase shift.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    for gpu in tf.config.list_physical_devices("GPU"):
        with suppress(RuntimeError, ValueError):  # the program that imports us has set its GPUs up
            tf.config.experimental.set_memory_growth(gpu, True)
    return os.getpid()
