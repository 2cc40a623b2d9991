"""The one way to end work early, on any thread."""


class Cancelled(BaseException):
    """Unwinds unwanted work. It is not an `Exception`, so it never passes for a failure."""


class CancelToken:
    """One side calls `cancel`; the work calls `check` wherever it can stop.

    A token is also cancelled when its parent is.
    """

    def __init__(self, parent: CancelToken | None = None) -> None:
        self._parent = parent
        self._cancelled = False

    @property
    def cancelled(self) -> bool:
        return self._cancelled or (self._parent is not None and self._parent.cancelled)

    def cancel(self) -> None:
        self._cancelled = True

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled
