"""The ways in which a device fails. After any other `DeviceError` it is not worth another try."""

from neural_enlarge.errors import DeviceError


class OutOfMemory(DeviceError):
    """The tile does not fit on the device; a smaller one may."""


class WrongResult(DeviceError):
    """The device returned something that is not the picture."""


class NotFinite(WrongResult):
    """The result holds NaN or infinity, which the model's weights can cause too."""


class Unavailable(DeviceError):
    """This process cannot use the device, for a reason that is no news about its driver."""
