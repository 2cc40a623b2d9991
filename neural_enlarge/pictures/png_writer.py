"""Writing PNG and animated PNG: filters in NumPy and deflate by ISA-L, a strip at a time."""

import itertools
import struct
import zlib
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import size_of
from neural_enlarge.pictures.png_chunks import SIGNATURE, metadata_chunks, packed

_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
_SUB, _UP, _AVERAGE, _PAETH = 1, 2, 3, 4
_LEVEL = 2
_ZLIB_HEADER = b"\x78\x01"
_ADLER_MODULUS = 65521
_SLICE_BYTES = 12_000
_ICON_BYTES = 1 << 14
_LEAST_TRIAL_BYTES = 1 << 18  # on less, a trial costs more than the writing; Up mostly wins


def write(output: Output, file: BinaryIO) -> None:
    picture = output.picture
    first = picture.frames[0]
    head = (*size_of(first), 8 * first.itemsize, _COLOUR_TYPES[first.shape[2]])
    file.write(SIGNATURE + packed(b"IHDR", struct.pack(">IIBBxxx", *head)))
    for chunk in metadata_chunks(picture.metadata):
        file.write(packed(*chunk))
    if picture.durations:
        file.write(packed(b"acTL", struct.pack(">II", len(picture.frames), picture.plays)))
    sequence = itertools.count()
    for index, frame in enumerate(picture.frames):
        if picture.durations:
            # Each frame replaces the whole of the one before it, so none can pile up.
            control = (next(sequence), *size_of(frame), *_delay(picture.durations[index]))
            file.write(packed(b"fcTL", struct.pack(">III8xHHxx", *control)))
        for data in _compressed(output, frame):
            if index == 0:
                file.write(packed(b"IDAT", data))
            else:
                file.write(packed(b"fdAT", next(sequence).to_bytes(4) + data))
    file.write(packed(b"IEND", b""))


def _delay(milliseconds: float) -> tuple[int, int]:
    seconds = min(milliseconds / 1000, 65535)
    ratio = Fraction(seconds).limit_denominator(int(65535 / max(seconds, 1)))
    return ratio.numerator, ratio.denominator


def _compressed(output: Output, frame: np.ndarray) -> Iterator[bytes]:
    """One zlib stream, joined from bands that are deflated apart and each end on a whole byte."""
    if frame.nbytes <= _ICON_BYTES:
        rows = _bytes_of(output.whole(frame))
        yield _compressed_icon(rows, np.zeros_like(rows[0]), frame[0, 0].nbytes)
        return
    start, checksum, rows_left = _ZLIB_HEADER, 1, len(frame)
    for parts, band_checksum, rows_done in output.by_bands(frame, partial(_band, output, frame)):
        checksum = _adler32_of_both(checksum, band_checksum, rows_done * (frame[0].nbytes + 1))
        rows_left -= rows_done
        yield b"".join((start, *parts, b"" if rows_left else checksum.to_bytes(4)))
        start = b""


def _band(output: Output, frame: np.ndarray, band: slice) -> tuple[list[bytes], int, int]:
    """The deflated rows, their checksum and their count."""
    pixels, step = frame[band], frame[0, 0].nbytes
    above = _bytes_of(frame[band.start - 1, None] if band.start else np.zeros_like(frame[:1]))[0]
    kind = _best_filter(pixels, step)
    compressor = isal_zlib.compressobj(_LEVEL, wbits=-isal_zlib.MAX_WBITS)
    parts, checksum = [], 1
    for strip in output.strips(pixels):
        rows = _bytes_of(strip)
        lines = _filtered(rows, above, step, kind).data
        parts.append(compressor.compress(lines))
        above, checksum = rows[-1], isal_zlib.adler32(lines, checksum)
    is_last = band.stop >= len(frame)
    parts.append(compressor.flush(isal_zlib.Z_FINISH if is_last else isal_zlib.Z_SYNC_FLUSH))
    return parts, checksum, len(pixels)


def _adler32_of_both(first: int, second: int, second_length: int) -> int:
    """The checksum of two pieces joined. It holds 1 + the bytes' sum, and the sum of those sums."""
    carried = (first & 0xFFFF) - 1
    low = (second & 0xFFFF) + carried
    high = (first >> 16) + (second >> 16) + second_length * carried
    return (high % _ADLER_MODULUS) << 16 | low % _ADLER_MODULUS


def _compressed_icon(rows: np.ndarray, above: np.ndarray, step: int) -> bytes:
    """On so few bytes zlib's slower run-length coding costs little, and sometimes wins."""
    runs = zlib.compressobj(strategy=zlib.Z_RLE)
    return min(
        runs.compress(_filtered(rows, above, step, _SUB).data) + runs.flush(),
        isal_zlib.compress(_filtered(rows, above, step, _UP).data, _LEVEL),
        key=len,
    )


def _best_filter(band: np.ndarray, step: int) -> int:
    """The filter under which a few thin slices of the band compress best."""
    if band.nbytes < _LEAST_TRIAL_BYTES:
        return _UP
    height = max(2, min(len(band) // 128, _SLICE_BYTES // band[0].nbytes))
    slices = [_bytes_of(band[len(band) * part // 8 :][: height + 1]) for part in range(8)]

    def size(kind: int) -> int:
        lines = np.vstack([_filtered(rows, rows[0], step, kind)[1:] for rows in slices])
        return len(isal_zlib.compress(lines.tobytes(), _LEVEL))

    return min((_UP, _SUB, _AVERAGE, _PAETH), key=size)


def _bytes_of(pixels: np.ndarray) -> np.ndarray:
    big_endian = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">"))
    return big_endian.view(np.uint8).reshape(len(pixels), -1)


def _filtered(rows: np.ndarray, above: np.ndarray, step: int, kind: int) -> np.ndarray:
    lines = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    lines[:, 0] = kind
    result = lines[:, 1:]
    if kind == _UP:
        np.subtract(rows[0], above, out=result[0])
        np.subtract(rows[1:], rows[:-1], out=result[1:])
    elif kind == _SUB:
        result[:, :step] = rows[:, :step]
        np.subtract(rows[:, step:], rows[:, :-step], out=result[:, step:])
    else:
        # As one long line. The first pixel of each row has no left neighbour, and is put right.
        upper = np.vstack([above, rows[:-1]])
        guess = np.empty_like(upper)
        neighbours = rows.ravel()[:-step], upper.ravel()[step:], upper.ravel()[:-step]
        (_average if kind == _AVERAGE else _paeth)(*neighbours, out=guess.ravel()[step:])
        guess[:, :step] = upper[:, :step] >> (kind == _AVERAGE)
        np.subtract(rows, guess, out=result)
    return lines


def _average(left: np.ndarray, upper: np.ndarray, corner: np.ndarray, out: np.ndarray) -> None:
    np.add(left & upper, (left ^ upper) >> 1, out=out)


def _paeth(left: np.ndarray, upper: np.ndarray, corner: np.ndarray, out: np.ndarray) -> None:
    """Whichever of the three is nearest to left + upper - corner, worked out in 8 bits.

    That is the corner if it lies in the middle third between the others, else the one further
    from it. Masks are multiplied in, since `np.where` is slow on noisy ones.
    """
    below, beyond = np.minimum(left, upper), np.maximum(left, upper)
    np.minimum(np.maximum(corner, below, out=out), beyond, out=out)
    np.subtract(out, below, out=below)
    beyond -= out
    to_low, to_high = beyond <= below >> 1, below <= beyond >> 1
    below *= to_low.view(np.uint8)
    beyond *= to_high.view(np.uint8)
    out -= below
    out += beyond
