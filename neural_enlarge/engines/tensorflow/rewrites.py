"""Changes to a network's weights that keep its result and save TensorFlow a pass over memory."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neural_enlarge.models.graph import layers as L


def with_gain(layers: Sequence[L.Layer], gain: float) -> tuple[list[L.Layer], float]:
    """Fold a factor on the result into the last convolution. Also gives the factor still owed."""
    layers = list(layers)
    number = len(layers)
    while number and isinstance(layers[number - 1], L.Shuffle | L.Resize):
        number = layers[number - 1].inputs[0]
    last = layers[number - 1]
    if not number or not isinstance(last, L.Conv):
        return layers, gain
    layers[number - 1] = replace(last, kernel=last.kernel * gain, bias=last.bias * gain)
    return layers, 1


def with_slopes_below_one(layers: Sequence[L.Layer]) -> list[L.Layer]:
    """A PReLU is `max(x, a*x)` only for a <= 1. Between convolutions, every slope can be made so.

    A channel with slope a equals -a times the channel with slope 1/a of the negated input.
    """
    layers = list(layers)
    readers: dict[int, list[int]] = {}
    for number, layer in enumerate(layers, 1):
        for index in layer.inputs:
            readers.setdefault(index, []).append(number)
    for number, prelu in enumerate(layers, 1):
        source = prelu.inputs[0]
        if not isinstance(prelu, L.Prelu) or not source or readers[source] != [number]:
            continue
        if len(readers.get(number, ())) != 1:
            continue
        target = readers[number][0]
        before, after = layers[source - 1], layers[target - 1]
        if isinstance(before, L.Conv) and isinstance(after, L.Conv):
            steep = np.maximum(prelu.slopes, 1)
            signs = np.where(steep > 1, np.float32(-1), np.float32(1))
            layers[source - 1] = replace(
                before, kernel=before.kernel * signs, bias=before.bias * signs
            )
            layers[number - 1] = replace(prelu, slopes=prelu.slopes / steep**2)
            layers[target - 1] = replace(after, kernel=after.kernel * (signs * steep)[:, None])
    return layers
