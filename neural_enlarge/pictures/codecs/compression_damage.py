"""How much a picture has suffered from its compression, as the level that models are told."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from neural_enlarge.models.damage import level_of_jpeg_quality

# Other lossy formats do not record their quality. They are mostly saved about as well as this.
LOSSY = level_of_jpeg_quality(88)
# From here up, denoising would take away more grain than artefacts.
FINE_QUALITY = 95

# The luminance table of the JPEG standard's Annex K, which libjpeg scales by its quality.
_STANDARD = np.array([
    16, 11, 10, 16, 24, 40, 51, 61, 12, 12, 14, 19, 26, 58, 60, 55,
    14, 13, 16, 24, 40, 57, 69, 56, 14, 17, 22, 29, 51, 87, 80, 62,
    18, 22, 37, 56, 68, 109, 103, 77, 24, 35, 55, 64, 81, 104, 113, 92,
    49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99,
])  # fmt: skip
_FREQUENCY = np.add.outer(range(8), range(8)).ravel()
_ZIGZAG = sorted(range(64), key=lambda i: (_FREQUENCY[i], i if _FREQUENCY[i] % 2 else -i))


def of_jpeg_table(steps: Sequence[int], zigzag: bool = False) -> float:
    """The level for a luminance quantisation table, in row order or as a file stores it."""
    if zigzag:
        steps = [step for _, step in sorted(zip(_ZIGZAG, steps, strict=True))]
    quality = equivalent_quality(tuple(steps))
    return level_of_jpeg_quality(quality) if quality < FINE_QUALITY else 0.0


@lru_cache(maxsize=64)
def equivalent_quality(steps: tuple[int, ...]) -> int:
    """The libjpeg quality that quantises about as coarsely; exact for libjpeg's own tables.

    Cameras and Photoshop have tables of other shapes. Low frequencies count most, because
    most of a picture is in them.
    """
    qualities = np.arange(100, 0, -1)
    percent = np.where(qualities < 50, 5000 // qualities, 200 - 2 * qualities)
    tables = np.clip((np.outer(percent, _STANDARD) + 50) // 100, 1, 255)
    excess = np.log(tables / np.maximum(steps, 1)) @ (1 / (1 + _FREQUENCY))
    return int(qualities[np.abs(excess).argmin()])
