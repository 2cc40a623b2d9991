"""Keeps the computer from going to sleep in the middle of a batch."""

import time
import warnings
from contextlib import ExitStack

# A short job does not pay for asking the system.
DELAY_SECONDS = 3.0


class Awake:
    def __init__(self) -> None:
        self._working_since: float | None = None
        self._request: ExitStack | None = None

    def set_working(self, working: bool) -> None:
        if not working:
            if self._request:
                with warnings.catch_warnings(action="ignore"):
                    self._request.close()
            self._working_since = self._request = None
        elif self._working_since is None:
            self._working_since = time.monotonic()
        elif not self._request and time.monotonic() - self._working_since >= DELAY_SECONDS:
            self._request = ExitStack()
            with warnings.catch_warnings(action="ignore"):
                from wakepy import keep

                self._request.enter_context(keep.running(on_fail="pass"))
