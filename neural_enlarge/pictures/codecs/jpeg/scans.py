"""Decoding a JPEG's scans, and telling missing pixels from harmless oddities.

libjpeg fills in whatever is missing and only warns. simplejpeg raises its first warning.
"""

import re
from contextlib import suppress

import numpy as np
from PIL import Image

from neural_enlarge.measures import Size
from neural_enlarge.pictures.codecs.jpeg.segments import END, START, START_OF_SCAN

_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")
_BETWEEN_SCANS = {0xC4, 0xCC, START_OF_SCAN, 0xDB, 0xDC, 0xDD, *range(0xE0, 0xF0), 0xFE}
_LOST_PIXELS = re.compile(r"premature end|bad (huffman|arithmetic) code|instead of RST", re.I)
_MODES = {1: "L", 3: "RGB", 4: "CMYK"}


def split(data: bytes) -> tuple[int, list[bytes]]:
    """Where the scans end in data that starts with one, and the header of each."""
    at = 0
    headers: list[bytes] = []
    while marker := _MARKER.search(data, at):
        kind, at = marker[0][1], marker.end()
        if kind not in _BETWEEN_SCANS:
            return marker.start(), headers
        length = int.from_bytes(data[at : at + 2])
        if kind == START_OF_SCAN:
            headers.append(data[at + 2 : at + length])
        at += length
    return len(data), headers


def are_all_there(headers: list[bytes], components: int, progressive: bool) -> bool:
    """Whether the scans bring every coefficient of every component to its last bit."""
    finished = set()
    for header in headers:
        first, last, bit = header[-3:] if progressive else (0, 63, 0)
        if bit & 15 == 0:
            finished |= {(name, n) for name in header[1:-3:2] for n in range(first, last + 1)}
    return len(finished) >= 64 * components


def decoded(body: bytes, has_end: bool, size: Size, components: int) -> np.ndarray:
    """The stored samples. `body` is all between the start marker and the end of the scans."""
    import simplejpeg

    def decode(data: bytes, strict: bool = True) -> np.ndarray:
        mode = _MODES[components].replace("L", "GRAY")
        return simplejpeg.decode_jpeg(b"".join((START, data, END)), mode, strict=strict)

    def warning_of(data: bytes) -> np.ndarray | str:
        try:
            return decode(data)
        except ValueError as error:
            return str(error)

    # Zeros at the end are padding or a broken copy, unless the decoder needs the very last one.
    result = warning_of(body)
    end = len(body.rstrip(b"\0\xff"))
    while body.startswith(b"\xff\0", end):  # that is how the data holds a byte of ones
        end += 2
    trimmed = body[:end]
    if len(trimmed) < len(body) and (
        isinstance(result, str) or not (has_end or isinstance(warning_of(body[:-1]), str))
    ):
        result = warning_of(trimmed)
    if not isinstance(result, str):
        return result
    has_spare_bytes = "extraneous bytes" in result
    if _LOST_PIXELS.search(result) or (has_spare_bytes and bytes(256) in trimmed):
        raise ValueError("some of its pixels are missing") if has_end else EOFError
    if has_spare_bytes:
        with suppress(ValueError):
            return decode(trimmed, strict=False)
    pixels = _decoded_by_pillow(body + END, size, components)
    # If other filling gives other pixels, the decoder ran past the end.
    if not has_end and pixels != _decoded_by_pillow(trimmed + b"U" * 64 + END, size, components):
        raise EOFError
    return np.frombuffer(pixels, np.uint8).reshape(size[1], size[0], components)


def _decoded_by_pillow(data: bytes, size: Size, components: int) -> bytes:
    """It takes the unusual subsamplings that simplejpeg refuses, but reports no damage."""
    mode = _MODES[components]
    return Image.frombytes(mode, size, START + data, "jpeg", mode, "").tobytes()
