"""Reducing a frame to a palette.

Each distinct colour is looked at once, however many pixels have it. libvips's quantiser looks at
every pixel, and takes over ten times as long for the same error.
"""

from collections.abc import Callable

import numpy as np
from PIL import Image

_SAMPLES = 8192
_ROUNDS = 2
_RARE_WEIGHT = 0.1
_BLOCK = 256  # colours. A larger product would wake BLAS's threads, which stall on a busy computer.
_STRIP = 1 << 16
_WEIGHTS = np.array([0.8, 1, 0.65], np.float32)  # the eye sees an error in green best


def packed(pixels: np.ndarray) -> np.ndarray:
    """RGB or RGBA pixels with each colour as one number."""
    data = Image.fromarray(pixels).convert("RGBX").tobytes()
    return np.frombuffer(data, "<u4").reshape(pixels.shape[:2]) & 0xFFFFFF


def reduced(
    pixels: np.ndarray, most: int, check: Callable[[], object]
) -> tuple[np.ndarray, np.ndarray, bool]:
    """A palette for a row of packed pixels, the number of each in it, and whether none changed."""
    ordered = np.sort(pixels)
    distinct = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
    is_exact = len(distinct) <= most
    table = np.empty(1 << 24, np.uint8)  # only the pages that are touched take memory
    if is_exact:
        entries = _unpacked(distinct)
        table[distinct] = np.arange(len(distinct))
    else:
        entries = _chosen(ordered, distinct, most)
        for at in range(0, len(distinct), _STRIP):
            check()
            part = distinct[at : at + _STRIP]
            table[part] = _nearest(_unpacked(part), entries)
    numbers = np.empty(len(pixels), np.uint8)
    for at in range(0, len(pixels), _STRIP):
        numbers[at : at + _STRIP] = table.take(pixels[at : at + _STRIP])
    return entries, numbers, is_exact


def _chosen(ordered: np.ndarray, distinct: np.ndarray, count: int) -> np.ndarray:
    """A palette for a sample of the pixels, by k-means. A flat area keeps its exact colour."""
    common = ordered[:: max(1, len(ordered) // _SAMPLES)]
    values, repeats = np.unique(common, return_counts=True)
    is_flat = repeats > len(common) / 100
    flat = _unpacked(values[is_flat])
    # One colour from each part of the colour cube, so that a small mark is not overlooked.
    cells = np.full(1 << 15, -1)
    cells[(distinct >> 3 & 0x1F) | (distinct >> 6 & 0x3E0) | (distinct >> 9 & 0x7C00)] = distinct
    rare = cells[cells >= 0]
    sample = _unpacked(np.concatenate([values[~is_flat], rare]))
    weights = np.concatenate([repeats[~is_flat], np.full(len(rare), _RARE_WEIGHT)])
    entries, owners = np.zeros((count, 3)), _boxes(sample, weights, count - len(flat))
    for rounds_left in range(_ROUNDS, -1, -1):
        total, *sums = (np.bincount(owners, weights * c, count) for c in (1, *sample.T))
        np.divide(np.transpose(sums), total[:, None], out=entries, where=total[:, None] > 0)
        entries[count - len(flat) :] = flat
        owners = _nearest(sample, entries) if rounds_left else owners
    return np.rint(entries).astype(np.uint8)


def _boxes(colours: np.ndarray, weights: np.ndarray, wanted: int) -> np.ndarray:
    """The box of each colour, after cutting those with most error at their mean, time and again."""
    planes, boxes, count = (colours * _WEIGHTS).T.copy(), np.zeros(len(colours), int), 1
    while count < wanted:
        total = np.bincount(boxes, weights, count) + 1e-9
        means, squares = (
            np.array([np.bincount(boxes, weights * plane, count) for plane in powers]) / total
            for powers in (planes, planes**2)
        )
        errors = (squares - means**2) * total
        cut = np.argsort(-errors.max(axis=0))[: min(wanted - count, max(1, count // 2))]
        upper_halves, axes = np.arange(count), errors.argmax(axis=0)[boxes]
        upper_halves[cut] = count + np.arange(len(cut))
        is_above = planes[axes, np.arange(len(boxes))] > means[axes, boxes]
        boxes, count = np.where(is_above, upper_halves[boxes], boxes), count + len(cut)
    return boxes


def _nearest(colours: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """|c - e|² is least where |e|² - 2 c·e is, which one product gives for all pairs."""
    points = entries.astype(np.float32) * _WEIGHTS
    terms = np.vstack([(-2 * points * _WEIGHTS).T, (points**2).sum(axis=1)])
    rows = np.ones((len(colours), 4), np.float32)
    rows[:, :3] = colours
    blocks = (rows[at : at + _BLOCK] @ terms for at in range(0, len(rows), _BLOCK))
    return np.concatenate([block.argmin(axis=1) for block in blocks])


def _unpacked(colours: np.ndarray) -> np.ndarray:
    return colours.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]
