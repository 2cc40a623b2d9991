"""What every engine offers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from neural_enlarge.errors import DeviceError
from neural_enlarge.models.graph.network import Network


@dataclass(frozen=True)
class Device:
    id: str  # "cpu", "cuda:N" or "vulkan:N"
    name: str
    software: bool = False  # a GPU emulated on the processor
    problem: str | None = None  # why it is not used, and what to install


class OutOfMemory(DeviceError):
    """The tile does not fit on the device; a smaller one may."""


class WrongResult(DeviceError):
    """The device returned something that is not a picture."""


class Engine(Protocol):
    device: Device
    ignores_tile_shape: bool  # whether a pixel's sums are rounded alike in any tile that holds it
    packs_small_pictures: bool  # whether they share tiles, or each runs as it would alone

    def suits(self, network: Network) -> bool:
        """False if TensorFlow on the processor would run it better."""

    def tile_side(self, network: Network) -> int:
        """The side of the tile, without overlap, that suits this device."""

    def tiles_at_once(self, network: Network) -> int:
        """How many threads should call `run` at a time to keep the device busy."""

    def run(self, network: Network, tile: np.ndarray, level: float, subpixel: str) -> np.ndarray:
        """Run the network on an H×W×3 tile, with its shuffles computed the `subpixel` way.

        A uint8 tile may run in reduced precision, and comes back rounded to uint8. A float32 tile,
        in 0..1, runs in float32 and comes back unclipped. With the "extend" border rule the result
        leaves out `network.reach` input pixels on each side.
        """
