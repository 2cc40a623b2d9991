"""Reading PNG and animated PNG.

Only the pixel data goes to a decoder. Damaged metadata then cannot stop a picture from being
read, and frames are put together at their full depth.
"""

import io
import struct
import zlib
from typing import BinaryIO, NamedTuple

import numpy as np
from isal import isal_zlib
from PIL import Image

from neural_enlarge.pictures.codecs.png import chunks as png_chunks
from neural_enlarge.pictures.codecs.png.chunks import Chunk
from neural_enlarge.pictures.metadata import upright
from neural_enlarge.pictures.picture import Header, Picture, Size

_GREY, _RGB, _PALETTE = 0, 2, 3
_MODES = {_GREY: "L", _RGB: "RGB", _PALETTE: "P", 4: "LA", 6: "RGBA"}
_CLEAR, _RESTORE = 1, 2
# The passes of an interlaced picture: the first column and row of each, and its steps.
_ADAM7 = (
    (0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)
)  # fmt: skip


class _Layout(NamedTuple):
    size: Size
    depth: int
    kind: int
    interlaced: int
    palette: np.ndarray | None  # also for grey of under 8 bits, with the transparency in it
    clear_colour: bytes

    @property
    def channels(self) -> int:
        if self.palette is not None:
            return self.palette.shape[1]
        return len(_MODES[self.kind]) + bool(self.clear_colour)


class _Frame(NamedTuple):
    size: Size
    left: int
    top: int
    duration: float
    disposal: int
    blends: int
    data: list[bytes]


def read_header(file: BinaryIO) -> Header:
    chunks = png_chunks.read_chunks(file, pixels=False)
    layout = _layout(chunks)
    frames = _frames(chunks)
    size = upright.upright_size(
        layout.size, upright.orientation_of(png_chunks.read_metadata(chunks))
    )
    channels = layout.channels + (layout.channels % 2 if frames else 0)
    count = max(1, len(frames))
    return Header("png", (size,) * count, channels, max(8, layout.depth), animated=count > 1)


def read(file: BinaryIO) -> Picture:
    chunks = png_chunks.read_chunks(file)
    layout = _layout(chunks)
    metadata = png_chunks.with_colour(png_chunks.read_metadata(chunks), chunks, layout.channels < 3)
    if not (frames := _frames(chunks)):
        pixels = _decode(layout, layout.size, [data for kind, data in chunks if kind == b"IDAT"])
        return upright.finished(Picture((pixels,), metadata=metadata))
    kinds = [kind for kind, _ in chunks]
    has_poster = kinds.index(b"IDAT") < kinds.index(b"fcTL")
    picture = Picture(
        _composed(layout, frames),
        notes=("the still picture for viewers without animation was dropped",) * has_poster,
        metadata=metadata,
        durations=tuple(frame.duration for frame in frames) if len(frames) > 1 else (),
        plays=int.from_bytes(dict(chunks)[b"acTL"][4:8]),
    )
    return upright.finished(picture)


def _layout(chunks: list[Chunk]) -> _Layout:
    found = dict(chunks)
    if b"CgBI" in found:
        raise ValueError("it is in Apple's private CgBI variant")
    if b"IDAT" not in found:
        raise EOFError
    width, height, depth, kind, interlaced = struct.unpack(">IIBBxxB", found[b"IHDR"])
    if kind not in _MODES or depth not in (1, 2, 4, 8, 16):
        raise ValueError("its colour type is not valid")
    clear = found.get(b"tRNS", b"")
    palette = None
    if kind == _PALETTE:
        palette = np.frombuffer(found[b"PLTE"][:768].ljust(768, b"\0"), np.uint8).reshape(256, 3)
        if b"iCCP" not in found and (palette == palette[:, :1]).all():
            palette = palette[:, :1]
        if clear.strip(b"\xff"):
            alpha = np.frombuffer(clear[:256].ljust(256, b"\xff"), np.uint8)
            palette = np.column_stack([palette, alpha])
    elif kind == _GREY and depth < 8:
        levels = np.arange(2**depth)
        columns = [levels * 255 // levels[-1]]
        if clear:
            columns.append(255 * (levels != int.from_bytes(clear[:2])))
        palette = np.column_stack(columns).astype(np.uint8)
    is_keyed = kind in (_GREY, _RGB) and len(clear) == 2 * len(_MODES[kind])
    return _Layout((width, height), depth, kind, interlaced, palette, clear if is_keyed else b"")


def _frames(chunks: list[Chunk]) -> list[_Frame]:
    """The frames of an animation. A still picture that precedes the first is no part of it."""
    if not (control := dict(chunks).get(b"acTL")):
        return []
    frames = []
    for kind, data in chunks:
        if kind == b"fcTL":
            width, height, left, top, ticks, rate, *rules = struct.unpack(">4xIIIIHHBB", data)
            duration = 1000 * ticks / (rate or 100)
            frames.append(_Frame((width, height), left, top, duration, rules[0], rules[1], []))
        elif kind in png_chunks.PIXEL_CHUNKS and frames:
            frames[-1].data.append(data[4:] if kind == b"fdAT" else data)
    if len(frames) < int.from_bytes(control[:4]):
        raise EOFError
    return frames


def _decode(layout: _Layout, size: Size, data: list[bytes]) -> np.ndarray:
    pixels = (_decode_16_bits if layout.depth == 16 else _decode_8_bits)(layout, size, data)
    if layout.palette is not None:
        return layout.palette.take(pixels[..., 0], axis=0)
    if layout.clear_colour:
        is_opaque = (pixels != np.frombuffer(layout.clear_colour, ">u2")).any(axis=2)
        return np.dstack([pixels, is_opaque * pixels.dtype.type(np.iinfo(pixels.dtype).max)])
    return pixels


def _stored(layout: _Layout, size: Size, data: list[bytes]) -> bytes:
    """The pixel data as a zlib stream without compression, for a decoder to undo its filters.

    ISA-L inflates it much faster, and Pillow would take missing rows for black ones.
    """
    bits, length = layout.depth * len(_MODES[layout.kind]), 0
    for left, top, across, down in _ADAM7 if layout.interlaced else [(0, 0, 1, 1)]:
        if columns := len(range(left, size[0], across)):
            length += len(range(top, size[1], down)) * (1 + (columns * bits + 7) // 8)
    try:  # asked for one byte more, it goes on to the checksum
        lines = isal_zlib.decompressobj().decompress(b"".join(data), length + 1)
    except isal_zlib.error as error:  # type: ignore[misc]  # its stub declares an instance
        raise ValueError("its pixel data cannot be unpacked") from error
    if len(lines) < length:
        raise EOFError
    return zlib.compress(memoryview(lines)[:length], 0)


def _decode_8_bits(layout: _Layout, size: Size, data: list[bytes]) -> np.ndarray:
    mode = _MODES[layout.kind] if layout.palette is None else "P"
    packing = mode if layout.depth == 8 else f"P;{layout.depth}"
    image = Image.frombytes(
        mode, size, _stored(layout, size, data), "zip", packing, layout.interlaced
    )
    return np.frombuffer(image.tobytes(), np.uint8).reshape(size[1], size[0], -1)


def _decode_16_bits(layout: _Layout, size: Size, data: list[bytes]) -> np.ndarray:
    from neural_enlarge.pictures import vips

    head = struct.pack(">IIBBxxB", *size, 16, layout.kind, layout.interlaced)
    file = _plain_file(head, _stored(layout, size, data))
    with vips.errors():
        return vips.to_array(vips.Image.pngload_buffer(file, access="sequential", fail_on="error"))


def _plain_file(head: bytes, stream: bytes) -> bytes:
    file = io.BytesIO()
    file.write(png_chunks.SIGNATURE + png_chunks.packed(b"IHDR", head))
    for at in range(0, len(stream), 2**20):
        file.write(png_chunks.packed(b"IDAT", stream[at : at + 2**20]))
    file.write(png_chunks.packed(b"IEND", b""))
    return file.getvalue()


def _composed(layout: _Layout, frames: list[_Frame]) -> tuple[np.ndarray, ...]:
    dtype = np.uint16 if layout.depth == 16 else np.uint8
    opaque = np.iinfo(dtype).max
    channels = layout.channels + layout.channels % 2
    canvas = np.zeros((layout.size[1], layout.size[0], channels), dtype)
    shown = []
    for frame in frames:
        width, height = frame.size
        area = canvas[frame.top : frame.top + height, frame.left : frame.left + width]
        if area.shape[:2] != (height, width):
            raise ValueError("a frame lies outside the picture")
        pixels = _decode(layout, frame.size, frame.data)
        if layout.channels % 2:
            pixels = np.dstack([pixels, np.full((height, width), opaque, dtype)])
        before = area.copy()
        area[:] = _over(pixels, area, opaque) if frame.blends else pixels
        shown.append(canvas.copy())
        if frame.disposal in (_CLEAR, _RESTORE):
            area[:] = before if frame.disposal == _RESTORE else 0
    if layout.channels % 2 and all(frame[..., -1].min() == opaque for frame in shown):
        return tuple(frame[..., :-1] for frame in shown)
    return tuple(shown)


def _over(upper: np.ndarray, lower: np.ndarray, opaque: int) -> np.ndarray:
    upper_share = upper[..., -1:] / np.float32(opaque)
    lower_share = lower[..., -1:] / np.float32(opaque) * (1 - upper_share)
    alpha = upper_share + lower_share
    colour = (upper[..., :-1] * upper_share + lower[..., :-1] * lower_share) / np.maximum(
        alpha, 1e-9
    )
    return np.rint(np.dstack([colour, alpha * opaque]))
