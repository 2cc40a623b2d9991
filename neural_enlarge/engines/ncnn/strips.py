"""Runs the enlarged end of a network a strip at a time.

ESRGAN keeps 64 channels at 4x. For a whole tile, Winograd's copies of those take gigabytes.
"""

import math
from typing import Any

import ncnn
import numpy as np

from neural_enlarge.engines.ncnn.layers import SKIP
from neural_enlarge.engines.ncnn.net import LoadedNet, Variant
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network

_ROWS = 32  # of the input


def has_wide_end(network: Network) -> bool:
    is_wide = any(value.scale > 1 and value.channels > 3 for value in network.values)
    return is_wide and network.border == "zeros"


class StripNet(LoadedNet):
    """Its end begins at the first layer that enlarges."""

    def __init__(self, net: Any, network: Network, variant: Variant) -> None:
        values, numbered = network.values, list(enumerate(network.layers, 1))
        first = next(
            n for n, each in numbered if isinstance(each, L.Shuffle) or values[n].scale > 1
        )
        end = numbered[first - 1 :]
        reach = sum(values[n].reach - max(values[i].reach for i in each.inputs) for n, each in end)
        self._rows, self._margin = (
            math.ceil(rows / network.step) * network.step for rows in (_ROWS, reach)
        )
        if size := variant.phase_shift_size:
            variant = variant._replace(phase_shift_size=(self._window_rows(size[0]), size[1]))
        super().__init__(net, graph := variant.graph(network, on_processor=True))
        read = sorted({index for _, layer in end for index in layer.inputs if index < first})
        self._sources = [graph.blobs[index] for index in read] + [SKIP] * network.adds_input

    def _window_rows(self, height: int) -> int:
        """The same for every strip, as a phase shift holds for one size."""
        return min(height, self._rows + 2 * self._margin)

    def _compute(self, inputs: dict[str, Any], pools: tuple[Any, Any], out: np.ndarray) -> None:
        scale = self._network.scale
        height = len(out) // scale
        rows = self._window_rows(height)
        sources = {name: ncnn.Mat() for name in self._sources}
        strip = np.empty_like(out[: rows * scale])
        try:
            self._extract(inputs, pools, sources)
            for top in range(0, height, self._rows):
                start = min(max(top - self._margin, 0), height - rows)
                parts = {name: _part(each, start, rows, height) for name, each in sources.items()}
                super()._compute(parts, pools, strip)
                wanted = out[top * scale : (top + self._rows) * scale]
                wanted[:] = strip[(top - start) * scale :][: len(wanted)]
        finally:
            for each in sources.values():
                each.release()  # while its pool is still there


def _part(whole: Any, start: int, rows: int, height: int) -> Any:
    """Some rows of a value, counted in a tile of `height` rows."""
    planes = whole.numpy()[:, start * whole.h // height : (start + rows) * whole.h // height]
    part = ncnn.Mat(*planes.shape[::-1])
    part.numpy()[:] = planes
    return part
