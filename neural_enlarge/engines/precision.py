"""Whether half precision is as good as float32 for a network."""

from collections.abc import Callable

import numpy as np

from neural_enlarge.engines.engine import WrongResult
from neural_enlarge.engines.probe import chart
from neural_enlarge.models.network import Network

HALF_PRECISION_DB = 56  # on the chart, which leaves a margin over 50 dB for other pictures


def half_is_as_good(network: Network, run: Callable[[np.ndarray, bool], np.ndarray]) -> bool:
    """`run(tile, half)` runs the network on a float32 tile."""
    side = 48 + (2 * network.reach if network.border == "extend" else 0)
    tile = chart(side + -side % network.step).astype(np.float32) / 255
    exact = run(tile, False).clip(0, 1)
    try:
        rough = run(tile, True).clip(0, 1)
    except WrongResult:
        return False
    return float(np.mean((rough - exact) ** 2)) < 10 ** (-HALF_PRECISION_DB / 10)
