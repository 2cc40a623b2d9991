"""The GPUs that the drivers list. None of them has been tested yet."""

import sys
from collections.abc import Callable
from functools import cache

from neural_enlarge.engines.child_process import Child, ChildCrashed, ChildHung
from neural_enlarge.engines.devices import drivers, history
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.errors import Unavailable
from neural_enlarge.errors import DeviceError

DRIVER_SECONDS = 30.0
INSTALL_DRIVER = {
    "darwin": "Update macOS: its graphics driver comes with it.",
    "win32": "Install the latest graphics driver from AMD, Intel or NVIDIA.",
}.get(
    sys.platform,
    "Install or update the Vulkan driver: mesa-vulkan-drivers for AMD and Intel, or NVIDIA's own.",
)
_NO_CUDA_LIBRARIES = (
    "The CUDA libraries are missing. Vulkan needs none; for CUDA, use the app's CUDA build, "
    'or in a clone of the project run: pip install ".[cuda]"'
)

given_up: dict[str, str] = {}  # the ids of GPUs that this process must not touch again, with why
_asked: set[str] = set()


def real_gpus() -> list[Device]:
    """Where the system shows no sign of a GPU, no driver is asked."""
    found = cuda_gpus() + (vulkan_gpus() if drivers.may_have_gpu() else [])
    return [gpu for gpu in found if not gpu.software]


@cache
def cuda_gpus() -> list[Device]:
    if not drivers.may_have_cuda():
        return []
    try:
        cards, has_libraries = _ask("cuda", drivers.find_cuda)
    except DeviceError as error:
        problem = f"NVIDIA's driver {error}. Update or reinstall it."
        return [Device("cuda:0", "Unknown NVIDIA GPU", problem=problem)]
    missing = None if has_libraries else _NO_CUDA_LIBRARIES
    return [
        Device(f"cuda:{index}", name, problem=missing, memory_bytes=memory_bytes)
        for index, (name, memory_bytes) in enumerate(cards)
    ]


@cache
def vulkan_gpus() -> list[Device]:
    try:
        found = _ask("vulkan", drivers.find_vulkan)
    except Unavailable as error:
        return [Device("vulkan:0", "Unknown GPU", problem=str(error))]
    except DeviceError as error:
        problem = f"The Vulkan driver {error}. {INSTALL_DRIVER}"
        return [Device("vulkan:0", "Unknown GPU", problem=problem)]
    return [Device(f"vulkan:{i}", name, software) for i, (name, software) in enumerate(found)]


def try_again(driver: str) -> None:
    """Let a driver that failed in an earlier run be asked once more."""
    if driver not in _asked and history.problem_of(driver):
        history.set_problem(driver, None)
        (cuda_gpus if driver == "cuda" else vulkan_gpus).cache_clear()


def forget() -> None:
    given_up.clear()
    _asked.clear()
    cuda_gpus.cache_clear()
    vulkan_gpus.cache_clear()


def _ask[T](driver: str, function: Callable[[], T]) -> T:
    """A driver that once hung or crashed is left alone."""
    if problem := history.problem_of(driver):
        raise DeviceError(f"{problem} ({history.HOW_TO_RETRY})")
    _asked.add(driver)
    try:
        with Child() as child:
            return child.call(function, timeout=DRIVER_SECONDS)
    except (ChildCrashed, ChildHung) as error:
        history.set_problem(driver, str(error))
        raise
