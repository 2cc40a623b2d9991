"""A picture in memory: its pixels, and what must survive enlarging."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Picture:
    """Upright pixels, one array for each frame or page.

    A frame is H×W×C, uint8 or uint16. C is 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA), and
    alpha is not premultiplied.
    """

    frames: tuple[np.ndarray, ...]
    damage: float = 0.0  # 0 (clean) to 1 (heavily compressed), for `denoise="auto"`
    notes: tuple[str, ...] = ()  # changes that the user did not ask for
