"""Writing DDS: a texture keeps its compression, its faces and its mipmaps."""

from typing import BinaryIO

import numpy as np

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.codecs.dds import blocks, layout, mipmaps, plain
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.output import Output, strip_rows
from neural_enlarge.pictures.picture import has_alpha, size_of


def write(output: Output, file: BinaryIO) -> None:
    picture = output.picture
    texture = _layout_for(output)
    width, height = texture.size
    if texture.is_cube and width != height:
        raise PictureError(f"a cube map's faces must be square, not {width:,}×{height:,}")
    if texture.encoding.block and (width % 4 or height % 4):
        output.notes.append(Note("some games need a compressed texture's sides to divide by 4"))
    is_translucent = any(has_alpha(frame) and not frame[..., -1].all() for frame in picture.frames)
    if is_translucent and texture.encoding.channels not in (2, 4):
        output.notes.append(Note("its transparency was left out: this kind of texture has none"))
    normals = output.settings.normal_map or texture.encoding.block == 5
    file.write(texture.header)
    for group in [picture.frames] if texture.is_volume else zip(picture.frames):
        surfaces = [np.ascontiguousarray(output.whole(frame)) for frame in group]
        for level in range(texture.levels):
            if level:
                surfaces = [mipmaps.halved(s, texture.encoding.srgb, normals) for s in surfaces]
                surfaces = _paired(surfaces)
            for surface in surfaces:
                _write_surface(output, surface, texture.encoding, file)


def _layout_for(output: Output) -> layout.Layout:
    """The source's. Other pictures get BC7, or BC5 for normals, if their size allows."""
    picture, settings = output.picture, output.settings
    size = size_of(picture.frames[0])
    if picture.header and picture.header.texture:
        source = layout.parse(picture.header.texture)
        if not source.has_palette:
            return source.resized(size)
        output.notes.append(Note("its palette became full colour"))
    elif settings.quality != 100 and not any(side % 4 for side in size):
        is_normal = settings.normal_map and picture.frames[0].shape[2] == 3
        return layout.new(layout.BC5 if is_normal else layout.BC7, size)
    return layout.new(layout.BGRA, size)


def _paired(slices: list[np.ndarray]) -> list[np.ndarray]:
    """A volume's depth is halved too."""
    pairs = zip(slices[::2], slices[1::2], strict=False)
    return [(a | b) - ((a ^ b) >> 1) for a, b in pairs] or slices  # the mean, without overflow


def _write_surface(
    output: Output, surface: np.ndarray, encoding: layout.Encoding, file: BinaryIO
) -> None:
    def encode(rows: slice) -> bytes | memoryview:
        output.check()
        pixels = surface[rows]
        if encoding.premultiplied and has_alpha(pixels):
            share = pixels[..., -1:] / np.float32(np.iinfo(pixels.dtype).max)
            colours = np.rint(pixels[..., :-1] * share).astype(pixels.dtype)
            pixels = np.dstack([colours, pixels[..., -1:]])
        if encoding.block:
            step = 4 * strip_rows(pixels)  # so that the copies on the way stay in the cache
            strips = (pixels[top : top + step] for top in range(0, len(pixels), step))
            return b"".join(blocks.encoded(strip, encoding) for strip in strips)
        if encoding.float_type:
            return plain.to_floats(pixels, output.picture.sample_range, encoding).tobytes()
        return plain.packed(_with_channels(pixels, encoding.channels), encoding).data

    file.writelines(output.by_bands(surface, encode))


def _with_channels(pixels: np.ndarray, channels: int) -> np.ndarray:
    if pixels.shape[2] == channels:
        return pixels
    result = np.full((*pixels.shape[:2], channels), np.iinfo(pixels.dtype).max, pixels.dtype)
    colours = 1 if channels < 3 else 3
    result[..., :colours] = pixels[..., : colours if pixels.shape[2] >= 3 else 1]
    if has_alpha(result) and has_alpha(pixels):
        result[..., -1] = pixels[..., -1]
    return result
