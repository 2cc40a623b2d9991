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


def reason_for(error: Exception) -> str:
    """An error in words for the user. An unexpected one's traceback goes to the log."""
    if isinstance(error, EnlargeError):
        return str(error)
    if isinstance(error, OSError):
        return error.strerror.lower() if error.strerror else str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    import logging

    logging.getLogger(__name__).info("unexpected error", exc_info=error)
    return f"unexpected error: {type(error).__name__}: {error}"
