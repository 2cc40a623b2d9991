"""Block compression, BC1 to BC7: Pillow decodes it, and Intel's texture compressor encodes it."""

from functools import cache

import numpy as np
from PIL import Image

from neural_enlarge.measures import Size
from neural_enlarge.pictures.codecs.dds.layout import Encoding
from neural_enlarge.pictures.colour import conversion
from neural_enlarge.pictures.picture import size_of

_STRIP_ROWS = 48  # so that the copies on the way stay in the cache
_BC1_BLOCK = np.dtype([("ends", "<u2", 2), ("indices", "<u4")])


def decoded(data: bytes, size: Size, encoding: Encoding) -> np.ndarray:
    kind = encoding.block
    if encoding.signed and kind != 6:
        data = _with_signs_flipped(data)
    name = "BC6H" + "S" * encoding.signed if kind == 6 else f"BC{kind}"
    mode = {1: "L", 3: "RGB", 4: "RGBA"}[encoding.channels]
    kept = "RGB" if kind == 1 and not _has_cut_outs(data) else mode
    pixels = np.empty((size[1], size[0], len(kept)), np.uint8)
    for top in range(0, size[1], _STRIP_ROWS):
        rows, start = pixels[top : top + _STRIP_ROWS], encoding.bytes_for((size[0], top))
        strip = data[start : start + encoding.bytes_for(size_of(rows))]
        image = Image.frombytes(mode, size_of(rows), strip, "bcn", kind, name)
        rows.ravel()[:] = np.frombuffer(image.tobytes("raw", kept), np.uint8)
        if kind == 5:
            rows[..., 2] = _normal_z().take(rows[..., :2].view("<u2")[..., 0])
    # BC7 has no variant without alpha, and most encoders leave it one short of opaque.
    if kind == 7 and pixels[..., 3].min() >= 254:
        return np.asarray(Image.fromarray(pixels).convert("RGB"))
    return pixels


def encoded(pixels: np.ndarray, encoding: Encoding) -> bytes:
    """Of 8-bit pixels with any channels."""
    import ispc_texcomp as ispc

    kind = encoding.block
    if any(missing := [-side % 4 for side in pixels.shape[:2]]):
        pixels = np.pad(pixels, ((0, missing[0]), (0, missing[1]), (0, 0)), "edge")
    is_opaque = pixels.shape[2] in (1, 3) or pixels[..., -1].min() == 255
    if kind == 4:
        pixels = pixels[..., :1]
    elif pixels.shape[2] != 4:
        pixels = conversion.as_rgb(pixels)
        pixels = _as_rgba(pixels) if pixels.shape[2] == 3 else pixels
    if kind == 5:
        pixels = pixels.view("<u2")[..., :1]  # red and green
    elif kind == 6:
        pixels = (np.arange(256) / 255).astype(np.float16)[pixels]
    pixels = np.ascontiguousarray(pixels)
    surface = ispc.RGBASurface(pixels.data.cast("B"), *size_of(pixels), pixels[0].nbytes)
    if kind == 7:
        # The next setting takes 4 to 14 times as long, to gain under 1 dB on an enlarged photo.
        settings = ispc.BC7EncSettings.from_profile("ultrafast" if is_opaque else "alpha_ultrafast")
        return _kept_opaque(ispc.compress_blocks_bc7(surface, settings), pixels, is_opaque)
    if kind == 6:
        return ispc.compress_blocks_bc6h(surface, ispc.BC6HEncSettings.from_profile("veryfast"))
    data = getattr(ispc, f"compress_blocks_bc{3 if kind == 2 else kind}")(surface)
    data = data[: encoding.bytes_for(size_of(pixels))]  # for BC1 it returns twice as much
    if kind == 1 and not is_opaque:
        return _with_cut_outs(data, pixels)
    if kind == 2:
        return _with_plain_alpha(data, pixels)
    return _with_signs_flipped(data) if encoding.signed else data


def _as_rgba(pixels: np.ndarray) -> np.ndarray:
    """In one pass: each pixel is read as four bytes, and the fourth is set."""
    samples = np.ascontiguousarray(pixels).ravel()
    words = np.empty(samples.size // 3, "<u4")
    overlapping = np.ndarray(words.size - 1, "<u4", samples, strides=3)
    np.bitwise_or(overlapping, 0xFF000000, out=words[:-1])
    words[-1] = int.from_bytes(samples[-3:].tobytes() + b"\xff", "little")
    return words.view(np.uint8).reshape(*pixels.shape[:2], 4)


def _has_cut_outs(data: bytes) -> bool:
    blocks = np.frombuffer(data, _BC1_BLOCK)
    indices = blocks["indices"][blocks["ends"][:, 0] <= blocks["ends"][:, 1]]
    return bool((indices & indices >> 1 & 0x55555555).any())


def _with_signs_flipped(data: bytes) -> bytes:
    """Signed BC4 and BC5 differ from unsigned only in their end points."""
    blocks = np.frombuffer(data, np.uint8).reshape(-1, 8).copy()
    blocks[:, :2] ^= 0x80
    return blocks.tobytes()


@cache
def _normal_z() -> np.ndarray:
    """The blue that makes a unit vector, by green × 256 + red."""
    squares = (np.arange(256, dtype=np.float32) / 127.5 - 1) ** 2
    z = np.sqrt(np.maximum(1 - np.add.outer(squares, squares), 0))
    return np.rint((z + 1) * 127.5).astype(np.uint8).ravel()


def _by_block(plane: np.ndarray) -> np.ndarray:
    height, width = plane.shape
    return plane.reshape(height // 4, 4, width // 4, 4).swapaxes(1, 2).reshape(-1, 16)


def _with_cut_outs(data: bytes, pixels: np.ndarray) -> bytes:
    """The encoder has no BC1 alpha. With its end points swapped, a block's index 3 is clear."""
    blocks = np.frombuffer(data, _BC1_BLOCK).copy()
    clear = _by_block(pixels[..., 3] < 128)
    cut = np.flatnonzero(clear.any(axis=1))
    shifts = np.arange(0, 32, 2, dtype=np.uint32)
    old = blocks["indices"][cut, None] >> shifts & 3
    new = np.where(clear[cut], 3, np.array([1, 0, 2, 2], np.uint32)[old])
    blocks["indices"][cut] = (new << shifts).sum(axis=1)
    blocks["ends"][cut] = np.sort(blocks["ends"][cut])
    return blocks.tobytes()


def _kept_opaque(data: bytes, pixels: np.ndarray, is_opaque: bool) -> bytes:
    """In BC7's mode 6 all channels share their lowest bit, so the encoder may make 255 a 254."""
    blocks = np.frombuffer(data, "<u8").reshape(-1, 2).copy()
    mend = blocks[:, 0] & 0x7F == 0x40
    if not is_opaque:
        mend &= _by_block(pixels[..., 3] == 255).all(axis=1)
    blocks[:, 0] |= mend * np.uint64(0x7FFF << 49)
    blocks[:, 1] |= mend
    return blocks.tobytes()


def _with_plain_alpha(data: bytes, pixels: np.ndarray) -> bytes:
    """BC2 is BC3 with four bits of alpha for each pixel."""
    blocks = np.frombuffer(data, np.uint8).reshape(-1, 16).copy()
    alpha = (_by_block(pixels[..., 3]).astype(np.uint16) + 8) // 17
    blocks[:, :8] = alpha[:, ::2] | alpha[:, 1::2] << 4
    return blocks.tobytes()
