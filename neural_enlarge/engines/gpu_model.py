"""What all GPUs share: tiles sized by measurement, and no result taken on trust."""

import logging
import math
from abc import abstractmethod
from functools import cached_property

import numpy as np

from neural_enlarge.engines import checks, tile_size
from neural_enlarge.engines.devices import history
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.errors import OutOfMemory, Unavailable, WrongResult
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.spec import ModelSpec, Precision

log = logging.getLogger(__name__)

_PATCH_DB = 36  # far below what half precision gives, and far above a wrong picture
_NARROW_OVERLAP = 16  # too little to be worth measuring
_SEAM_LEVELS = 0.5  # the root mean square along a seam


class GpuModel(LoadedModel):
    def __init__(
        self, spec: ModelSpec, device: Device, precision: Precision, reference: LoadedModel
    ) -> None:
        """`reference` is the same model on the processor."""
        super().__init__(spec, device, precision)
        self._reference = reference

    @property
    @abstractmethod
    def memory_bytes(self) -> int: ...

    @cached_property
    def tile_side(self) -> int:
        fitting = self._side_within(self.memory_bytes // 2)
        known = history.seconds_of(history.key_for(self.device, self.spec)) or 0
        seconds_per_pixel = known * self.spec.multiply_adds or self._trial(fitting, threads=1)
        side = min(fitting, tile_size.side_for_time(seconds_per_pixel, self.overlap))
        log.info("%s: tiles of %d px, overlap %d px", self.device.id, side, self.overlap)
        return side

    @property
    def concurrency(self) -> int:
        """Two where both fit, so that the GPU computes one while the other is copied."""
        shared = self._side_within(self.memory_bytes // 4)
        return 2 if shared >= self.tile_side > tile_size.SMALLEST_SIDE else 1

    @cached_property
    def overlap(self) -> int:
        """The distance from a cut in the chart beyond which the result is the uncut one's."""
        spec = self.spec
        if spec.border == "extend" or spec.overlap <= _NARROW_OVERLAP:
            return spec.overlap
        cut = math.lcm(24, spec.step)  # Winograd's blocks lie alike on both sides of it
        strip = checks.chart_for(spec, 2 * cut + spec.overlap)
        whole = super().run(strip, 0, "deconv")[:, cut * spec.scale :]
        error = super().run(strip[:, cut:], 0, "deconv") - whole.astype(np.float32)
        by_column = (error**2).reshape(len(error), -1, 3 * spec.scale).mean(axis=(0, 2))
        seen = np.flatnonzero(by_column[: spec.overlap] > _SEAM_LEVELS**2)
        overlap = max(int(seen.max(initial=0)) + 1, _NARROW_OVERLAP)
        return min(overlap + -overlap % math.lcm(4, spec.step), spec.overlap)

    def run(self, tile: np.ndarray, level: float, subpixel: str) -> np.ndarray:
        try:
            result = super().run(tile, level, subpixel)
        except DeviceError as error:
            if not isinstance(error, OutOfMemory | WrongResult | Unavailable):
                history.set_problem(history.key_for(self.device, self.spec), str(error))
            raise
        corner = checks.suspect_patch(self.spec, tile, result)
        if corner and not self._agrees(tile, level, result, corner):
            raise WrongResult(f"{self.device.name} gave a blank or wrong part of the picture")
        return result

    def _side_within(self, memory_bytes: int) -> int:
        return tile_size.side_for_memory(self.spec, self.precision, memory_bytes, self.overlap)

    def _agrees(
        self, tile: np.ndarray, level: float, result: np.ndarray, corner: tuple[int, int]
    ) -> bool:
        """Whether the processor gives the same for the patch at `corner`."""
        spec, side = self.spec, checks.PATCH_SIDE
        margin = spec.overlap - spec.lost_border
        starts = [max(edge - margin, 0) // spec.step * spec.step for edge in corner]
        ends = [math.ceil((edge + side + margin) / spec.step) * spec.step for edge in corner]
        window = tuple(
            map(slice, starts, (end + 2 * spec.lost_border for end in ends), strict=True)
        )
        expected = self._reference.run(checks.in_floats(tile[window]), level, "deconv")

        def patch(pixels: np.ndarray, top: int, left: int) -> np.ndarray:
            rest = pixels[top * spec.scale :, left * spec.scale :]
            return rest[: side * spec.scale, : side * spec.scale]

        expected = patch(expected, corner[0] - starts[0], corner[1] - starts[1])
        return checks.agreement_db(patch(result, *corner), expected) > _PATCH_DB
