"""TensorFlow, imported without its log noise. Take `tf` from here."""

import gc
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from neural_enlarge.engines.errors import missing_runtime_explained

__all__ = ["tf"]

_NOISE = re.compile(rb"(?m)^(WARNING: All log messages before absl|[IWE]\d{4} \d\d:\d\d).*\n")


@contextmanager
def _native_logs_removed() -> Iterator[None]:
    """Some lines ignore the log level and go straight to descriptor 2. All else is passed on."""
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
            if others := _NOISE.sub(b"", caught.read()):
                os.write(2, others)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The import makes a great many objects that stay, and would search them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off by default on older processors
with missing_runtime_explained(), _native_logs_removed(), _collector_paused():
    import tensorflow as tf

tf.get_logger().setLevel("ERROR")
