"""Pictures as images for the screen. Imports NumPy, so only background threads import it."""

import io
import math
import stat
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms
from PySide6.QtGui import QImage

from neural_enlarge.batch.planning.limits import MAX_PIXELS, check_memory
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.errors import PictureError
from neural_enlarge.gui.preview.viewport import Box, Patch, Viewport
from neural_enlarge.pictures.colour.conversion import to_8_bits
from neural_enlarge.pictures.formats import choose_format
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.picture import Header, Picture, Size, size_of
from neural_enlarge.pictures.pillow_images import to_pillow
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.settings import Settings

# A large view fills in from the top, in strips. Each seam costs a row of tiles twice.
STRIP_SOURCE_ROWS = 1024
STRIP_PIXELS = 64_000_000
SLICE_PIXELS = 2_000_000  # Pillow copies an array without letting other threads run
BICUBIC_REACH = 3


def header_of(path: Path) -> Header:
    if not stat.S_ISREG(path.stat().st_mode) or (header := read_header(path)) is None:
        raise PictureError("it is not a picture")
    return header


def pixels_in(header: Header) -> int:
    return sum(width * height for width, height in header.sizes)


def first_frame(path: Path, header: Header) -> Picture:
    """A selected row is read unasked, also at every start, so the batch's limits hold here too."""
    if pixels_in(header) > MAX_PIXELS:
        raise PictureError(f"it has more than {MAX_PIXELS // 10**6:,} megapixels")
    check_memory(pixels_in(header) * header.bytes_per_pixel)
    picture = read_picture(path, header)
    return replace(picture, frames=picture.frames[:1])


def reduced(picture: Picture, long_edge: int) -> QImage:
    """The whole first frame, at most `long_edge` pixels long."""
    size = size_of(picture.frames[0])
    shrink = min(1, long_edge / max(size))
    width, height = (max(1, round(side * shrink)) for side in size)
    return original_patch(picture, (width, height), (0, 0, width, height), 1).image


def original_patch(picture: Picture, size: Size, box: Box, step: int) -> Patch:
    """`box` of the picture stretched to `size` by plain bicubic, at one pixel for each `step`."""
    frame = picture.frames[0]
    across, down = frame.shape[1] / size[0], frame.shape[0] / size[1]
    # Far more pixels than the screen shows would only be slow.
    skip = max(1, min(int(across * step / 3), *frame.shape[:2]))
    frame, across, down = frame[::skip, ::skip], across / skip, down / skip
    left, top, right, bottom = box[0] * across, box[1] * down, box[2] * across, box[3] * down
    x, y = max(0, int(left) - BICUBIC_REACH), max(0, int(top) - BICUBIC_REACH)
    crop = _eight_bit(frame[y : int(bottom) + BICUBIC_REACH, x : int(right) + BICUBIC_REACH])
    within = left - x, top - y, min(right - x, crop.width), min(bottom - y, crop.height)
    image = crop.resize(_shown_size(box, step), Image.Resampling.BICUBIC, within)
    return Patch(_for_screen(image, picture), box)


def enlarged_patches(
    enlarger: Enlarger,
    picture: Picture,
    header: Header,
    settings: Settings,
    viewport: Viewport,
    check: Callable[[], None],
) -> Iterator[Patch]:
    """Ever more of the view, in the very pixels that a batch saves. The last patch has its time."""
    (left, top, right, bottom), step = viewport.visible, viewport.step
    scale = viewport.picture[0] / picture.frames[0].shape[1]
    rows = math.ceil(min(STRIP_SOURCE_ROWS * scale, STRIP_PIXELS / (right - left)) / step) * step
    slice_rows = math.ceil(SLICE_PIXELS / (right - left) / step) * step
    slices, seconds, keeps_alpha = [], 0.0, choose_format(header, settings).alpha
    for start in range(top, bottom, rows):
        check()
        end, began = min(start + rows, bottom), time.perf_counter()
        strip = (left, start, right, end)
        pixels = enlarger.region(picture, settings, strip, on_tile=lambda _: check())
        seconds += time.perf_counter() - began
        for y in range(0, len(pixels), slice_rows):
            part = _eight_bit(pixels[y : y + slice_rows])
            part = part if keeps_alpha else _opaque(part, settings)
            slices.append(np.atleast_3d(np.asarray(part.reduce(step))))
        image = _for_screen(_eight_bit(np.concatenate(slices)), picture)
        yield Patch(image, (left, top, right, end), seconds if end == bottom else None)


def _shown_size(box: Box, step: int) -> Size:
    return math.ceil((box[2] - box[0]) / step), math.ceil((box[3] - box[1]) / step)


def _eight_bit(pixels: np.ndarray) -> Image.Image:
    return to_pillow(Picture((np.ascontiguousarray(to_8_bits(pixels)),)))


def _opaque(image: Image.Image, settings: Settings) -> Image.Image:
    """As a format without alpha gets it."""
    colour = image.convert(image.mode.removesuffix("A"))
    if image.mode == colour.mode or settings.alpha == "data":
        return colour
    return Image.composite(colour, Image.new(colour.mode, image.size, "white"), image.split()[-1])


def _for_screen(image: Image.Image, picture: Picture) -> QImage:
    alpha = image.getchannel("A") if image.mode.endswith("A") else None
    colour = image.convert(image.mode.removesuffix("A"))
    if picture.metadata.icc and (transform := _to_srgb(picture.metadata.icc, colour.mode)):
        colour = transform.apply(colour)
    colour = colour.convert("RGBA")
    if alpha:
        colour.putalpha(alpha)
    data = colour.tobytes()
    borrowed = QImage(data, *colour.size, 4 * colour.width, QImage.Format.Format_RGBA8888)
    return borrowed.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


@lru_cache(maxsize=8)
def _to_srgb(icc: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(io.BytesIO(icc), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None  # like other viewers, show a picture with a broken profile as sRGB
