"""Reducing a frame to a palette.

Each distinct colour is looked at once, however many pixels have it. libvips's quantiser looks at
every pixel, and takes about eight times as long for the same error.
"""

from collections.abc import Callable

import numpy as np
from PIL import Image

_SAMPLES = 8192
_ROUNDS = 4
_BLOCK = 1024  # colours whose distances fit in the processor's cache
_STRIP = 1 << 16
_WEIGHTS = np.array([0.8, 1, 0.65], np.float32)  # the eye sees an error in green best


def packed(pixels: np.ndarray, check: Callable[[], object]) -> np.ndarray:
    """RGB or RGBA pixels with each colour as one number."""
    check()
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
    """Pillow's palette for a sample, improved by k-means. A flat area keeps its exact colour."""
    common = ordered[:: max(1, len(ordered) // _SAMPLES)]
    values, repeats = np.unique(common, return_counts=True)
    flat = _unpacked(values[repeats > len(common) / 200])
    # One colour from each part of the colour cube, so that a small mark is not overlooked.
    cells = np.zeros(1 << 15, np.uint32) + ordered[0]
    cells[(distinct >> 3 & 0x1F) | (distinct >> 6 & 0x3E0) | (distinct >> 9 & 0x7C00)] = distinct
    rare = np.unique(cells)
    sample = _unpacked(np.concatenate([values, rare]))
    weights = np.concatenate([repeats, np.full(len(rare), 0.2)])
    start = Image.fromarray(sample[None]).quantize(count - len(flat), Image.Quantize.MAXCOVERAGE)
    entries = np.vstack([flat, np.reshape(start.getpalette() or (), (-1, 3))]).astype(float)
    for _ in range(_ROUNDS):
        owners = _nearest(sample, entries)
        total, *sums = (np.bincount(owners, weights * c, len(entries)) for c in (1, *sample.T))
        np.divide(np.transpose(sums), total[:, None], out=entries, where=total[:, None] > 0)
        entries[: len(flat)] = flat
    return np.rint(entries).astype(np.uint8)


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
