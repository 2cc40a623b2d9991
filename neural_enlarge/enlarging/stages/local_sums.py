"""Sums over neighbouring pixels, in a fixed order, so that a region gives what the whole does."""

from functools import reduce

import numpy as np

_LARGEST_SMALL_BLOCK = 7


def largest(values: np.ndarray) -> np.ndarray:
    """The largest magnitude among the channels."""
    return reduce(np.maximum, np.abs(values).transpose(2, 0, 1))[..., None]


def block_sums(pixels: np.ndarray, side: int) -> np.ndarray:
    """Of square blocks; the last in each direction may be cut short."""
    height, width, channels = pixels.shape
    whole = height - height % side
    wide = np.uint16 if pixels.dtype == np.uint8 else np.uint32
    rows = pixels[:whole].reshape(-1, side, width, channels).sum(1, wide)
    if whole < height:
        rows = np.concatenate([rows, pixels[whole:].sum(0, wide, keepdims=True)])
    if side <= _LARGEST_SMALL_BLOCK and not width % side:  # `reduceat` is slow on such small blocks
        shifted = (rows[:, start : width - side + start + 1] for start in range(side))
        return reduce(np.add, shifted)[:, ::side].astype(np.uint32)
    return np.add.reduceat(rows, np.arange(0, width, side), 1, np.uint32)


def filtered(values: np.ndarray, weights: tuple[float, ...]) -> np.ndarray:
    """Weighted sums of neighbours along both axes, for every place that has them all."""
    for _ in range(2):
        length = len(values) - len(weights) + 1
        total = values[:length] * weights[0]
        for shift, weight in enumerate(weights[1:], 1):
            total += values[shift : shift + length] * weight
        values = total.swapaxes(0, 1)
    return values
