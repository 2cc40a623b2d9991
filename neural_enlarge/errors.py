"""The errors that users see. Each message is one line that names the cause."""


class EnlargeError(Exception):
    """Base of every expected failure."""


class SettingsError(EnlargeError, ValueError):
    """An option has a value that cannot be used."""


class PictureError(EnlargeError):
    """One picture cannot be read, enlarged or written. A batch goes on without it."""


class ModelError(EnlargeError):
    """A model is unknown, damaged or unsupported."""


class DeviceError(EnlargeError):
    """A device is missing or does not work."""


class BatchError(EnlargeError):
    """A whole batch cannot start or go on."""
