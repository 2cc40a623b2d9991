"""Writing JPEG: the library's compressed pixels, behind our own metadata."""

import io
from typing import BinaryIO

import numpy as np

from neural_enlarge.pictures.codecs import pillow_codecs
from neural_enlarge.pictures.codecs.jpeg import segments, ultra_hdr
from neural_enlarge.pictures.output import Output

# Pillow copies the pixels and blocks other threads. libvips does neither, but is slow to start.
_SMALL_BYTES = 2**20


def write(output: Output, file: BinaryIO) -> None:
    picture = output.picture
    is_unchanged = picture.compressed and picture.compressed[0]() is picture.frames[0]
    if picture.compressed and is_unchanged and output.settings.quality is None:
        pixels = memoryview(picture.compressed[1])
    else:
        pixels = _compressed(output, output.whole(picture.frames[0]))
    metadata, gain_map, notes = picture.metadata, picture.gain_map, output.notes
    if gain_map:
        map_pixels = _compressed(output, gain_map.pixels)
        file.writelines(ultra_hdr.joined(metadata, pixels, gain_map, map_pixels, notes))
    else:
        file.writelines([segments.START, *segments.metadata_segments(metadata, notes), pixels])


def _compressed(output: Output, pixels: np.ndarray) -> memoryview:
    """A JPEG of these pixels from its tables onwards, which is without any metadata."""
    if pixels.nbytes < _SMALL_BYTES:
        buffer = io.BytesIO()
        pillow_codecs.to_image(pixels).save(buffer, "JPEG", quality=output.quality, subsampling=0)
        data = buffer.getvalue()
    else:
        data = output.interruptibly(lambda: _encoded_by_libvips(pixels, output.quality))
    return memoryview(data)[data.index(b"\xff\xdb") :]


def _encoded_by_libvips(pixels: np.ndarray, quality: int) -> bytes:
    from neural_enlarge.pictures import vips

    with vips.errors():
        image = vips.from_array(pixels, "srgb" if pixels.shape[2] == 3 else "b-w")
        return image.jpegsave_buffer(Q=quality, subsample_mode="off", keep="none")
