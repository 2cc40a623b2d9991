"""Asking the graphics drivers what they have. The `find_` functions run in a child process.

Nothing heavy is imported here, so that such a child answers in a fraction of a second.
"""

import ctypes
import importlib.util
import os
import platform
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from neural_enlarge.engines.errors import missing_runtime_explained
from neural_enlarge.errors import DeviceError

_NVIDIA_FILES = ("nvidiactl", "dxg")  # dxg is WSL2's
_GPU_FILES = (*_NVIDIA_FILES, "dri/renderD*", "nvhost-gpu", "nvgpu", "mali*", "kgsl*")
_CUDA_NO_DEVICE = 100
_SOFTWARE_TYPE = 3  # as ncnn numbers them
_DRIVER_FILES = ("usr/share/vulkan/icd.d/*", "etc/vulkan/icd.d/*", "etc/ld.so.cache")
_DRIVER_TEXTS = ("proc/driver/nvidia/version", "sys/class/drm/renderD*/device/device")
_DRIVER_VARIABLES = ("VK_", "CUDA_", "MESA_", "DRI_", "LD_LIBRARY_PATH", "NEURAL_ENLARGE_CPU")
_DISPLAY_ADAPTERS = r"SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}"


def may_have_gpu() -> bool:
    """Linux reaches every GPU through a device file, so without one no driver need be asked."""
    return sys.platform != "linux" or _has_device_file(_GPU_FILES)


def may_have_cuda() -> bool:
    """TensorFlow has CUDA on Linux only."""
    return sys.platform == "linux" and _has_device_file(_NVIDIA_FILES)


def _has_device_file(patterns: tuple[str, ...]) -> bool:
    return any(any(Path("/dev").glob(pattern)) for pattern in patterns)


def find_vulkan() -> list[tuple[str, bool]]:
    """Each Vulkan device's name, and whether it is emulated."""
    with missing_runtime_explained():
        import ncnn

    found = (ncnn.get_gpu_info(index) for index in range(ncnn.get_gpu_count()))
    return [(info.device_name(), info.type() == _SOFTWARE_TYPE) for info in found]


def find_cuda() -> tuple[list[tuple[str, int]], bool]:
    """Each NVIDIA card's name and bytes of memory, and whether cuDNN is installed."""
    driver = _library("libcuda.so.1")
    count = ctypes.c_int()
    status = driver and (driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)))
    if not driver or status == _CUDA_NO_DEVICE:
        return [], False
    if status:
        raise DeviceError(f"does not start (CUDA error {status})")
    cards = []
    for ordinal in range(count.value):
        handle, name, memory = ctypes.c_int(), ctypes.create_string_buffer(256), ctypes.c_size_t()
        driver.cuDeviceGet(ctypes.byref(handle), ordinal)
        driver.cuDeviceGetName(name, len(name), handle)
        if status := driver.cuDeviceTotalMem_v2(ctypes.byref(memory), handle):
            raise DeviceError(f"does not tell the card's memory (CUDA error {status})")
        cards.append((name.value.decode(errors="replace"), memory.value))
    from_pip = importlib.util.find_spec("nvidia") and importlib.util.find_spec("nvidia.cudnn")
    return cards, bool(from_pip or _library("libcudnn.so.9"))


def _library(name: str) -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(name)
    except OSError:
        return None


def versions() -> list[object]:
    """Facts that change with a card, a driver or a library, read without loading any of them."""
    facts: list[object] = [platform.release(), platform.version()]
    facts += sorted(item for item in os.environ.items() if item[0].startswith(_DRIVER_VARIABLES))
    # These two change with a release of the frozen app, and when a package is installed.
    files = [Path(sys.executable), Path(sysconfig.get_path("platlib"))]
    if sys.platform == "win32":
        import winreg

        for number in range(16):
            path = rf"{_DISPLAY_ADAPTERS}\{number:04}"
            with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
                facts += [winreg.QueryValueEx(key, f"Driver{x}") for x in ("Desc", "Version")]
    else:
        files += [path for pattern in _DRIVER_FILES for path in sorted(Path("/").glob(pattern))]
        with suppress(OSError):
            texts = (path for pattern in _DRIVER_TEXTS for path in sorted(Path("/").glob(pattern)))
            facts += [path.read_bytes() for path in texts]
    return facts + [(str(path), path.stat().st_mtime_ns) for path in files if path.exists()]


def processor_name() -> str:
    """The name that the processor is sold under."""
    if sys.platform == "win32":
        import winreg

        path = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
            name = winreg.QueryValueEx(key, "ProcessorNameString")[0]
    elif sys.platform == "darwin":
        import subprocess

        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        name = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    else:
        with Path("/proc/cpuinfo").open(errors="replace") as lines:
            name = next((x.partition(":")[2] for x in lines if x.startswith("model name")), "")
    return " ".join(name.split()) or f"{platform.machine()} processor"
