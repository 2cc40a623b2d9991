"""PSNR and SSIM on luma, as super-resolution papers report them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.pictures.pillow_images import from_pillow
from neural_enlarge.settings import Settings
from neural_enlarge.training.data.damage import compress, reduce
from neural_enlarge.training.data.sharp_pictures import OnSkip, read_rgb

_BT601 = np.array([65.481, 128.553, 24.966]) / 255
_WINDOW = np.exp(-((np.arange(11) - 5) ** 2) / (2 * 1.5**2))
_PERFECT_PSNR = 100.0  # in place of infinity, which has no mean


class Quality(NamedTuple):
    psnr: float
    ssim: float


@dataclass(frozen=True)
class Score:
    path: Path
    model: Quality
    bicubic: Quality


def score(
    paths: Sequence[Path], settings: Settings, reduction: str, jpeg: int | None, on_skip: OnSkip
) -> Iterator[Score]:
    """Reduce each picture, save it as a JPEG if asked, enlarge it again and compare."""
    scale = int(settings.scale or 1)
    enlarger = Enlarger()
    for path, image, _ in read_rgb(paths, _WINDOW.size + 3 * scale, on_skip):
        sharp = image.crop((0, 0, image.width // scale * scale, image.height // scale * scale))
        small = reduce(sharp, scale, reduction)
        if jpeg:
            small = compress(small, jpeg)
        ours = enlarger.enlarge(from_pillow(small), settings).frames[0]
        bicubic = small.resize(sharp.size, Image.Resampling.BICUBIC)
        truth = np.asarray(sharp)
        yield Score(path, quality(truth, ours, scale), quality(truth, np.asarray(bicubic), scale))


def quality(truth: np.ndarray, result: np.ndarray, border: int) -> Quality:
    """Of two 8-bit RGB pictures, leaving out a border."""
    a, b = (pixels[border:-border, border:-border] @ _BT601 + 16 for pixels in (truth, result))
    error = np.mean((a - b) ** 2)
    psnr = 10 * np.log10(255**2 / error) if error else _PERFECT_PSNR
    return Quality(float(psnr), _ssim(a, b))


def _ssim(a: np.ndarray, b: np.ndarray) -> float:
    """Wang et al., 2004, with their Gaussian window and constants."""
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    mean_a, mean_b = _blurred(a), _blurred(b)
    squares, product = mean_a**2 + mean_b**2, mean_a * mean_b
    variances, covariance = _blurred(a * a + b * b) - squares, _blurred(a * b) - product
    similarity = (2 * product + c1) * (2 * covariance + c2) / (squares + c1) / (variances + c2)
    return float(similarity.mean())


def _blurred(plane: np.ndarray) -> np.ndarray:
    for axis in (0, 1):
        plane = sliding_window_view(plane, _WINDOW.size, axis) @ (_WINDOW / _WINDOW.sum())
    return plane
