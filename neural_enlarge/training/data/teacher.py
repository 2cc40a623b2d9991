"""A larger model whose results a restoring model learns from, beside the truth.

What damage has destroyed cannot be guessed, so the truth alone teaches a soft compromise, slowly.
A teacher has decided where each edge lies, and decides alike every time.
"""

import numpy as np

from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings

_SHARES = {2: 0.3, 3: 0.45, 4: 0.6}  # by scale: at 2x, the truth leaves less to guess
_LEVELS = (0.25, 0.55)  # its share grows between these: a nearly clean picture is only kept true


class Teacher:
    def __init__(self, model: str, scale: int) -> None:
        self._enlarger, self._settings = Enlarger(), Settings(scale=scale, model=model)
        self._share = _SHARES[scale]

    def target(self, small: np.ndarray, sharp: np.ndarray, level: float) -> np.ndarray:
        share = np.interp(level, _LEVELS, (0, self._share))
        if not share:
            return sharp
        taught = self._enlarger.enlarge(Picture((small,)), self._settings).frames[0]
        return (share * taught + (1 - share) * sharp).astype(np.float32)
