"""Training pictures of what photos lack: text, line art, grids, gradients and flat colour."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_OVERSAMPLING = 2  # Pillow draws shapes without antialiasing
_LETTERS = list(
    string.ascii_lowercase * 3 + string.ascii_uppercase + string.digits + ".,-" + " " * 18
)


def draw_picture(side: int, rng: np.random.Generator) -> np.ndarray:
    size = side * _OVERSAMPLING
    canvas = _background(size, rng)
    pen = ImageDraw.Draw(canvas)
    subjects = (_text, _text, _shapes, _shapes, _grid)
    for choice in rng.choice(len(subjects), rng.integers(1, 3), replace=False):
        subjects[choice](pen, size, rng)
    return np.asarray(canvas.reduce(_OVERSAMPLING))


def _colour(rng: np.random.Generator) -> tuple[int, ...]:
    if rng.random() < 0.5:
        return (int(rng.choice([0, 255, int(rng.integers(256))])),) * 3
    return tuple(rng.integers(256, size=3).tolist())


def _background(size: int, rng: np.random.Generator) -> Image.Image:
    if rng.random() < 0.65:
        return Image.new("RGB", (size, size), _colour(rng))
    return draw_gradient(size, rng)


def draw_gradient(size: int, rng: np.random.Generator) -> Image.Image:
    corners = np.array([_colour(rng) for _ in range(4)], np.uint8).reshape(2, 2, 3)
    return Image.fromarray(corners).resize((size, size), Image.Resampling.BICUBIC)


def _text(pen: ImageDraw.ImageDraw, size: int, rng: np.random.Generator) -> None:
    top, colour = 0, _colour(rng)
    while top < size:
        height = int(rng.integers(28, 130))
        pen.text(
            (-int(rng.integers(height)), top),
            "".join(rng.choice(_LETTERS, 3 * size // height)),
            colour if rng.random() < 0.6 else _colour(rng),
            ImageFont.load_default(height),
            stroke_width=int(rng.integers(3)) * height // 60,
        )
        top += int(height * rng.uniform(1.0, 1.5))


def _shapes(pen: ImageDraw.ImageDraw, size: int, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(10, 40)):
        points = rng.integers(-size // 8, size * 9 // 8, (3, 2))
        box = np.sort(points[:2], axis=0).ravel().tolist()
        width = int(rng.integers(2, 14))
        fill = _colour(rng) if rng.random() < 0.4 else None
        match rng.integers(4):
            case 0:
                pen.ellipse(box, fill, _colour(rng), width)
            case 1:
                pen.rounded_rectangle(box, int(rng.integers(30)), fill, _colour(rng), width)
            case 2:
                pen.polygon(points.ravel().tolist(), _colour(rng))
            case _:
                pen.line(points.ravel().tolist(), _colour(rng), width, "curve")


def _grid(pen: ImageDraw.ImageDraw, size: int, rng: np.random.Generator) -> None:
    tilt = 0.0 if rng.random() < 0.4 else rng.uniform(0, np.pi)
    for angle in (tilt, tilt + np.pi / 2)[: rng.integers(1, 3)]:
        spacing, colour = int(rng.integers(16, 80)), _colour(rng)
        width = int(rng.integers(2, spacing // 2))
        along = np.array([np.cos(angle), np.sin(angle)]) * size
        across = np.array([-np.sin(angle), np.cos(angle)])
        for offset in range(-size, size, spacing):
            middle = size / 2 + across * offset
            pen.line([*(middle - along), *(middle + along)], colour, width)
