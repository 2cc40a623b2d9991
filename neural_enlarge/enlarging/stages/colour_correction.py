"""Takes a known colour drift out of a result's pixels.

Where there are edges, they are moved a little, as by a bolder or finer pen, so that the paper
around print stays clean. Only what that cannot do is done by mixing in white or black.
"""

import numpy as np

from neural_enlarge.enlarging.stages.local_sums import block_sums, filtered, largest

_BLUR_WEIGHTS = (1 / 4, 2 / 4, 1 / 4)  # these flatten a one-pixel checker
BLUR_REACH = 2  # they are applied twice
TONE_REACH = 2  # an edge runs between the darkest and the lightest source pixel this near
_NO_EDGE = 8  # 8-bit levels. So near to either, a pixel is paper, ink or mere texture.
_RIGHT_ALREADY = 0.25  # a pixel with less error than this share of a smooth correction gets less
_CORE = np.s_[1:-1, 1:-1]

Missing = tuple[tuple[int, int], tuple[int, int]]


def corrected(
    source: np.ndarray, result: np.ndarray, missing: Missing, remedy: np.ndarray
) -> np.ndarray:
    """The result under `remedy`, which has what to add to each channel and last how gross it is.

    `result` goes BLUR_REACH source pixels further, but for those `missing` past the picture's
    edges. `source` goes TONE_REACH further again.
    """
    inner = source[TONE_REACH:-TONE_REACH, TONE_REACH:-TONE_REACH]
    scale, white = len(result) // len(inner), np.iinfo(result.dtype).max
    slack = _slack(source, result, scale)
    wanted, found, edge_room = (
        filtered(np.pad(each.astype(np.float32), (*missing, (0, 0)), "symmetric"), _BLUR_WEIGHTS)
        for each in (inner, *(block_sums(large, scale) / scale**2 for large in (result, slack)))
    )
    error, smooth, grossness = wanted - found, remedy[..., :-1], remedy[..., -1:]
    # What is right already stays so, such as flat colour beside a pattern.
    wrongness = largest(error[_CORE]) / np.maximum(largest(smooth) * _RIGHT_ALREADY, 1e-3)
    smooth = smooth * np.minimum(wrongness, 1)

    def share_of(room: np.ndarray, least: int) -> np.ndarray:
        """Takes as much of the errors as it can. `room` is what a whole share would add."""
        mild = (smooth / room[_CORE]).clip(least, 1)
        gross = (error / room).clip(least, 1)
        smooth[...] -= mild * room[_CORE]
        error[...] -= gross * room
        # Blurred as the room was, the shares add up to the very error, whatever the pattern.
        share = mild + (filtered(gross, _BLUR_WEIGHTS) - mild) * grossness
        return share.repeat(scale, 1)[:, None]

    of_slack = share_of(np.maximum(edge_room, 1e-3), -1)
    of_white = share_of(np.maximum(white - found, 1e-3), 0)
    of_black = share_of(-np.maximum(found, 1e-3), 0)
    rows, columns = (
        slice((BLUR_REACH - before) * scale, length - (BLUR_REACH - after) * scale)
        for (before, after), length in zip(missing, result.shape[:2], strict=True)
    )
    shape = len(remedy), scale, -1, result.shape[2]
    mixed = slack[rows, columns].reshape(shape) * of_slack
    mixed += result[rows, columns].reshape(shape) * (1 - of_white - of_black)
    mixed += of_white * white + 0.5
    return mixed.clip(0, white, out=mixed).reshape(-1, *mixed.shape[2:]).astype(result.dtype)


def _slack(source: np.ndarray, result: np.ndarray, scale: int) -> np.ndarray:
    """How far each pixel may go either way, and still lie between the tones around it."""
    margin = _NO_EDGE * np.iinfo(result.dtype).max // 255
    darkest, lightest = (
        _extreme(source, which).repeat(scale, 1)[:, None] for which in (np.minimum, np.maximum)
    )
    pixels = result.reshape(len(darkest), scale, *result.shape[1:]).clip(darkest, lightest)
    slack = np.minimum(pixels - darkest, lightest - pixels)
    return (slack - np.minimum(slack, margin)).reshape(result.shape)


def _extreme(pixels: np.ndarray, which: np.ufunc) -> np.ndarray:
    for _ in range(2):
        length = len(pixels) - 2 * TONE_REACH
        shifted = [pixels[shift : shift + length] for shift in range(2 * TONE_REACH + 1)]
        pixels = which.reduce(shifted).swapaxes(0, 1)
    return pixels
