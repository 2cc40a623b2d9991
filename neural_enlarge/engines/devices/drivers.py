"""Asking the graphics drivers what they have. The `find_` functions run in a child process.

Nothing heavy is imported here, so that such a child answers in a fraction of a second.
"""

import ctypes
import importlib.util
import platform
import sys
from pathlib import Path

from neural_enlarge.errors import DeviceError

_NVIDIA_FILES = ("nvidiactl", "dxg")  # dxg is WSL2's
_GPU_FILES = (*_NVIDIA_FILES, "dri/renderD*", "nvhost-gpu", "nvgpu", "mali*", "kgsl*")
_CUDA_NO_DEVICE = 100
_VULKAN_KINDS = {0: "discrete", 1: "integrated", 3: "software"}  # ncnn's numbers


def may_have_gpu() -> bool:
    """Linux reaches every GPU through a device file, so without one no driver need be asked."""
    return sys.platform != "linux" or _has_device_file(_GPU_FILES)


def may_have_cuda() -> bool:
    """TensorFlow has CUDA on Linux only."""
    return sys.platform == "linux" and _has_device_file(_NVIDIA_FILES)


def _has_device_file(patterns: tuple[str, ...]) -> bool:
    return any(any(Path("/dev").glob(pattern)) for pattern in patterns)


def find_vulkan() -> list[tuple[str, str]]:
    """Each Vulkan device's name and kind: discrete, integrated, software or other."""
    import ncnn

    found = (ncnn.get_gpu_info(index) for index in range(ncnn.get_gpu_count()))
    return [(info.device_name(), _VULKAN_KINDS.get(info.type(), "other")) for info in found]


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
