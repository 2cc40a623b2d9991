"""Pictures as images for the screen. Imports NumPy, so only background threads import it."""

import io
import math
import stat
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms
from PySide6.QtGui import QImage

from neural_enlarge.batch import comics
from neural_enlarge.batch.planning.limits import MAX_PIXELS, check_memory
from neural_enlarge.cancellation import CancelToken
from neural_enlarge.enlarging.choosing.choice import Choice
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.enlarging.passes import uses_model
from neural_enlarge.enlarging.tile_cache import TileCache
from neural_enlarge.errors import PictureError
from neural_enlarge.gui.preview.viewport import Area, Patch, Viewport
from neural_enlarge.measures import Size
from neural_enlarge.pictures.colour.background import flattened, under_profile
from neural_enlarge.pictures.colour.conversion import to_8_bits
from neural_enlarge.pictures.formats import choose_format
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.picture import Header, Picture, has_alpha, size_of
from neural_enlarge.pictures.pillow_images import to_pillow
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.settings import Settings

# A large view fills in from the top, in strips. Each seam costs a row of tiles twice.
STRIP_SOURCE_ROWS = 1024
STRIP_PIXELS = 64_000_000
SLICE_PIXELS = 2_000_000  # Pillow copies an array without letting other threads run
BICUBIC_REACH = 3


def header_of(path: Path) -> Header:
    """Of a comic, its cover's."""
    read = comics.cover_header if comics.is_comic(path) else read_header
    if not stat.S_ISREG(path.stat().st_mode) or (header := read(path)) is None:
        raise PictureError("it is not a picture")
    return header


def pixels_in(header: Header) -> int:
    return sum(width * height for width, height in header.sizes)


def first_frame(path: Path, header: Header) -> Picture:
    """A selected row is read unasked, also at every start, so the batch's limits hold here too."""
    if pixels_in(header) > MAX_PIXELS:
        raise PictureError(f"it has more than {MAX_PIXELS // 10**6:,} megapixels")
    check_memory(pixels_in(header) * header.bytes_per_pixel)
    picture = comics.cover(path) if comics.is_comic(path) else read_picture(path, header)
    return replace(picture, frames=picture.frames[:1])


def reduced(picture: Picture, long_edge: int) -> QImage:
    """The whole first frame, at most `long_edge` pixels long."""
    size = size_of(picture.frames[0])
    shrink = min(1, long_edge / max(size))
    width, height = (max(1, round(side * shrink)) for side in size)
    return stretched(picture, (0, 0, *size), (width, height))


def stretched(picture: Picture, area: Area, size: Size) -> QImage:
    """An area of the first frame, brought to `size` by plain bicubic."""
    frame = picture.frames[0]
    # Far more pixels than the screen shows would only be slow.
    skip = max(1, min(int((area[2] - area[0]) / size[0] / 3), *frame.shape[:2]))
    frame, (left, top, right, bottom) = frame[::skip, ::skip], (edge / skip for edge in area)
    x, y = max(0, int(left) - BICUBIC_REACH), max(0, int(top) - BICUBIC_REACH)
    crop = _eight_bit(frame[y : int(bottom) + BICUBIC_REACH, x : int(right) + BICUBIC_REACH])
    within = left - x, top - y, min(right - x, crop.width), min(bottom - y, crop.height)
    return _for_screen(crop.resize(size, Image.Resampling.BICUBIC, within), picture)


def file_patch(picture: Picture, place: Area, viewport: Viewport, as_pixels: bool) -> Patch | None:
    """What is in view of a picture that covers `place`: stretched, or as its own pixels."""
    (x, y, far_x, far_y), (left, top, right, bottom) = place, viewport.visible
    box = max(left, x), max(top, y), min(right, far_x), min(bottom, far_y)
    if box[2] <= box[0] or box[3] <= box[1]:
        return None
    width, height = size_of(picture.frames[0])
    across, down = width / (far_x - x), height / (far_y - y)
    area = (box[0] - x) * across, (box[1] - y) * down, (box[2] - x) * across, (box[3] - y) * down
    if not as_pixels or across > viewport.zoom:
        return Patch(stretched(picture, area, _shown_size(box, viewport.step)), box)
    left, top = int(area[0]), int(area[1])
    right, bottom = min(math.ceil(area[2]), width), min(math.ceil(area[3]), height)
    image = stretched(picture, (left, top, right, bottom), (right - left, bottom - top))
    return Patch(image, (x + left / across, y + top / down, x + right / across, y + bottom / down))


def enlarged_patches(
    enlarger: Enlarger,
    picture: Picture,
    header: Header,
    settings: Settings,
    choice: Choice,
    corner: tuple[int, int],
    viewport: Viewport,
    cache: TileCache,
    cancel: CancelToken,
) -> Iterator[Patch]:
    """Ever more of the view, in the very pixels that a batch saves. The last patch has its time.

    That counts tiles from the cache too, so that the times of two models can be compared.
    `corner` is where the enlarged picture begins, after any padding.
    """
    (left, top, right, bottom), step, (x, y) = viewport.visible, viewport.step, corner
    scale = viewport.picture[0] / picture.frames[0].shape[1]
    rows = math.ceil(min(STRIP_SOURCE_ROWS * scale, STRIP_PIXELS / (right - left)) / step) * step
    slice_rows = math.ceil(SLICE_PIXELS / (right - left) / step) * step
    is_flattened = not choose_format(header, settings).alpha
    model = choice.model if uses_model([header.size], settings, choice.model) else ""
    slices, seconds = [], 0.0
    for start in range(top, bottom, rows):
        end, began = min(start + rows, bottom), time.perf_counter() + cache.seconds_saved
        strip = (left - x, start - y, right - x, end - y)
        pixels = enlarger.region(
            picture, settings, strip, cancel=cancel, choice=choice, cache=cache
        )
        seconds += time.perf_counter() + cache.seconds_saved - began
        for row in range(0, len(pixels), slice_rows):
            part = to_8_bits(pixels[row : row + slice_rows])
            part = _opaque(part, picture, settings) if is_flattened else part
            slices.append(np.atleast_3d(np.asarray(_eight_bit(part).reduce(step))))
        image = _for_screen(_eight_bit(np.concatenate(slices)), picture)
        yield Patch(image, (left, top, right, end), seconds if end == bottom else None, model)


def _shown_size(box: Area, step: int) -> Size:
    return math.ceil((box[2] - box[0]) / step), math.ceil((box[3] - box[1]) / step)


def _eight_bit(pixels: np.ndarray) -> Image.Image:
    return to_pillow(Picture((np.ascontiguousarray(to_8_bits(pixels)),)))


def _opaque(pixels: np.ndarray, picture: Picture, settings: Settings) -> np.ndarray:
    """As a format without alpha gets it."""
    if has_alpha(pixels) and settings.alpha == "data":
        return pixels[..., :-1]
    return flattened(pixels, under_profile(settings.background_rgb, picture.metadata.icc))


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
