"""Starts Keras's back end quietly, and takes training steps on it."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from neural_enlarge.engines.processor import has_bfloat16

_ON_TENSORFLOW = os.environ.setdefault("KERAS_BACKEND", "tensorflow") == "tensorflow"
if _ON_TENSORFLOW:
    import neural_enlarge.engines.tensorflow.quiet_import  # noqa: F401

import keras  # noqa: E402
from keras import ops  # noqa: E402

__all__ = ["compiled", "constant", "keras", "on_gpu", "ops", "stepper", "training_precision"]


@cache
def on_gpu() -> bool:
    return any(name.startswith("gpu") for name in keras.distribution.list_devices())


def training_precision() -> str:
    """bfloat16 doubles the speed, on JAX's GPUs and on TensorFlow's processors that have it."""
    is_quicker = has_bfloat16() and not on_gpu() if _ON_TENSORFLOW else on_gpu()
    return "bfloat16" if is_quicker else "float32"


def constant(layer: keras.Layer, value: Any, precision: str) -> Any:
    """As a frozen weight, since JAX would compile an array into its program."""
    weight = layer.add_weight(value.shape, "zeros", precision, trainable=False, autocast=False)
    weight.assign(ops.cast(value, precision))
    return weight


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """As one graph, which any thread may call."""
    if _ON_TENSORFLOW:
        from neural_enlarge.engines.tensorflow.quiet_import import tf

        return tf.function(function, autograph=False)
    import jax

    return jax.jit(function)


def stepper(model: keras.Model) -> Callable[[Iterable[Any]], None]:
    """A function that trains the compiled model on each of some batches."""
    if _ON_TENSORFLOW:

        def one_by_one(batches: Iterable[Any]) -> None:
            for batch in batches:
                model.train_on_batch(batch)

        return one_by_one

    import jax

    step = jax.jit(model.train_step, donate_argnums=0)
    groups = (
        model.trainable_variables,
        model.non_trainable_variables,
        model.optimizer.variables,
        model.metrics_variables,
    )

    def without_waiting(batches: Iterable[Any]) -> None:
        """`train_on_batch` waits for each loss, which would leave a GPU idle most of the time."""
        state = tuple([variable.value for variable in group] for group in groups)
        for batch in batches:
            _, state = step(state, (batch,))
        for group, values in zip(groups, state, strict=True):
            for variable, value in zip(group, values, strict=True):
                variable.assign(value)

    return without_waiting
