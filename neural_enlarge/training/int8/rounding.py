"""A network rounded to int8 one layer at a time, each making up for the errors before it."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.int8 import (
    LARGEST_WEIGHT,
    Int8Conv,
    convs_of,
    flat_counts,
    flat_responses,
)

_RANGES_TRIED = np.linspace(0.25, 1, 31)  # of a channel's largest value
_LEAST_RANGE = 0.02  # of the layer's widest, for a channel that the examples hardly wake
_DAMPING = 1e-4  # holds weights where they are, in directions that the examples leave open
_CENTRE_ROOM = 0.9  # a centre tap takes up the rounding of all the others


def to_int8(
    network: Network, patches: np.ndarray, levels: np.ndarray, clipping_cost: float
) -> Iterator[Int8Conv]:
    """Fitted to N×H×W×3 uint8 patches, each with its damage level.

    Values are fitted as differences from flat colour's, since the biases keep that exact.
    """
    convs = convs_of(network)
    flats = zip(*(flat_responses(network, level) for level in levels), strict=True)
    level_planes = np.broadcast_to(levels[:, None, None, None], (*patches.shape[:3], 1))
    exact = np.concatenate([patches / 255, level_planes], 3, dtype=np.float32)
    counts, steps = patches.astype(np.float32), np.full(3, 1 / 255)
    for conv, responses in zip(convs, flats, strict=True):
        flat = np.array(responses, np.float32)[:, None, None]
        exact = _convolved(exact, conv.kernel) + conv.bias
        kernel = conv.kernel[:, :, : len(steps)] * steps[:, None]
        wanted, is_last = exact - flat, conv is convs[-1]
        importance = _importance(wanted)
        tops = np.ones(conv.bias.size) if is_last else _ranges(exact, importance, clipping_cost)
        steps = tops / 255
        if conv is convs[0]:
            kernel, units = _rounded_first(kernel / steps, counts, importance)
        else:
            kernel, units = _rounded(kernel / steps, counts, wanted / steps, importance, is_last)
        yield Int8Conv(kernel.astype(np.int8), units.astype(np.float32), steps.astype(np.float32))
        flat = flat_counts(flat, steps).astype(np.float32)
        counts = _convolved(counts, kernel) * units.astype(np.float32) + flat
        counts = counts.round().clip(0, 255) - np.maximum(flat, 0)
        exact = np.maximum(exact, 0)


def _importance(detail: np.ndarray) -> np.ndarray:
    """An error shows most where the picture is smooth."""
    energy = np.square(detail).mean(axis=3)
    return 1 / (energy + np.median(energy) + 1e-12)


def _ranges(values: np.ndarray, importance: np.ndarray, clipping_cost: float) -> np.ndarray:
    """For each channel, the top at which rounding and clipping together cost least."""
    weights, tops = importance.ravel(), []
    for channel in np.ascontiguousarray(values.reshape(len(weights), -1).T):
        tried = max(channel.max(), 0) * _RANGES_TRIED
        high = channel > tried[0]
        clipping = np.maximum(channel[high] - tried[:, None], 0) ** 2 @ weights[high]
        rounding = (tried / 255) ** 2 / 12 * (weights @ (channel > 0))
        tops.append(tried[np.argmin(rounding + clipping_cost * clipping)])
    return np.maximum(tops, _LEAST_RANGE * max(tops))


def _rounded_first(
    kernel: np.ndarray, pixels: np.ndarray, importance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each colour's taps must still sum to zero, so the centre one follows from the others."""
    side, outputs = len(kernel), kernel.shape[3]
    centre = side**2 // 2

    def differences(patch: np.ndarray) -> np.ndarray:
        taps = _columns(patch, side).reshape(-1, side**2, 3)
        return np.delete(taps - taps[:, centre, None], centre, 1).reshape(len(taps), -1)

    weighted = (
        differences(patch) * np.sqrt(weights).reshape(-1, 1)
        for patch, weights in zip(pixels, importance, strict=True)
    )
    products = np.array([rows.T @ rows for rows in weighted]).sum(0, np.float64)
    units = np.abs(kernel).max((0, 1, 2)) / (_CENTRE_ROOM * LARGEST_WEIGHT) + 1e-6
    outer = np.delete(kernel.reshape(-1, 3, outputs), centre, 0).reshape(-1, outputs)
    whole = _whole_numbers(outer / units, products + _damping(products)).reshape(-1, 3, outputs)
    return np.insert(whole, centre, -whole.sum(0), 0).reshape(kernel.shape), units


def _rounded(
    kernel: np.ndarray,
    counts: np.ndarray,
    wanted: np.ndarray,
    importance: np.ndarray,
    is_last: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares kernel from the counts as they really are, and then its rounding."""
    matrix = kernel.reshape(-1, kernel.shape[3])
    products, targets = np.zeros((len(matrix), len(matrix))), np.zeros(matrix.shape)
    for patch, result, weights in zip(counts, wanted, importance, strict=True):
        roots = np.sqrt(weights).reshape(-1, 1)
        rows = _columns(patch, len(kernel)) * roots
        products += rows.T @ rows
        targets += rows.T @ (result.reshape(len(rows), -1) * roots).astype(np.float32)
    damping = _damping(products)
    matrix = np.linalg.solve(products + damping, targets + damping @ matrix)
    units = np.abs(matrix).max(0) / LARGEST_WEIGHT + 1e-6
    if is_last:
        units = 1 / np.minimum(np.floor(1 / units), LARGEST_WEIGHT)
    return _whole_numbers(matrix / units, products + damping).reshape(kernel.shape), units


def _whole_numbers(matrix: np.ndarray, products: np.ndarray) -> np.ndarray:
    """Round row by row, passing each error to the rows still to come (GPTQ; Frantar et al.)."""
    order = np.argsort(-np.diag(products))
    shares = np.linalg.cholesky(np.linalg.inv(products[order][:, order])).T
    rows = matrix[order]
    for index, share in enumerate(shares):
        error = rows[index] - rows[index].round().clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        rows[index:] -= np.outer(share[index:] / share[index], error)
    return rows.round()[np.argsort(order)]


def _damping(products: np.ndarray) -> np.ndarray:
    return _DAMPING * np.diag(products).mean() * np.eye(len(products))


def _columns(patch: np.ndarray, side: int) -> np.ndarray:
    """A row for each place of the kernel."""
    windows = sliding_window_view(patch, (side, side), (0, 1)).transpose(0, 1, 3, 4, 2)
    return windows.reshape(-1, side * side * patch.shape[2])


def _convolved(patches: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    side, matrix = len(kernel), kernel.reshape(-1, kernel.shape[3]).astype(np.float32)
    rows = np.array([_columns(patch, side) @ matrix for patch in patches])
    return rows.reshape(len(patches), patches.shape[1] - side + 1, -1, matrix.shape[1])
