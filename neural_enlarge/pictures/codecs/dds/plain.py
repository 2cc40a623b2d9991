"""Uncompressed pixels: channels under bit masks, or floats."""

import numpy as np

from neural_enlarge.measures import Size
from neural_enlarge.pictures.codecs.dds.layout import Encoding

Range = tuple[float, float]


def unpacked(data: bytes, size: Size, encoding: Encoding) -> np.ndarray:
    stored = np.frombuffer(data, np.uint8).reshape(size[1], size[0], encoding.bits // 8)
    pixels = np.zeros((size[1], size[0], encoding.channels), "u2" if encoding.deep else "u1")
    top = np.iinfo(pixels.dtype).max
    for channel, mask in enumerate(encoding.masks):
        if not mask:
            continue
        word, shift, most = _field(stored, mask)
        if most == top:
            pixels[..., channel] = word ^ (top + 1) // 2 if encoding.signed else word
        else:
            levels = (np.arange(most + 1) ^ (most + 1) // 2 * encoding.signed) * top / most
            pixels[..., channel] = np.rint(levels).astype(pixels.dtype)[word >> shift & most]
    return pixels


def packed(pixels: np.ndarray, encoding: Encoding) -> np.ndarray:
    """Of pixels with the encoding's channels."""
    stored = np.zeros((*pixels.shape[:2], encoding.bits // 8), np.uint8)
    top = np.iinfo(pixels.dtype).max
    for channel, mask in enumerate(encoding.masks):
        if not mask:
            continue
        word, shift, most = _field(stored, mask)
        values = pixels[..., channel]
        if most != top:
            values = np.rint(np.arange(top + 1) * most / top).astype(word.dtype)[values]
        if encoding.signed:
            values = values ^ (most + 1) // 2
        word |= values << shift if shift else values
    return stored


def floats(data: bytes, size: Size, encoding: Encoding) -> np.ndarray:
    values = np.frombuffer(data, encoding.float_type).reshape(size[1], size[0], -1)
    values = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    return np.pad(values, ((0, 0), (0, 0), (0, 1))) if encoding.channels == 2 else values


def from_floats(values: np.ndarray, span: Range) -> np.ndarray:
    low, width = _offsets(span, values.shape[2])
    return np.rint(((values - low) / width).clip(0, 1) * 65535).astype(np.uint16)


def to_floats(pixels: np.ndarray, span: Range, encoding: Encoding) -> np.ndarray:
    low, width = _offsets(span, encoding.channels)
    top = np.iinfo(pixels.dtype).max
    return (pixels[..., : encoding.channels] * (width / top) + low).astype(encoding.float_type)


def _offsets(span: Range, channels: int) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's lowest value and extent. Alpha always runs from 0 to 1."""
    low, high = np.array([span] * 3 + [(0, 1)])[:channels].T
    return low, high - low


def _field(stored: np.ndarray, mask: int) -> tuple[np.ndarray, int, int]:
    """A view of the narrowest word that holds a mask's bits, their shift, and their maximum."""
    shift = (mask & -mask).bit_length() - 1
    most = mask >> shift
    if most in (0xFF, 0xFFFF) and shift % 8 == 0:
        length = most.bit_length() // 8
        return stored[..., shift // 8 :][..., :length].view(f"<u{length}")[..., 0], 0, most
    return stored.view(f"<u{stored.shape[2]}")[..., 0], shift, most
