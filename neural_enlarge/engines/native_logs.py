"""Lines that libraries write straight to descriptor 2, whatever their log level."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def native_logs_removed(beginning: bytes) -> Iterator[None]:
    """Drop the lines that start with this pattern. All else is passed on."""
    with tempfile.TemporaryFile() as caught:
        try:
            original = os.dup(2)
        except OSError:  # a windowed app has no standard error
            yield
            return
        os.dup2(caught.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)
            caught.seek(0)
            if others := re.sub(rb"(?m)^(%b).*\n" % beginning, b"", caught.read()):
                os.write(2, others)
