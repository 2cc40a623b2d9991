"""Reading DDS. Each face, layer or slice becomes a page; the mipmaps are made anew."""

import os
from typing import BinaryIO

import numpy as np

from neural_enlarge.pictures.codecs import compression_damage
from neural_enlarge.pictures.codecs.dds import blocks, layout, plain
from neural_enlarge.pictures.colour import conversion
from neural_enlarge.pictures.metadata import upright
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.picture import Header, Picture, has_alpha

MOST_SURFACES = 2048  # Direct3D's limit


def read_header(file: BinaryIO) -> Header:
    texture = _layout(file)
    encoding = texture.encoding
    is_red_green = encoding.float_type and encoding.channels == 2
    return Header(
        "dds",
        (texture.size,) * texture.surfaces,
        4 if texture.has_palette else 3 if is_red_green else encoding.channels,
        16 if encoding.deep else 8,
        lossless=not encoding.block,
        normal_map=encoding.block == 5,
        texture=texture.header,
    )


def read(file: BinaryIO) -> Picture:
    texture = _layout(file)
    encoding, frames, notes, span = texture.encoding, [], [], (0.0, 1.0)
    decode = blocks.decoded if encoding.block else plain.unpacked
    for start in texture.starts():
        file.seek(start)
        data = file.read(encoding.bytes_for(texture.size))
        frames.append(
            (plain.floats if encoding.float_type else decode)(data, texture.size, encoding)
        )
    if texture.has_palette:
        file.seek(len(texture.header))
        palette = np.frombuffer(file.read(1024), np.uint8).reshape(256, 4)
        frames = [palette[frame[..., 0]] for frame in frames]
    if encoding.float_type:
        colours = [frame[..., :3] for frame in frames]
        span = (
            min(0, *(float(c.min()) for c in colours)),
            max(1, *(float(c.max()) for c in colours)),
        )
        frames = [plain.from_floats(frame, span) for frame in frames]
        notes.append(Note(f"its values from {span[0]:.4g} to {span[1]:.4g} were held in 16 bits"))
    if encoding.block == 6:
        notes.append(Note("its HDR values were cut off at white, and reduced to 8 bits"))
    if encoding.premultiplied:
        frames = [conversion.unpremultiplied(f) if has_alpha(f) else f for f in frames]
    damage = compression_damage.LOSSY if encoding.block else 0.0
    return upright.finished(Picture(tuple(frames), damage, tuple(notes), sample_range=span))


def _layout(file: BinaryIO) -> layout.Layout:
    texture = layout.parse(file.read(layout.MOST_HEADER_BYTES))
    if texture.surfaces > MOST_SURFACES:
        raise ValueError(
            f"it claims {texture.surfaces:,} layers, and {MOST_SURFACES:,} are allowed"
        )
    if texture.starts()[-1] + texture.encoding.bytes_for(texture.size) > file.seek(0, os.SEEK_END):
        raise EOFError
    return texture
