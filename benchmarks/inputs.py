"""The folders that are timed, made from a folder of photos."""

import itertools
from pathlib import Path

import numpy as np
from PIL import Image


def read_photos(folder: Path) -> list[Image.Image]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".png", ".jpg", ".webp"))
    if not paths:
        raise SystemExit(f"no photos in {folder}")
    return [Image.open(path).convert("RGB") for path in paths]


def collage(photos: list[Image.Image], width: int, height: int, start: int = 0) -> Image.Image:
    """A large picture that is as detailed as the photos."""
    canvas = Image.new("RGB", (width, height))
    supply = itertools.islice(itertools.cycle(photos), start, None)
    for top, left in itertools.product(range(0, height, 225), range(0, width, 225)):
        canvas.paste(next(supply), (left, top))
    return canvas


def mixed(photos: list[Image.Image]) -> list[Image.Image]:
    """Up to 20 of the photos as they are, and three of web and screen sizes."""
    sizes = [(1024, 683), (1200, 1600), (1920, 1080)]
    return photos[:20] + [collage(photos, *size, start=n) for n, size in enumerate(sizes)]


def icons(photos: list[Image.Image], count: int) -> list[Image.Image]:
    random = np.random.default_rng(0)
    found = []
    for photo in itertools.islice(itertools.cycle(photos), count):
        width, height = random.integers(32, 129, 2)
        left, top = random.integers(photo.width - width), random.integers(photo.height - height)
        found.append(photo.crop((left, top, left + width, top + height)))
    return found


def save(pictures: list[Image.Image], folder: Path, extension: str) -> Path:
    folder.mkdir()
    for number, picture in enumerate(pictures):
        picture.save(folder / f"{number}{extension}", quality=90)
    return folder


def megapixels(pictures: list[Image.Image]) -> float:
    return sum(picture.width * picture.height for picture in pictures) / 1e6
