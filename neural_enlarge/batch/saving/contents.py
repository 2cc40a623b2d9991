"""What a file in the way shows. These decode whole files, so they are for the rare conflict."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import ExifTags, Image, ImageFilter

from neural_enlarge.batch import comics
from neural_enlarge.errors import PictureError
from neural_enlarge.measures import Size
from neural_enlarge.pictures.codecs.table import READERS
from neural_enlarge.pictures.colour.background import flattened
from neural_enlarge.pictures.file_types import START_BYTES, identify
from neural_enlarge.pictures.header import read_header_from
from neural_enlarge.pictures.picture import Header
from neural_enlarge.pictures.reading import read_picture, read_picture_from

SAME_CORRELATION = 0.5  # of the edges in two thumbnails
SAME_SHADING = 0.9  # the correlation of their brightness, where they have too little detail
MOST_DIFFERING = 0.25  # the share of their detailed cells that may show something else
_SIDE = 64
_CELL, _REACH = 16, 4  # a cell's side, and how far its match may lie, in pixels of a thumbnail
_CROP_SHARES = np.geomspace(1, 0.4, 32)


def is_remnant(path: str, whole: str) -> bool:
    """Whether a file holds only bytes of the whole one, as when a power cut loses the others.

    Black paint is zeros too, but an editor would have changed the file's date.
    """
    with suppress(OSError), open(path, "rb") as file, open(whole, "rb") as other:
        has_its_date = os.stat(path).st_mtime_ns == os.stat(whole).st_mtime_ns
        while block := file.read(2**20):
            left, right = (np.frombuffer(each, np.uint8) for each in (block, other.read(2**20)))
            if len(left) > len(right):
                return False
            if (lost := left[left != right[: len(left)]]).any() or (lost.size and not has_its_date):
                return False
        return True
    return False


def is_broken(path: str, size: Size) -> bool:
    """Whether a file that was a picture of this size is damaged, and not just of another type."""
    extension = path[path.rfind(".") :]
    try:
        if comics.is_comic(path):
            comics.verify(path)
            return False
        with open(path, "rb") as file:
            if identify(file.read(START_BYTES), extension) not in (None, *READERS):
                return False
            file.seek(0)
            header = read_header_from(file, extension)
            if header and header.size == size:
                read_picture_from(file, header)
    except PictureError as error:
        return not isinstance(error.__cause__, NotImplementedError)
    except OSError:
        pass
    return False


def show_same_picture(first: str, second: str, extension: str) -> bool:
    """Whether one is the other after editing: retouched, recoloured, resized, turned or cropped."""
    is_comic = comics.is_comic("result" + extension)
    try:
        count = min(_page_count(path, extension, is_comic) for path in (first, second))
        for page in sorted({0, count // 2}):  # different documents may have the same cover
            (one, moment), (other, other_moment) = (
                _look(path, extension, is_comic, page) for path in (first, second)
            )
            # Two shots of one scene look alike, but were taken at different moments.
            if len({moment, other_moment} - {None}) > 1 or not _are_alike(one, other):
                return False
    except PictureError, OSError:
        return False
    return True


def _are_alike(first: Image.Image, second: Image.Image) -> bool:
    coarse = [_values(each.resize((8, 8), Image.Resampling.BOX)) for each in (first, second)]
    if all(np.ptp(_values(each)) <= 2 for each in (first, second)):  # plain, with nothing to match
        return bool(abs(coarse[0].mean() - coarse[1].mean()) <= 2)
    lacks_detail = any(min(each.size) < _SIDE or _is_smooth(each) for each in (first, second))
    shading, _ = _best_match(*(each - each.mean() for each in coarse))
    if lacks_detail and shading >= SAME_SHADING and _agree_in_detail(first, second):
        return True
    return any(_agree_in_detail(*pair) for pair in _alignments(first, second))


def _page_count(path: str, extension: str, is_comic: bool) -> int:
    return comics.page_count(path) if is_comic else len(_header(path, extension).sizes)


def _header(path: str, extension: str) -> Header:
    with open(path, "rb") as file:
        if (header := read_header_from(file, extension)) is None:
            raise PictureError("it is not a picture")
        return header


def _look(path: str, extension: str, is_comic: bool, page: int) -> tuple[Image.Image, object]:
    """A grey thumbnail, and when the photo was taken."""
    if is_comic:
        picture = comics.page_at(path, page)
    else:
        picture = read_picture(Path(path), _header(path, extension))
    frame = picture.frames[0 if is_comic else page]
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


def _alignments(first: Image.Image, second: Image.Image) -> Iterator[tuple[Image.Image, ...]]:
    """The two, turned or cut so that their edges match."""
    square = _edges(first, (_SIDE, _SIDE))
    for turned in (second, *map(second.transpose, Image.Transpose)):
        if _best_match(square, _edges(turned, (_SIDE, _SIDE)))[0] >= SAME_CORRELATION:
            yield first, turned
    if min(*first.size, *second.size) < _SIDE:
        return  # with so little detail, some part of anything would match
    for whole, part in (first, second), (second, first):
        shrink = _SIDE / min(whole.size)
        edges = _edges(whole, (round(whole.width * shrink), round(whole.height * shrink)))
        fit = min(edges.shape[1] / part.width, edges.shape[0] / part.height)
        for share in _CROP_SHARES * fit:
            width, height = round(part.width * share), round(part.height * share)
            if min(width, height) >= 24:
                score, (top, left) = _best_match(edges, _edges(part, (width, height)))
                if score >= SAME_CORRELATION:
                    box = np.array([left, top, left + width, top + height]) / shrink
                    yield whole.crop(tuple(box)), part


def _agree_in_detail(first: Image.Image, second: Image.Image) -> bool:
    """Two pages of a book, or two products on white, share their layout and little else."""
    size = min(first.width, second.width), min(first.height, second.height)
    if min(size) < _CELL:
        return True
    one, other = (_corners(each.resize(size)) for each in (first, second))
    cells = sliding_window_view(one, (_CELL, _CELL))[::_CELL, ::_CELL]
    areas = sliding_window_view(np.pad(other, _REACH), (_CELL + 2 * _REACH,) * 2)[::_CELL, ::_CELL]
    nearby = sliding_window_view(areas, (_CELL, _CELL), axis=(2, 3))
    energy, energies = (np.einsum("...yx,...yx", each, each) for each in (cells, nearby))
    products = np.einsum("rcyx,rcijyx->rcij", cells, nearby)
    best = (products / np.sqrt(energy[..., None, None] * energies + 1e-6)).max(axis=(2, 3))
    # Where only one has detail, something was painted over or added.
    is_detailed = np.minimum(energy, energies[..., _REACH, _REACH]) > _CELL**2 / 2
    differing = (best[is_detailed] < SAME_CORRELATION).sum()
    return bool(differing <= MOST_DIFFERING * is_detailed.sum())


def _corners(image: Image.Image) -> np.ndarray:
    """Detail that changes both across and down, unlike a border or a line of text as a whole."""
    values = np.pad(_values(image.filter(ImageFilter.GaussianBlur(1))), 2, "edge")
    across = values[:, 4:] - values[:, :-4]
    return np.tanh((across[4:] - across[:-4]) / 16) * 8


def _values(image: Image.Image) -> np.ndarray:
    return np.asarray(image, np.float32)


def _is_smooth(image: Image.Image) -> bool:
    return bool(np.abs(np.diff(_values(image.resize((_SIDE, _SIDE))), 2)).mean() < 1.5)


def _edges(image: Image.Image, size: Size) -> np.ndarray:
    """Fine detail, with strong edges limited so that a caption or a patch does not outweigh all."""
    small = image.resize(size, Image.Resampling.BICUBIC)
    detail = _values(small) - _values(small.filter(ImageFilter.GaussianBlur(2)))
    return np.tanh(detail / max(np.median(np.abs(detail)), 2))


def _best_match(whole: np.ndarray, part: np.ndarray) -> tuple[float, tuple[int, int]]:
    """The part's highest correlation with the whole, and its top and left there."""

    def summed(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        spectrum = np.fft.rfft2(values) * np.fft.rfft2(weights, whole.shape).conj()
        rows, columns = np.subtract(whole.shape, part.shape) + 1
        return np.fft.irfft2(spectrum, whole.shape)[:rows, :columns]

    energy = summed(whole**2, np.ones_like(part)) * (part**2).sum()
    scores = summed(whole, part) / np.sqrt(np.maximum(energy, 1))
    return float(scores.max()), divmod(int(scores.argmax()), scores.shape[1])
