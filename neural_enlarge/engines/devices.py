"""Which devices there are, and opening an engine on one."""

import platform

from neural_enlarge.engines.engine import Device, Engine
from neural_enlarge.errors import DeviceError


def list_devices() -> list[Device]:
    """Every device found, the one that `auto` picks first."""
    return [Device("cpu", platform.processor() or platform.machine())]


def open_engine(device_id: str = "auto") -> Engine:
    """An engine on the named device, or on the best one that works."""
    if device_id not in ("auto", "cpu"):
        raise DeviceError(f"there is no device {device_id}")
    from neural_enlarge.engines.tensorflow_engine import TensorFlowEngine

    return TensorFlowEngine(list_devices()[0])
