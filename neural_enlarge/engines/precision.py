"""Half precision for 8-bit tiles, where it is as good as float32."""

import os
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np

from neural_enlarge.engines.engine import WrongResult
from neural_enlarge.engines.self_test import chart
from neural_enlarge.models.graph.network import Network

HALF_PRECISION_DB = 53  # on the chart, which is harsher than a photo; pictures must stay above 50


class TwoPrecisionEngine(ABC):
    def __init__(self) -> None:
        self._suits_half: WeakKeyDictionary[Network, bool] = WeakKeyDictionary()
        self._trying = threading.Lock()

    def suits(self, network: Network) -> bool:
        return True

    def run(self, network: Network, tile: np.ndarray, level: float, subpixel: str) -> np.ndarray:
        if tile.dtype == np.uint8 and self.suits_half_precision(network):
            with suppress(WrongResult):  # this tile overflows; a fault of the device shows again
                return self._run(network, tile, level, subpixel, half=True)
        return self._run(network, tile, level, subpixel, half=False)

    def suits_half_precision(self, network: Network) -> bool:
        if os.environ.get("NEURAL_ENLARGE_PRECISION") == "float32":
            return False
        with self._trying:
            if network not in self._suits_half:
                self._suits_half[network] = self._half_is_as_good(network)
        return self._suits_half[network]

    def _half_is_as_good(self, network: Network) -> bool:
        side = 48 + 2 * network.lost_border
        tile = chart(side + -side % network.step).astype(np.float32) / 255
        exact = self._run(network, tile, 0, "deconv", half=False).clip(0, 1)
        self._unload()  # a large model may not fit in both precisions
        try:
            rough = self._run(network, tile, 0, "deconv", half=True).clip(0, 1)
        except WrongResult:
            return False
        return float(np.mean((rough - exact) ** 2)) < 10 ** (-HALF_PRECISION_DB / 10)

    @abstractmethod
    def _run(
        self, network: Network, tile: np.ndarray, level: float, subpixel: str, half: bool
    ) -> np.ndarray: ...

    @abstractmethod
    def _unload(self) -> None:
        """Free what was built for running networks."""
