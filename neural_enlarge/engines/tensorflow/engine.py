"""The engine for the processor, through oneDNN, and for NVIDIA cards, through CUDA."""

import math
import threading
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np

from neural_enlarge.engines.engine import Device, OutOfMemory, WrongResult
from neural_enlarge.engines.precision import TwoPrecisionEngine
from neural_enlarge.engines.processor import has_bfloat16
from neural_enlarge.engines.tensorflow.graph import run_network
from neural_enlarge.engines.tensorflow.quiet_import import tf
from neural_enlarge.engines.tile_size import gpu_tile_side, gpu_tiles_at_once, processor_tile_side
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.graph.network import Network

_GRAPHS_KEPT = 24
# A phase shift is built, and cuDNN is tuned, for each size. Those are multiples of this.
_SIZE_STEP = 64
_STRIPS = 6  # from 3x, a tile's result in float32 fits in the processor's cache only in parts
_ALSO_OUT_OF_MEMORY = ("No algorithm worked", "Dst tensor is not initialized")


class TensorFlowEngine(TwoPrecisionEngine):
    packs_small_pictures = True

    def __init__(self, device: Device, memory_bytes: int = 0) -> None:
        """`memory_bytes` is a GPU's, which its driver tells and TensorFlow does not."""
        super().__init__()
        self.device = device
        self._memory_bytes = memory_bytes
        self._on_gpu = device.id != "cpu"
        self.ignores_tile_shape = not self._on_gpu
        self._place = device_name(device)
        self._building = threading.Lock()  # two tiles at once must not build one graph twice
        self._graph = lru_cache(_GRAPHS_KEPT)(self._build)

    def tile_side(self, network: Network) -> int:
        if self._on_gpu:
            return gpu_tile_side(network, self._memory_bytes, discrete=True)
        return processor_tile_side(network)

    def tiles_at_once(self, network: Network) -> int:
        if self._on_gpu:
            return gpu_tiles_at_once(network, self._memory_bytes, discrete=True)
        # Layers of light networks are so brief that cores idle between them.
        return 2 if network.border == "extend" else 1

    def _half_is_as_good(self, network: Network) -> bool:
        if self._on_gpu:
            return super()._half_is_as_good(network)
        # Our own networks are trained in bfloat16, and a trial would slow every start.
        return has_bfloat16() and (network.takes_level or super()._half_is_as_good(network))

    def _unload(self) -> None:
        self._graph.cache_clear()

    def _run(
        self, network: Network, tile: np.ndarray, level: float, subpixel: str, half: bool
    ) -> np.ndarray:
        rows, columns = (side - 2 * network.lost_border for side in tile.shape[:2])
        down, across = -rows % _SIZE_STEP, -columns % _SIZE_STEP
        fixed = (rows + down, columns + across) if subpixel == "phase-shift" else None
        if self._on_gpu and network.border == "extend":
            tile = np.pad(tile, ((0, down), (0, across), (0, 0)))
        try:
            with self._building:
                graph = self._graph(network, tile.dtype, half, fixed)
            with tf.device(self._place):
                result, total = graph(tf.constant(tile), tf.constant(level, tf.float32))
            if not math.isfinite(total.numpy()):
                raise WrongResult(f"{self.device.name} computed values that are not numbers")
            pixels = result.numpy() if self._on_gpu else np.asarray(memoryview(result))  # no copy
        except tf.errors.OpError as error:
            is_full = any(words in error.message for words in _ALSO_OUT_OF_MEMORY)
            if is_full or isinstance(error, tf.errors.ResourceExhaustedError):
                raise OutOfMemory(f"{self.device.name} ran out of memory") from error
            cause = error.message.strip().rpartition("\n")[2].strip()
            raise WrongResult(f"{self.device.name} failed ({cause})") from error
        return pixels[: rows * network.scale, : columns * network.scale]

    def _build(
        self, network: Network, dtype: np.dtype, half: bool, fixed: tuple[int, int] | None
    ) -> Any:
        precision = (tf.float16 if self._on_gpu else tf.bfloat16) if half else tf.float32
        strips = 1 if self._on_gpu or network.scale < 3 else _STRIPS

        def graph(tile: Any, level: Any) -> tuple[Any, Any]:
            return run_network(network, tile, level, precision, fixed, strips)

        # A frozen app has no source for AutoGraph to read.
        return tf.function(graph, autograph=False).get_concrete_function(
            tf.TensorSpec((None, None, 3), dtype), tf.TensorSpec((), tf.float32)
        )


def device_name(device: Device) -> str:
    """TensorFlow's name for the device, with the GPUs made ready."""
    _prepare_gpus()
    if device.id == "cpu":
        return "/CPU:0"
    # TensorFlow leaves out weak cards and numbers the others anew.
    visible = [gpu.name for gpu in tf.config.get_visible_devices("GPU")]
    physical = f"/physical_device:GPU:{device.id.partition(':')[2]}"
    if physical not in visible:
        raise DeviceError(f"TensorFlow does not see {device.id}")
    return f"/GPU:{visible.index(physical)}"


@cache
def _prepare_gpus() -> None:
    # TF32 would round the deconvolution's input, and make it differ from the phase shift.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    for gpu in tf.config.list_physical_devices("GPU"):
        with suppress(RuntimeError, ValueError):  # the program that imports us has set its GPUs up
            tf.config.experimental.set_memory_growth(gpu, True)
