"""The engine for the processor, through oneDNN, and for NVIDIA cards, through CUDA."""

import math
import os
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np

from neural_enlarge.engines.engine import Device, OutOfMemory, WrongResult
from neural_enlarge.engines.precision import half_is_as_good
from neural_enlarge.engines.processor import has_bfloat16
from neural_enlarge.engines.tensorflow_graph import run_network
from neural_enlarge.engines.tensorflow_import import tf
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.network import Network

_GRAPHS_KEPT = 24
_PHASE_SHIFT_STEP = 64  # its graphs are built for sizes that are multiples of this
_CPU_TILE_SIDE = 256
_GPU_TILE_SIDE = 768
_LONGEST_TILE = 2**37  # multiply-adds: a processor can stop only between tiles


class TensorFlowEngine:
    def __init__(self, device: Device) -> None:
        self.device = device
        self._on_gpu = device.id != "cpu"
        self._place = device_name(device)
        self._half = tf.float16 if self._on_gpu else tf.bfloat16
        self._has_half = self._on_gpu or has_bfloat16()
        self._graph = lru_cache(_GRAPHS_KEPT)(self._build)
        self.suits_half_precision = lru_cache(_GRAPHS_KEPT)(self._suits_half_precision)

    def tile_side(self, network: Network) -> int:
        if self._on_gpu:
            return _GPU_TILE_SIDE
        return _CPU_TILE_SIDE

    def run(self, network: Network, tile: np.ndarray, level: float, subpixel: str) -> np.ndarray:
        if tile.dtype == np.uint8 and self.suits_half_precision(network):
            with suppress(WrongResult):  # this tile overflows; a fault of the device shows again
                return self._run(network, tile, level, subpixel, half=True)
        return self._run(network, tile, level, subpixel, half=False)

    def _suits_half_precision(self, network: Network) -> bool:
        if not self._has_half or os.environ.get("NEURAL_ENLARGE_PRECISION") == "float32":
            return False
        if (
            network.takes_level
        ):  # ours are made for it, and a trial would slow each start
            return True
        return half_is_as_good(
            network, lambda tile, half: self._run(network, tile, 0, "deconv", half)
        )

    def _run(
        self, network: Network, tile: np.ndarray, level: float, subpixel: str, half: bool
    ) -> np.ndarray:
        fixed = None
        if subpixel == "phase-shift":
            border = 2 * network.reach if network.border == "extend" else 0
            sides = (side - border for side in tile.shape[:2])
            fixed = tuple(side + -side % _PHASE_SHIFT_STEP for side in sides)
        try:
            graph = self._graph(network, tile.dtype, half, fixed)
            with tf.device(self._place):
                result, total = graph(tf.constant(tile), tf.constant(level, tf.float32))
            if not math.isfinite(total.numpy()):
                raise WrongResult(f"{self.device.name} computed values that are not numbers")
            return np.asarray(memoryview(result.cpu() if self._on_gpu else result))
        except tf.errors.ResourceExhaustedError as error:
            raise OutOfMemory(f"{self.device.name} ran out of memory") from error
        except tf.errors.OpError as error:
            if not self._on_gpu:
                raise
            cause = error.message.strip().splitlines()[-1]
            raise WrongResult(f"{self.device.name} failed ({cause})") from error

    def _build(
        self, network: Network, dtype: np.dtype, half: bool, fixed: tuple[int, int] | None
    ) -> Any:
        def graph(tile: Any, level: Any) -> tuple[Any, Any]:
            return run_network(network, tile, level, self._half if half else tf.float32, fixed)

        # A frozen app has no source for AutoGraph to read.
        function = tf.function(graph, autograph=False)
        return function.get_concrete_function(
            tf.TensorSpec((None, None, 3), dtype), tf.TensorSpec((), tf.float32)
        )


def device_name(device: Device) -> str:
    """TensorFlow's name for the device, with the GPUs made ready."""
    _prepare_gpus()
    if device.id == "cpu":
        return "/CPU:0"
    number = int(device.id.partition(":")[2])
    if number >= len(tf.config.list_logical_devices("GPU")):
        raise DeviceError(f"TensorFlow does not see {device.id}")
    return f"/GPU:{number}"


@cache
def _prepare_gpus() -> None:
    # TF32 would round the deconvolution's input, and make it differ from the phase shift.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    for gpu in tf.config.list_physical_devices("GPU"):
        with suppress(RuntimeError):  # the program that imports us has already started its GPUs
            tf.config.experimental.set_memory_growth(gpu, True)
