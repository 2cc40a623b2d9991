"""The ways in which a device fails. After any other `DeviceError` it is not worth another try."""

from collections.abc import Iterator
from contextlib import contextmanager

from neural_enlarge.errors import DeviceError


class OutOfMemory(DeviceError):
    """The tile does not fit on the device; a smaller one may."""


class WrongResult(DeviceError):
    """The device returned something that is not the picture."""


class NotFinite(WrongResult):
    """The result holds NaN or infinity, which the model's weights can cause too."""


class Unavailable(DeviceError):
    """This process cannot use the device, for a reason that is no news about its driver."""


@contextmanager
def missing_runtime_explained() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        if "DLL" not in str(error):  # as both Python and TensorFlow word it on Windows
            raise
        raise Unavailable(
            "Microsoft's Visual C++ runtime is missing or too old: install it from "
            "https://aka.ms/vs/17/release/vc_redist.x64.exe, and start again"
        ) from error
