"""TensorFlow, imported without its log noise. Take `tf` from here."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

from neural_enlarge.engines.errors import missing_runtime_explained
from neural_enlarge.engines.native_logs import native_logs_removed

__all__ = ["tf"]

_NOISE = rb"WARNING: All log messages before absl|[IWE]\d{4} \d\d:\d\d"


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
with missing_runtime_explained(), native_logs_removed(_NOISE), _collector_paused():
    import tensorflow as tf

tf.get_logger().setLevel("ERROR")
