"""Reading PNG and animated PNG.

Only the pixel data goes to a decoder. Damaged metadata then cannot stop a picture from being
read, and frames are put together at their full depth.
"""

import struct
import zlib
from dataclasses import replace
from typing import BinaryIO, NamedTuple

import numpy as np
from isal import isal_zlib
from PIL import Image

from neural_enlarge.measures import Size
from neural_enlarge.pictures.codecs.png import chunks as png_chunks
from neural_enlarge.pictures.codecs.png.chunks import Chunk
from neural_enlarge.pictures.colour import conversion
from neural_enlarge.pictures.metadata import upright
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.picture import Header, Picture

_GREY, _RGB, _PALETTE = 0, 2, 3
_MODES = {_GREY: "L", _RGB: "RGB", _PALETTE: "P", 4: "LA", 6: "RGBA"}
_CLEAR, _RESTORE = 1, 2
# libvips is a third quicker than Pillow, but takes 0.4 ms to start: three times an icon's decoding.
_SMALL_PIXELS = 100_000
_POSTER_DROPPED = Note("the still picture for viewers that show no animation was left out")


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
    metadata, _ = png_chunks.read_metadata(chunks)
    size = upright.upright_size(layout.size, upright.orientation_of(metadata))
    channels = layout.channels + (layout.channels % 2 if frames else 0)
    count = max(1, len(frames))
    return Header("png", (size,) * count, channels, max(8, layout.depth), animated=count > 1)


def read(file: BinaryIO) -> Picture:
    chunks = png_chunks.read_chunks(file)
    layout = _layout(chunks)
    metadata, notes = png_chunks.read_metadata(chunks)
    metadata = png_chunks.with_colour(metadata, chunks, layout.channels < 3)
    durations: tuple[float, ...] = ()
    plays = 0
    if frames := _frames(chunks):
        shown = _composed(layout, frames)
        durations = tuple(frame.duration for frame in frames) if len(frames) > 1 else ()
        plays = int.from_bytes(dict(chunks)[b"acTL"][4:8])
        kinds = [kind for kind, _ in chunks]
        if kinds.index(b"IDAT") < kinds.index(b"fcTL"):
            notes.append(_POSTER_DROPPED)
            metadata = replace(metadata, has_preview=True)
    else:
        shown = (_decode(layout, layout.size, [data for kind, data in chunks if kind == b"IDAT"]),)
    if png_chunks.has_narrow_range(chunks):
        shown = tuple(map(conversion.full_range, shown))
    picture = Picture(shown, 0, tuple(notes), metadata, durations=durations, plays=plays)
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
    is_small = size[0] * size[1] <= _SMALL_PIXELS and layout.depth <= 8 and not layout.interlaced
    pixels = (_decode_small if is_small else _decode_large)(layout, size, data)
    if layout.palette is not None:
        return layout.palette.take(pixels[..., 0], axis=0)
    if layout.clear_colour:
        is_opaque = (pixels != np.frombuffer(layout.clear_colour, ">u2")).any(axis=2)
        return np.dstack([pixels, is_opaque * pixels.dtype.type(np.iinfo(pixels.dtype).max)])
    return pixels


def _decode_small(layout: _Layout, size: Size, data: list[bytes]) -> np.ndarray:
    length = size[1] * (1 + (size[0] * layout.depth * len(_MODES[layout.kind]) + 7) // 8)
    if len(lines := _inflated(data, length)) < length:  # Pillow would take them for black rows
        raise EOFError
    mode = _MODES[layout.kind] if layout.palette is None else "P"
    packing = mode if layout.depth == 8 else f"P;{layout.depth}"
    image = Image.frombytes(mode, size, zlib.compress(lines, 0), "zip", packing)
    return np.frombuffer(image.tobytes(), np.uint8).reshape(size[1], size[0], -1)


def _decode_large(layout: _Layout, size: Size, data: list[bytes]) -> np.ndarray:
    """The numbers of a palette's colours are passed off as grey, which libvips stretches to 255."""
    from neural_enlarge.pictures import vips

    def load(parts: list[bytes]) -> np.ndarray:
        kind = layout.kind if layout.palette is None else _GREY
        head = b"IHDR", struct.pack(">IIBBxxB", *size, layout.depth, kind, layout.interlaced)
        chunks = head, *((b"IDAT", part) for part in parts), (b"IEND", b"")
        file = b"".join((png_chunks.SIGNATURE, *(png_chunks.packed(*chunk) for chunk in chunks)))
        with vips.errors():
            image = vips.Image.pngload_buffer(
                file, access="sequential", fail_on="error", unlimited=True
            )
            pixels = vips.to_array(image)
        return pixels if layout.depth >= 8 else pixels >> 8 - layout.depth

    try:
        return load(data)
    except ValueError:  # libvips does not say if the data is damaged, short or only lacks its end
        most = (size[0] * len(_MODES[layout.kind]) * 2 + 2) * (size[1] + 8)
        stream = zlib.compress(_inflated(data, most), 0)
    try:
        return load([stream[at : at + 2**20] for at in range(0, len(stream), 2**20)])
    except ValueError:
        raise EOFError from None


def _inflated(data: list[bytes], length: int) -> bytes:
    try:  # asked for one byte more, it goes on to the checksum
        return isal_zlib.decompressobj().decompress(b"".join(data), length + 1)
    except isal_zlib.error as error:  # type: ignore[misc]  # its stub declares an instance
        raise ValueError("its pixel data cannot be unpacked") from error


def _composed(layout: _Layout, frames: list[_Frame]) -> tuple[np.ndarray, ...]:
    dtype = np.uint16 if layout.depth == 16 else np.uint8
    opaque = np.iinfo(dtype).max
    channels = layout.channels + layout.channels % 2
    if layout.channels % 2 and frames[0].size == layout.size and not _leaves_gaps(frames):
        channels -= 1
    canvas = np.zeros((layout.size[1], layout.size[0], channels), dtype)
    shown = []
    for frame in frames:
        width, height = frame.size
        area = canvas[frame.top : frame.top + height, frame.left : frame.left + width]
        if area.shape[:2] != (height, width):
            raise ValueError("a frame lies outside the picture")
        pixels = _decode(layout, frame.size, frame.data)
        if channels > layout.channels:
            pixels = np.dstack([pixels, np.full((height, width), opaque, dtype)])
        before = area.copy() if frame.disposal == _RESTORE else 0
        is_veil = frame.blends and channels % 2 == 0 and pixels[..., -1].min() < opaque
        area[:] = _over(pixels, area, opaque) if is_veil else pixels
        shown.append(canvas.copy())
        if frame.disposal in (_CLEAR, _RESTORE):
            area[:] = before
    if channels > layout.channels and all(frame[..., -1].min() == opaque for frame in shown):
        return tuple(frame[..., :-1] for frame in shown)
    return tuple(shown)


def _leaves_gaps(frames: list[_Frame]) -> bool:
    """Whether part of the picture may be clear, though every frame is opaque."""
    return frames[0].disposal == _RESTORE or any(frame.disposal == _CLEAR for frame in frames)


def _over(upper: np.ndarray, lower: np.ndarray, opaque: int) -> np.ndarray:
    upper_share = upper[..., -1:] / np.float32(opaque)
    lower_share = lower[..., -1:] / np.float32(opaque) * (1 - upper_share)
    alpha = upper_share + lower_share
    colour = (upper[..., :-1] * upper_share + lower[..., :-1] * lower_share) / np.maximum(
        alpha, 1e-9
    )
    return np.rint(np.dstack([colour, alpha * opaque]))
