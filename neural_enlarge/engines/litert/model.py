"""A bundled model on a processor that multiplies bytes four at a time, through LiteRT."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.errors import OutOfMemory
from neural_enlarge.engines.litert import interpreters
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.engines.processor import usable_cores
from neural_enlarge.models.spec import ModelSpec, Precision

_MOST_THREADS = 16


class LiteRtModel(LoadedModel):
    """Each core runs a tile of its own. Those in float32 go to the model from `load_float`."""

    backend = "litert"
    packs_small_pictures = False
    shape_step = interpreters.PIECE // 3

    def __init__(
        self, spec: ModelSpec, device: Device, load_float: Callable[[], LoadedModel]
    ) -> None:
        super().__init__(spec, device, "int8")
        self.rounding_reach = 2 * spec.reach  # that model's; whole numbers are never rounded
        self._load_float = load_float

    @property
    def tile_side(self) -> int:
        return 2 * interpreters.PIECE

    @property
    def concurrency(self) -> int:
        return min(usable_cores(), _MOST_THREADS)

    def compute(
        self, tile: np.ndarray, level: float, subpixel: str, precision: Precision
    ) -> np.ndarray:
        if precision != "int8":
            return self._in_float.compute(tile, level, subpixel, precision)
        try:
            return interpreters.run(self.spec, tile, level, subpixel)
        except (MemoryError, RuntimeError) as error:  # the latter is all that LiteRT says
            raise OutOfMemory(f"{self.device.name} ran out of memory") from error

    def close(self) -> None:
        interpreters.free(self.spec)
        vars(self).pop("_in_float", None)

    @cached_property
    def _in_float(self) -> LoadedModel:
        return self._load_float()
