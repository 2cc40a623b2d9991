"""How damaged a picture is, judged from its pixels by a very small network.

The network sees the spectra of blocks from all over the picture. It weighs the blocks as it likes,
so that a sharp subject outweighs its blurred background, and noise is read in plain areas.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

from neural_enlarge.locations import resource

BLOCK_SIDE = 12  # one of JPEG's 8×8 blocks, and one that lies across its corner
FEATURES = 192
WORST_DAMAGE = 1.5  # `restore` knows worse than `standard`: its level 1 would be this level there
TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]])
_PIXELS_A_BLOCK = 400
_LEAST_BLOCKS, _USUAL_BLOCKS, _MOST_BLOCKS = 32, 64, 1024
_GROUP = 8  # blocks. A larger product would wake BLAS's threads, which then spin beside the tiles.


class Condition(NamedTuple):
    damage: float  # of every kind, blur too: the level for `restore`
    noise: float  # compression's and the sensor's, but for fine grain: the level for `standard`


def judge(frame: np.ndarray) -> Condition | None:
    """None if the picture has too few opaque pixels to tell by."""
    blocks = sample_blocks(frame)
    if len(blocks) < _LEAST_BLOCKS:
        return None
    groups = blocks[: len(blocks) // _GROUP * _GROUP].reshape(-1, _GROUP, *blocks.shape[1:])
    levels = levels_of(spectra(groups)[None], _weights(), np)[0]
    return Condition(*levels.clip(0, 1).tolist())


def sample_blocks(frame: np.ndarray) -> np.ndarray:
    """Opaque blocks on JPEG's grid, spread evenly, as N×3×side×side in 0..255."""
    height, width, channels = frame.shape
    rows, columns = ((side - BLOCK_SIDE) // 8 + 1 for side in (height, width))
    if min(rows, columns) < 1 or rows * columns < _LEAST_BLOCKS:
        return np.empty((0, 3, BLOCK_SIDE, BLOCK_SIDE), np.float32)
    count = min(max(height * width // _PIXELS_A_BLOCK, _USUAL_BLOCKS), _MOST_BLOCKS)
    if count >= rows * columns:
        row, column = np.divmod(np.arange(rows * columns), columns)
    else:  # the golden ratio's steps never fall in with a pattern in the picture
        numbers = np.arange(count)
        row, column = numbers * rows // count, (numbers * 0.618034 % 1 * columns).astype(int)
    blocks = sliding_window_view(frame, (BLOCK_SIDE,) * 2, (0, 1))[8 * row, 8 * column]
    white = np.iinfo(frame.dtype).max
    if channels in (2, 4):
        blocks = blocks[blocks[:, -1].min(axis=(1, 2)) > white // 2, :-1]
    return np.broadcast_to(blocks * np.float32(255 / white), (len(blocks), 3, *blocks.shape[2:]))


def spectra(blocks: np.ndarray) -> np.ndarray:
    """FEATURES for each block: the logarithms of its DCT coefficients."""
    to_ycbcr, luma_dct, colour_dct = _transforms()
    y, cb, cr = np.moveaxis(to_ycbcr @ blocks.reshape(*blocks.shape[:-2], -1), -2, 0)
    coefficients = np.concatenate([y @ luma_dct, cb @ colour_dct, cr @ colour_dct], -1)
    return np.log(np.abs(coefficients) + 0.5) / 2


def levels_of(features: Any, weights: Mapping[str, Any], maths: Any) -> Any:
    """The network: pictures×…×FEATURES to pictures×2. `maths` is NumPy or Keras's `ops`."""

    def layer(name: str, x: Any) -> Any:
        return x @ weights[name][:-1] + weights[name][-1]

    x = maths.maximum(layer("first", features), 0)
    x = maths.maximum(layer("second", x), 0)
    attention = maths.exp(4 * maths.tanh(layer("attention", x) / 4))
    blocks = tuple(range(1, len(x.shape) - 1))
    pooled = maths.sum(attention * layer("values", x), blocks) / maths.sum(attention, blocks)
    return layer("last", maths.maximum(layer("pooled", pooled), 0))


@cache
def _transforms() -> tuple[np.ndarray, ...]:
    dct = np.cos(np.outer(np.arange(8) + 0.5, np.arange(8)) * np.pi / 8) / 2
    on_grid, across = np.pad(dct, ((0, 4), (0, 0))), np.pad(dct, ((4, 0), (0, 0)))
    luma = np.hstack([np.kron(on_grid, on_grid), np.kron(across, across)])
    luma[:, 64] = 0  # the brightness once is enough
    colour = np.kron(on_grid, on_grid)[
        :, np.add.outer(range(8), range(8)).ravel().argsort(kind="stable")
    ]
    colour = colour[:, [*range(1, 25), *range(25, 64, 5)]]  # the low frequencies, and a few others
    return tuple(np.ascontiguousarray(matrix, np.float32) for matrix in (TO_YCBCR, luma, colour))


@cache
def _weights() -> dict[str, np.ndarray]:
    return load_file(resource("models/judge.safetensors"))
