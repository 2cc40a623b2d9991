"""Writing PNG and animated PNG: filters in NumPy and deflate by ISA-L, a strip at a time."""

import itertools
import struct
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from neural_enlarge.pictures.codecs.png.chunks import SIGNATURE, metadata_chunks, packed
from neural_enlarge.pictures.codecs.png.deflate import ENDING, deflated, deflated_part
from neural_enlarge.pictures.output import STRIP_BYTES, Output
from neural_enlarge.pictures.picture import size_of

_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
_SUB, _UP, _AVERAGE, _PAETH = 1, 2, 3, 4
_FILTERS = (_SUB, _UP, _AVERAGE, _PAETH)
_CODINGS = ((_PAETH, True), (_AVERAGE, True), (_PAETH, False), (_UP, False), (_SUB, False))
_ZLIB_HEADER = b"\x78\x01"
_ADLER_MODULUS = 65521
_PATCH_ROWS, _PATCH_BYTES = 6, 2400
_BYTES_FOR_A_PATCH = 1 << 19


def write(output: Output, file: BinaryIO) -> None:
    picture = output.picture
    first = picture.frames[0]
    head = (*size_of(first), 8 * first.itemsize, _COLOUR_TYPES[first.shape[2]])
    file.write(SIGNATURE + packed(b"IHDR", struct.pack(">IIBBxxx", *head)))
    for chunk in metadata_chunks(picture.metadata, size_of(first)):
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
    """One zlib stream, joined from bands that are deflated apart."""
    if frame.nbytes <= STRIP_BYTES:
        yield _compressed_small(output.whole(frame))
        return
    start, checksum, rows_left = _ZLIB_HEADER, 1, len(frame)
    for parts, band_checksum, rows_done in output.by_bands(frame, partial(_band, output, frame)):
        checksum = _adler32_of_both(checksum, band_checksum, rows_done * (frame[0].nbytes + 1))
        rows_left -= rows_done
        yield b"".join((start, *parts, b"" if rows_left else ENDING + checksum.to_bytes(4)))
        start = b""


def _compressed_small(pixels: np.ndarray) -> bytes:
    """A trial would cost more than the writing. A drawing is quick to deflate, so it gets two."""
    rows = _bytes_of(pixels)
    lines = _filtered(rows, np.zeros_like(rows[0]), pixels[0, 0].nbytes, _PAETH)
    stream = deflated(lines.data, runs_only=False)
    if len(stream) < lines.size // 4:
        stream = min(stream, deflated(lines.data, runs_only=True), key=len)
    return _ZLIB_HEADER + stream + isal_zlib.adler32(lines.data).to_bytes(4)


def _band(output: Output, frame: np.ndarray, band: slice) -> tuple[list[bytes], int, int]:
    """The deflated rows, their checksum and their count."""
    pixels, step, checksum = frame[band], frame[0, 0].nbytes, 1
    kind, runs_only = _best_coding(pixels, step)

    def pieces() -> Iterator[memoryview]:
        nonlocal checksum
        above = _bytes_of(frame[band.start - 1, None] if band.start else 0 * frame[:1])[0]
        for rows in map(_bytes_of, output.strips(pixels)):
            lines = _filtered(rows, above, step, kind).data
            above, checksum = rows[-1], isal_zlib.adler32(lines, checksum)
            yield lines

    parts = list(deflated_part(pieces(), runs_only))
    return parts, checksum, len(pixels)


def _adler32_of_both(first: int, second: int, second_length: int) -> int:
    """The checksum of two pieces joined. It holds 1 + the bytes' sum, and the sum of those sums."""
    carried = (first & 0xFFFF) - 1
    low = (second & 0xFFFF) + carried
    high = (first >> 16) + (second >> 16) + second_length * carried
    return (high % _ADLER_MODULUS) << 16 | low % _ADLER_MODULUS


def _best_coding(band: np.ndarray, step: int) -> tuple[int, bool]:
    """The filter, and whether to code runs alone, that do best on patches along a diagonal."""
    height, width = min(len(band), _PATCH_ROWS), min(band.shape[1], _PATCH_BYTES // step)
    count = min(max(band.nbytes // _BYTES_FOR_A_PATCH, 2), 8)
    tops = np.linspace(0, len(band) - height, 2 * count + 1, dtype=int)[1::2]
    lefts = np.linspace(0, band.shape[1] - width, count, dtype=int)
    patches = [band[y : y + height, x : x + width] for y, x in zip(tops, lefts, strict=True)]
    rows = _bytes_of(np.vstack(patches))
    # A patch's first row has a wrong one above it.
    inner = np.arange(len(rows)) % height >= min(1, height - 1)
    lines = {kind: _filtered(rows, rows[0], step, kind)[inner].tobytes() for kind in _FILTERS}
    return min(_CODINGS, key=lambda coding: len(deflated(lines[coding[0]], coding[1])))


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
