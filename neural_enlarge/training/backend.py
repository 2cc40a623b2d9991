"""Starts Keras's back end quietly, and says which precision to train in."""

import os

from neural_enlarge.engines.processor import has_bfloat16

_ON_TENSORFLOW = os.environ.setdefault("KERAS_BACKEND", "tensorflow") == "tensorflow"
if _ON_TENSORFLOW:
    import neural_enlarge.engines.tensorflow.quiet_import  # noqa: F401

import keras  # noqa: E402
from keras import ops  # noqa: E402

__all__ = ["keras", "ops", "training_precision"]


def training_precision() -> str:
    """bfloat16 doubles the speed of a processor that has it; a GPU is fast enough without."""
    on_onednn = _ON_TENSORFLOW and not keras.distribution.list_devices("gpu")
    return "bfloat16" if on_onednn and has_bfloat16() else "float32"
