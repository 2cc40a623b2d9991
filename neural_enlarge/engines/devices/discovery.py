"""Which devices there are, which of them work, and opening an engine on one."""

import functools
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from neural_enlarge.engines import self_test as probe
from neural_enlarge.engines.child_process import Child, ChildCrashed, ChildHung
from neural_enlarge.engines.devices import drivers as probe_drivers
from neural_enlarge.engines.engine import Device, Engine
from neural_enlarge.engines.processor import processor_engine
from neural_enlarge.errors import DeviceError

if TYPE_CHECKING:
    from neural_enlarge.engines.ncnn.vulkan_engine import VulkanEngine

T = TypeVar("T")

DRIVER_SECONDS = 30.0
CUDA_SECONDS = 120.0  # importing TensorFlow from a cold disk, and starting cuDNN
TILE_SECONDS = 180.0

_VISIBLE_CARDS = "CUDA_VISIBLE_DEVICES"  # the driver reads it once, when it starts
_KINDS = ("discrete", "integrated", "other", "software")  # best first
_SOFTWARE = "It is emulated on the processor, so it is used only when asked for by name."
_INSTALL_CUDA = (
    "Vulkan needs no libraries; for CUDA, update NVIDIA's driver and use the app's CUDA build, "
    'or in a clone of the project run: pip install ".[cuda]"'
)
_INSTALL_DRIVER = {
    "darwin": "Update macOS: its graphics driver comes with it.",
    "win32": "Install the latest graphics driver from AMD, Intel or NVIDIA.",
}.get(
    sys.platform,
    "Install or update the Vulkan driver: mesa-vulkan-drivers for AMD and Intel, or NVIDIA's own.",
)

_cuda_crashes: list[DeviceError] = []


@dataclass(frozen=True)
class _Gpu:
    """A device that a driver lists, and that has yet to prove itself."""

    device: Device
    discrete: bool = True
    memory_bytes: int = 0  # of a CUDA card


def list_devices() -> list[Device]:
    """Every device found, the one that `auto` picks first. Each real GPU is put to the proof."""
    gpus = [_checked(gpu) for find in (_cuda_gpus, _vulkan_gpus) for gpu in find()]
    return sorted([*gpus, _processor()], key=lambda device: device.problem is not None)


def advice(devices: list[Device]) -> str | None:
    """What to install when no driver shows a GPU at all, so that no device can say it."""
    if all(device.id == "cpu" or device.software for device in devices):
        return f"No GPU was found. If this computer has one: {_INSTALL_DRIVER}"
    return None


def open_engine(device_id: str = "auto") -> Engine:
    """An engine on the named device, which must work, or for `auto` on the best that does."""
    if device_id == "cpu":
        return _open_ncnn() or open_tensorflow_on_processor()
    if device_id == "auto":
        for gpu in _gpus_for_auto():
            try:
                return _open(gpu)
            except DeviceError:
                continue  # `list_devices` tells why
        return _open_ncnn() or _open_tensorflow(_processor())
    is_cuda = device_id.startswith("cuda:")
    for gpu in _cuda_gpus() if is_cuda else _vulkan_gpus():
        if gpu.device.id == device_id:
            try:
                return _open(gpu)
            except DeviceError as error:
                raise DeviceError(f"{device_id} cannot be used: {error}") from None
    hint = " (CUDA needs an NVIDIA card and driver on Linux or WSL2)" if is_cuda else ""
    raise DeviceError(f"there is no device {device_id}{hint}; see `neural-enlarge devices`")


def open_tensorflow_on_processor() -> Engine:
    if not _cuda_crashes and os.environ.get(_VISIBLE_CARDS) != "-1":
        _cuda_gpus()  # TensorFlow will start the driver, so learn whether that is safe
    return _open_tensorflow(_processor())


def tensorflow_device(device_id: str = "auto") -> Device:
    """The named device if it is TensorFlow's, else the best one that is. Imports no TensorFlow."""
    cards = [] if device_id == "cpu" else _cuda_gpus()
    cards.sort(key=lambda gpu: gpu.device.id != device_id)
    return next((card for card in map(_checked, cards) if not card.problem), _processor())


def _processor() -> Device:
    return Device("cpu", probe_drivers.processor_name())


def _gpus_for_auto() -> Iterator[_Gpu]:
    yield from _cuda_gpus()
    if probe_drivers.may_have_gpu():
        yield from (gpu for gpu in _vulkan_gpus() if not gpu.device.software)


def _cuda_gpus() -> list[_Gpu]:
    if not probe_drivers.may_have_cuda():
        return []
    try:
        cards, has_libraries = _ask_cuda(DRIVER_SECONDS, probe_drivers.find_cuda)
    except DeviceError as error:
        reason = f"NVIDIA's driver {error}. Update or reinstall it."
        return [_Gpu(Device("cuda:0", "Unknown NVIDIA GPU", problem=reason))]
    problem = None if has_libraries else f"The CUDA libraries are missing. {_INSTALL_CUDA}"
    return [
        _Gpu(Device(f"cuda:{number}", name, problem=problem), memory_bytes=memory_bytes)
        for number, (name, memory_bytes) in enumerate(cards)
    ]


def _vulkan_gpus() -> list[_Gpu]:
    try:
        with Child() as child:
            found = child.call(probe_drivers.find_vulkan, timeout=DRIVER_SECONDS)
    except DeviceError as error:
        problem = f"The Vulkan driver {error}. {_INSTALL_DRIVER}"
        return [_Gpu(Device("vulkan:0", "Unknown GPU", problem=problem))]
    ranked = sorted(enumerate(found), key=lambda item: _KINDS.index(item[1][1]))
    return [
        _Gpu(Device(f"vulkan:{number}", name, software=kind == "software"), kind == "discrete")
        for number, (name, kind) in ranked
    ]


def _checked(gpu: _Gpu) -> Device:
    if gpu.device.software:
        return replace(gpu.device, problem=_SOFTWARE)
    try:
        if engine := _prove(gpu):
            engine.close()
    except DeviceError as error:
        return replace(gpu.device, problem=str(error))
    return gpu.device


def _open(gpu: _Gpu) -> Engine:
    return _prove(gpu) or _open_tensorflow(gpu.device, gpu.memory_bytes)


def _prove(gpu: _Gpu) -> "VulkanEngine | None":
    """Raise unless the GPU works. A Vulkan engine comes back: its proof is its first tile."""
    from neural_enlarge.engines.ncnn.vulkan_engine import VulkanEngine

    if gpu.device.problem:
        raise DeviceError(gpu.device.problem)
    if gpu.device.id.startswith("cuda:"):
        _prove_cuda(gpu.device)
        return None
    try:
        engine = VulkanEngine(gpu.device, gpu.discrete, DRIVER_SECONDS)
        probe.prove(engine)
    except DeviceError as error:
        raise DeviceError(f"{error}. {_INSTALL_DRIVER}") from None
    engine.set_timeout(math.inf if gpu.device.software else TILE_SECONDS)
    return engine


@functools.cache  # successes only; a second proof could fail for memory that the first engine holds
def _prove_cuda(device: Device) -> None:
    try:
        _ask_cuda(CUDA_SECONDS, probe.prove_cuda, device)
    except DeviceError as error:
        raise DeviceError(f"The test on CUDA did not pass ({error}). {_INSTALL_CUDA}") from None


def _ask_cuda(timeout: float, function: Callable[..., T], *args: object) -> T:
    try:
        with Child() as child:
            return child.call(function, *args, timeout=timeout)
    except (ChildCrashed, ChildHung) as error:
        _cuda_crashes.append(error)
        raise


def _open_ncnn() -> Engine | None:
    if processor_engine() != "ncnn":
        return None
    from neural_enlarge.engines.ncnn.cpu_engine import NcnnEngine

    return NcnnEngine(_processor())


def _open_tensorflow(device: Device, memory_bytes: int = 0) -> Engine:
    with _broken_cuda_hidden():
        from neural_enlarge.engines.tensorflow.engine import TensorFlowEngine

        return TensorFlowEngine(device, memory_bytes)


@contextmanager
def _broken_cuda_hidden() -> Iterator[None]:
    """TensorFlow starts every card even to compute on the processor, and would crash us too."""
    before = os.environ.get(_VISIBLE_CARDS)
    if _cuda_crashes and not _prove_cuda.cache_info().currsize:
        os.environ[_VISIBLE_CARDS] = "-1"
    try:
        yield
    finally:
        os.environ.pop(_VISIBLE_CARDS, None)
        if before is not None:
            os.environ[_VISIBLE_CARDS] = before
