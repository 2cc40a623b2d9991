"""The folders that are timed, made from a folder of photos."""

import itertools
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

LONG_EDGES = (1920, 500, 800, 640, 1200, 400)


def read_photos(folder: Path) -> list[Image.Image]:
    """Up to 20, reduced to a mix of screen and web sizes."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".png", ".jpg", ".webp"))
    if not paths:
        raise SystemExit(f"no photos in {folder}")
    photos = [Image.open(path).convert("RGB") for path in paths[:20]]
    for photo, edge in zip(photos, itertools.cycle(LONG_EDGES)):
        photo.thumbnail((edge, edge), Image.Resampling.LANCZOS)
    return photos


def collage(photos: list[Image.Image], width: int, height: int) -> Image.Image:
    """A picture of any size, full of detail."""
    canvas = Image.new("RGB", (width, height))
    supply = itertools.cycle(photos)
    for top, left in itertools.product(range(0, height, 225), range(0, width, 225)):
        canvas.paste(ImageOps.fit(next(supply), (225, 225)), (left, top))
    return canvas


def icons(photos: list[Image.Image], count: int) -> list[Image.Image]:
    random = np.random.default_rng(0)
    found = []
    for photo in itertools.islice(itertools.cycle(photos), count):
        width, height = random.integers(32, 129, 2).tolist()
        left, top = (int(random.integers(n)) for n in (photo.width - width, photo.height - height))
        found.append(photo.crop((left, top, left + width, top + height)))
    return found


def save(pictures: list[Image.Image], folder: Path, extension: str) -> Path:
    folder.mkdir()
    for number, picture in enumerate(pictures):
        picture.save(folder / f"{number}{extension}", quality=90)
    return folder


def megapixels(pictures: list[Image.Image]) -> float:
    return sum(picture.width * picture.height for picture in pictures) / 1e6
