"""Transparency: no fringe from hidden colour, and no ripples in what is clear or opaque."""

import numpy as np

from neural_enlarge.enlarging.box import Box
from neural_enlarge.enlarging.stages.network_pass import NetworkPass
from neural_enlarge.enlarging.surfaces import Surface
from neural_enlarge.prefetch import Pending

_PADDING = 12  # pixels; what lies further from anything visible does not affect it


class EdgePadded(Surface):
    """Colour, with what is hidden under clear pixels replaced by the nearest visible colour."""

    def __init__(self, colour: Surface, alpha: Surface) -> None:
        super().__init__(colour.size, colour.channels, colour.dtype, colour.wraps)
        self._colour = colour
        self._alpha = alpha

    def read(self, box: Box) -> np.ndarray:
        if self._alpha.read(box).all():
            return self._colour.read(box)
        window = box.grown(_PADDING + 1)
        if not self.wraps:
            window = window.overlap(self.box.grown(1))
        known = self._alpha.read_around(window)[..., 0] > 0
        colour = self._colour.read_around(window) * known[..., None]
        flat, flat_known = colour.reshape(-1, self.channels), known.reshape(-1)
        neighbours = np.array([[-window.width], [-1], [1], [window.width]])
        front = np.zeros_like(known)
        for _ in range(_PADDING):
            touches = known[:-2, 1:-1] | known[2:, 1:-1] | known[1:-1, :-2] | known[1:-1, 2:]
            np.greater(touches, known[1:-1, 1:-1], out=front[1:-1, 1:-1])
            places = np.flatnonzero(front)
            if not places.size:
                break
            around = places + neighbours
            count = flat_known.take(around).sum(0)[:, None]
            flat[places] = (flat.take(around, 0).sum(0, np.int32) + count // 2) // count
            flat_known[places] = True
        return colour[box.within(window)]


def _constant_around(alpha: np.ndarray) -> np.ndarray:
    """For all but the outermost two pixels, whether the 5×5 around each is constant."""
    changes = (alpha[:-1, :-1] != alpha[1:, :-1]) | (alpha[:-1, :-1] != alpha[:-1, 1:])
    changes |= alpha[:-1, :-1] != alpha[1:, 1:]
    for shift in (1, 2):
        changes = changes[shift:] | changes[:-shift]
        changes = changes[:, shift:] | changes[:, :-shift]
    return ~changes


class AlphaPass(NetworkPass):
    """Where alpha is constant it stays so, whatever texture the network would invent."""

    def start(self, tile: Box) -> Pending:
        core = tile.reduced(self.scale)
        if self.whole_result is None:
            alpha = self.source.read_around(core.grown(2))
            if (alpha == alpha[0, 0]).all():
                return lambda: np.broadcast_to(alpha[0, 0], (tile.height, tile.width, 1))
        return super().start(tile)

    def constrained(self, core: Box, result: np.ndarray) -> np.ndarray:
        alpha = self.source.read_around(core.grown(2))
        constant, repeated = (
            each.repeat(self.scale, 1).repeat(self.scale, 0)
            for each in (_constant_around(alpha), alpha[2:-2, 2:-2])
        )
        return np.where(constant, repeated, result)
