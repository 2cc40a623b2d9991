"""The life of a real picture: blurred, resized, sharpened, noisy, and saved more than once."""

import io
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter

from neural_enlarge.enlarging.choosing.judge import WORST_DAMAGE
from neural_enlarge.training.data.damage import add_noise, compress

# Each filter, its share, and the blur that it adds to bicubic's, in pixels of its result.
_FILTERS = (
    (Image.Resampling.BICUBIC, 0.45, 0.0),
    (Image.Resampling.LANCZOS, 0.2, 0.0),
    (Image.Resampling.BOX, 0.2, 0.0),
    (Image.Resampling.BILINEAR, 0.15, 0.3),
)
_UNSEEN_BLUR = 0.2  # sharp photos differ among themselves by as much
_FINE_GRAIN = 0.3


@dataclass
class Wear:
    """What was done to a picture. Each amount adds up as squares."""

    artefacts: float = 0.0  # of compression, sharpening and aliasing; 1 is as JPEG quality 40
    noise: float = 0.0  # 1 is a deviation of 10
    blur: float = 0.0  # a Gaussian's deviation in pixels

    @property
    def noise_level(self) -> float:
        """What a model that only denoises is told."""
        noise = 1.3 * max(0.0, self.noise - _FINE_GRAIN)
        return min(1.0, math.sqrt(math.hypot(self.artefacts, noise)))

    @property
    def damage_level(self) -> float:
        """What a restoring model is told."""
        blur = max(0.0, self.blur - _UNSEEN_BLUR) / 0.5
        return min(1.0, math.sqrt(math.hypot(self.artefacts, self.noise, blur)) / WORST_DAMAGE)

    def add(self, artefacts: float = 0.0, noise: float = 0.0, blur: float = 0.0) -> None:
        self.artefacts = math.hypot(self.artefacts, artefacts)
        self.noise, self.blur = math.hypot(self.noise, noise), math.hypot(self.blur, blur)


def wear_out(sharp: Image.Image, scale: int, rng: np.random.Generator) -> tuple[Image.Image, Wear]:
    """A random small, damaged version of the picture."""
    wear, picture = Wear(), sharp
    size = (sharp.width // scale, sharp.height // scale)
    if rng.random() < 0.5:
        blur = rng.uniform(0.2, 0.9 if rng.random() < 0.7 else 1.6)
        stretch = rng.uniform(0.7, 1.4) if rng.random() < 0.3 else 1.0
        radii = (blur * scale * stretch, blur * scale / stretch)
        picture = _blurred(picture, radii, rng)
        wear.add(blur=blur)
    if rng.random() < 0.33:
        picture = _earlier_copy(picture, size, wear, rng)
    if picture is sharp and scale > 2 and rng.random() < 0.2:
        picture = _aliased(picture, size, wear)
    else:
        picture, blur = _resized(picture, size, rng)
        wear.add(blur=blur)
    if rng.random() < 0.08:
        amount = int(rng.integers(40, 160))
        picture = picture.filter(ImageFilter.UnsharpMask(rng.uniform(0.6, 1.8), amount, 0))
        wear.add(artefacts=amount / 500)
    if rng.random() < 0.5:
        picture = _noisy(picture, wear, rng)
    if rng.random() < 0.66:
        picture = _saved(picture, int(rng.integers(28, 97)), wear, rng)
        if rng.random() < 0.2:
            picture = _saved(picture, int(rng.integers(65, 99)), wear, rng)
    return picture, wear


def mar(sharp: Image.Image, scale: int, rng: np.random.Generator) -> tuple[Image.Image, Wear]:
    """A small version with one fault. That is common in life, and rare from `wear_out`."""
    wear, size, fate = Wear(), (sharp.width // scale, sharp.height // scale), rng.random()
    if fate < 0.15 and scale > 2:
        return _aliased(sharp, size, wear), wear
    if fate > 0.85:
        wear.add(blur=rng.uniform(0.2, 0.7))
        sharp = _blurred(sharp, (wear.blur * scale,) * 2, rng)
    small, blur = _resized(sharp, size, rng)
    wear.add(blur=blur)
    if fate > 0.85:
        return small, wear
    if fate < 0.45:
        return _noisy(small, wear, rng), wear
    return _saved(small, int(rng.integers(35, 90)), wear, rng), wear


def _blurred(
    picture: Image.Image, deviations: tuple[float, float], rng: np.random.Generator
) -> Image.Image:
    """Sometimes with hard ends, as by a shake or a missed focus."""
    if rng.random() < 0.8:
        return picture.filter(ImageFilter.GaussianBlur(deviations))
    across, down = (math.sqrt(3 * deviation**2 + 0.25) - 0.5 for deviation in deviations)
    return picture.filter(ImageFilter.BoxBlur((across, down)))


def _earlier_copy(
    picture: Image.Image, size: tuple[int, int], wear: Wear, rng: np.random.Generator
) -> Image.Image:
    """The picture as somebody once saved it, at another size than it ends up with."""
    factor = math.exp(rng.uniform(math.log(0.55), math.log(1.9)))
    picture, blur = _resized(picture, (round(size[0] * factor), round(size[1] * factor)), rng)
    then = Wear()
    if rng.random() < 0.4:
        picture = _noisy(picture, then, rng)
    if rng.random() < 0.8:
        picture = _saved(picture, int(rng.integers(35, 95)), then, rng)
    wear.add(then.artefacts / max(1.0, factor) ** 1.5, then.noise / max(1.0, factor), blur / factor)
    wear.add(blur=0.45 * math.sqrt(max(0.0, factor**-2 - 1)))
    return picture


def _resized(
    picture: Image.Image, size: tuple[int, int], rng: np.random.Generator
) -> tuple[Image.Image, float]:
    method, _, blur = _FILTERS[rng.choice(len(_FILTERS), p=[row[1] for row in _FILTERS])]
    if method == Image.Resampling.BOX and picture.width % size[0]:
        method = Image.Resampling.HAMMING  # an uneven box would move edges
    return picture.resize(size, method), blur


def _aliased(picture: Image.Image, size: tuple[int, int], wear: Wear) -> Image.Image:
    """Reduced without a filter, which leaves jagged edges."""
    wear.add(artefacts=0.6)
    whole = (0, 0, *picture.size)
    return picture.transform(size, Image.Transform.EXTENT, whole, Image.Resampling.BICUBIC)


def _noisy(picture: Image.Image, wear: Wear, rng: np.random.Generator) -> Image.Image:
    deviation = 1.5 + 32 * rng.random() ** 2.2
    grain = 1.0 if rng.random() < 0.45 else rng.uniform(1.0, 2.4)
    wear.add(noise=deviation / 10)
    if rng.random() < 0.25:  # a sensor's often lies over coarser blotches
        picture = add_noise(picture, 0.5 * deviation, rng, rng.uniform(1.5, 3.5))
        deviation *= 0.85
    return add_noise(picture, deviation, rng, grain)


def _saved(picture: Image.Image, quality: int, wear: Wear, rng: np.random.Generator) -> Image.Image:
    wear.add(artefacts=(100 - quality) / 60)
    if rng.random() < 0.85:
        return compress(picture, quality, "4:2:0" if rng.random() < 0.8 else "4:4:4")
    file = io.BytesIO()
    picture.save(file, "WEBP", quality=quality - 10, method=2)  # as bad as that JPEG
    return Image.open(file)
