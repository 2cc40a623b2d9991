"""What a file in the way shows. These decode whole files, so they are for the rare conflict."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image, ImageFilter

from neural_enlarge.batch import comics
from neural_enlarge.errors import PictureError
from neural_enlarge.measures import Size
from neural_enlarge.pictures.background import flattened
from neural_enlarge.pictures.header import read_header_from
from neural_enlarge.pictures.reading import read_picture_from

SAME_CORRELATION = 0.5  # of the edges in two thumbnails
SAME_SHADING = 0.9  # the correlation of their brightness, where they have too little detail
_SIDE = 64
_CROP_SHARES = np.geomspace(1, 0.4, 32)


def is_broken(path: str, size: Size) -> bool:
    """Whether a file that was a picture of this size can no longer be read."""
    extension = path[path.rfind(".") :]
    try:
        if comics.is_comic(path):
            comics.verify(path)
            return False
        with open(path, "rb") as file:
            header = read_header_from(file, extension)
            if header and header.size == size:
                read_picture_from(file, header)
    except PictureError:
        return True
    except OSError:
        pass
    return False


def show_same_picture(first: str, second: str, extension: str) -> bool:
    """Whether one is the other after editing: retouched, recoloured, resized, turned or cropped."""
    try:
        thumbnails, moments = zip(
            *(_look(path, extension) for path in (first, second)), strict=True
        )
    except (PictureError, OSError):
        return False
    # Two shots of one scene look alike, but were taken at different moments.
    return len(set(moments) - {None}) < 2 and _are_alike(*thumbnails)


def _are_alike(first: Image.Image, second: Image.Image) -> bool:
    coarse = [_values(each.resize((8, 8), Image.Resampling.BOX)) for each in (first, second)]
    if all(np.ptp(_values(each)) <= 2 for each in (first, second)):  # plain, with nothing to match
        return bool(abs(coarse[0].mean() - coarse[1].mean()) <= 2)
    lacks_detail = any(min(each.size) < _SIDE or _is_smooth(each) for each in (first, second))
    if lacks_detail and _best_correlation(*(each - each.mean() for each in coarse)) >= SAME_SHADING:
        return True
    return any(score >= SAME_CORRELATION for score in _correlations(first, second))


def _look(path: str, extension: str) -> tuple[Image.Image, object]:
    """A grey thumbnail, and when the photo was taken."""
    if comics.is_comic("result" + extension):
        picture = comics.cover(path)
    else:
        with open(path, "rb") as file:
            if (header := read_header_from(file, extension)) is None:
                raise PictureError("it is not a picture")
            picture = read_picture_from(file, header)
    frame = picture.frames[0]
    step = max(1, min(frame.shape[:2]) // 1024)
    grey = flattened(frame[::step, ::step]).mean(2, np.float32) * 255 / np.iinfo(frame.dtype).max
    thumbnail = Image.fromarray(grey.astype(np.uint8))
    thumbnail.thumbnail((4 * _SIDE, 4 * _SIDE))
    return thumbnail, _moment(picture.metadata.exif)


def _moment(block: bytes | None) -> object:
    with suppress(Exception):  # Pillow fails on damaged EXIF in many ways
        (exif := Image.Exif()).load(block or b"")
        tags = exif.get_ifd(ExifTags.IFD.Exif)
        return tags[ExifTags.Base.DateTimeOriginal], tags.get(ExifTags.Base.SubsecTimeOriginal)
    return None


def _correlations(first: Image.Image, second: Image.Image) -> Iterator[float]:
    square = _edges(first, (_SIDE, _SIDE))
    for turned in (second, *map(second.transpose, Image.Transpose)):
        yield _best_correlation(square, _edges(turned, (_SIDE, _SIDE)))
    if min(*first.size, *second.size) < _SIDE:
        return  # with so little detail, some part of anything would match
    for whole, part in (first, second), (second, first):
        fit = _SIDE / min(whole.size)
        edges = _edges(whole, (round(whole.width * fit), round(whole.height * fit)))
        fit = min(edges.shape[1] / part.width, edges.shape[0] / part.height)
        for share in _CROP_SHARES * fit:
            size = round(part.width * share), round(part.height * share)
            if min(size) >= 24:
                yield _best_correlation(edges, _edges(part, size))


def _values(image: Image.Image) -> np.ndarray:
    return np.asarray(image, np.float32)


def _is_smooth(image: Image.Image) -> bool:
    return bool(np.abs(np.diff(_values(image.resize((_SIDE, _SIDE))), 2)).mean() < 1.5)


def _edges(image: Image.Image, size: Size) -> np.ndarray:
    """Fine detail, with strong edges limited so that a caption or a patch does not outweigh all."""
    small = image.resize(size, Image.Resampling.BICUBIC)
    detail = _values(small) - _values(small.filter(ImageFilter.GaussianBlur(2)))
    return np.tanh(detail / max(np.median(np.abs(detail)), 2))


def _best_correlation(whole: np.ndarray, part: np.ndarray) -> float:
    """Of the part with the whole, wherever it lies in it."""

    def summed(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        spectrum = np.fft.rfft2(values) * np.fft.rfft2(weights, whole.shape).conj()
        rows, columns = np.subtract(whole.shape, part.shape) + 1
        return np.fft.irfft2(spectrum, whole.shape)[:rows, :columns]

    energy = summed(whole**2, np.ones_like(part)) * (part**2).sum()
    return float((summed(whole, part) / np.sqrt(np.maximum(energy, 1))).max())
