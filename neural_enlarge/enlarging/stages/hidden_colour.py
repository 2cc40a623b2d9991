"""Judges what the colour under a frame's clear pixels is."""

from enum import Enum, auto

import numpy as np

_LINES = 256  # at most so many rows and columns are looked at, as a preview judges at every pan
# Steps across the edge of what shows may be this much larger than those just inside it.
_STEP_RATIO, _STEP_LEVELS = 1.5, 1


class HiddenColour(Enum):
    MATTE = auto()  # one colour, which says nothing and would leave a fringe
    SAME = auto()  # what shows goes on under the alpha, which is only a mask
    OTHER = auto()  # a picture in its own right, which would leave a fringe


def judge_hidden_colour(frame: np.ndarray, wraps: bool) -> HiddenColour:
    whole_pixel = f"u{frame[0, 0].nbytes}"  # to copy and compare all channels at once
    pixels = (frame if frame[0, 0].flags.contiguous else frame.copy()).view(whole_pixel)
    rows, columns = (
        np.ascontiguousarray(lines[:: -(-len(lines) // _LINES)]).view(frame.dtype)
        for lines in (pixels, pixels.swapaxes(0, 1))
    )
    if wraps:
        rows, columns = (np.hstack([lines, lines[:, :2]]) for lines in (rows, columns))
    hidden = np.concatenate([a.view(whole_pixel)[..., 0][a[..., -1] == 0] for a in (rows, columns)])
    if not hidden.size:
        return HiddenColour.MATTE
    is_matte = (hidden == hidden[0]).all()
    steps = []
    for lines in rows, rows[:, ::-1], columns, columns[:, ::-1]:
        steps.append(_steps(lines))
        if is_matte and steps[-1][0].any():
            return HiddenColour.MATTE
    across, inside = (np.concatenate(each) for each in zip(*steps, strict=True))
    if across.size:
        level = np.iinfo(frame.dtype).max / 255
        is_same = _typical(across) <= _STEP_RATIO * _typical(inside) + _STEP_LEVELS * level
    else:
        is_same = not frame[..., -1].any()
    return HiddenColour.SAME if is_same else HiddenColour.MATTE if is_matte else HiddenColour.OTHER


def _steps(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The colour's steps where lines pass from clear to visible, and one visible pixel on."""
    clear = lines[..., -1] == 0
    line, place = divmod(np.flatnonzero(clear[:, :-1] > clear[:, 1:]), max(clear.shape[1] - 1, 1))
    edge = lines[line, place + 1, :-1].astype(np.float32)
    further = lines[line, np.minimum(place + 2, lines.shape[1] - 1)]
    return edge - lines[line, place, :-1], (edge - further[:, :-1])[further[:, -1] > 0]


def _typical(steps: np.ndarray) -> float:
    """The root mean square, in which a few large steps count."""
    return float(np.sqrt(np.square(steps).mean())) if steps.size else 0.0
