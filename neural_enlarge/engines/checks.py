"""Telling a right result from a wrong one."""

import math

import numpy as np

from neural_enlarge.models.spec import ModelSpec

# On the chart, which is harsher than a photo, with rounding included. Pictures must stay above 50.
GOOD_ENOUGH_DB = 52

PATCH_SIDE = 16
_STRIDE = 4
_SUSPECT_LEVELS = 48  # the mean over a patch; three black samples of its sixteen reach it


def chart(side: int) -> np.ndarray:
    """A uint8 test tile: ramps, with hard-edged blocks of pure colours and a patch of noise."""
    random = np.random.default_rng(0)
    y, x = np.mgrid[:side, :side] * (255 / side)
    tile = np.stack([x, y, 255 - (x + y) / 2], axis=-1)
    blocks = random.integers(0, 2, (side, side, 3))[: side // 5 + 1].repeat(5, axis=0)
    half = side // 2
    tile[:half, half:] = blocks.repeat(3, axis=1)[:half, half:side] * 255
    tile[half:, :half] += random.normal(0, 20, (side - half, half, 3))
    return tile.clip(0, 255).astype(np.uint8)


def chart_for(spec: ModelSpec, side: int = 48) -> np.ndarray:
    """The chart that gives a result of at least `side` input pixels."""
    return chart(side + -side % spec.step + 2 * spec.lost_border)


def in_floats(pixels: np.ndarray) -> np.ndarray:
    return pixels / np.float32(255) if pixels.dtype == np.uint8 else pixels


def agreement_db(result: np.ndarray, expected: np.ndarray) -> float:
    """The PSNR between two results, of either type. It is 100 for equal ones."""
    error = in_floats(result).clip(0, 1) - in_floats(expected).clip(0, 1)
    return -10 * math.log10(float(np.mean(error**2)) + 1e-10)


def suspect_patch(spec: ModelSpec, tile: np.ndarray, result: np.ndarray) -> tuple[int, int] | None:
    """The top and left, in input pixels, of the patch that looks least like an enlargement.

    That is black, or another picture, or square pixels where the network should add detail. A
    model may mean any of these, so only another device can settle it.
    """
    scale, lost = spec.scale, spec.lost_border
    height, width = result.shape[0] // scale, result.shape[1] // scale
    rows, columns = _samples(height), _samples(width)

    def sampled(pixels: np.ndarray, step: int, offset: int) -> np.ndarray:
        picked = pixels.take(rows * step + offset, 0).take(columns * step + offset, 1)
        return in_floats(picked) * 255

    def by_patch(values: np.ndarray) -> np.ndarray:
        """The mean over each patch, of each sample's largest channel."""
        largest = np.maximum(np.maximum(values[..., 0], values[..., 1]), values[..., 2])
        count = PATCH_SIDE // _STRIDE
        return largest.reshape(len(rows) // count, count, -1, count).mean(axis=(1, 3))

    source, centres = sampled(tile, 1, lost), sampled(result, scale, scale // 2)
    means = by_patch(np.where((centres == 0) & (source >= 8), 255, abs(centres - source)))
    if spec.network.adds_input and scale > 1:
        has_detail = (centres != source) | (sampled(result, scale, 0) != source)
        # Clipping can leave an edge between black and white square.
        is_edge = (abs(sampled(tile, 1, lost - 1) - source) > 24) & (source > 0) & (source < 255)
        means[(by_patch(has_detail) == 0) & (by_patch(is_edge) > 0.1)] = 255
    row, column = np.unravel_index(means.argmax(), means.shape)
    if means[row, column] < _SUSPECT_LEVELS - 1:
        return None
    return int(row) * PATCH_SIDE, int(column) * PATCH_SIDE


def _samples(length: int) -> np.ndarray:
    """Every fourth pixel and the last, which is repeated to fill the last patch."""
    return np.arange(_STRIDE - 1, length + -length % PATCH_SIDE, _STRIDE).clip(max=length - 1)
