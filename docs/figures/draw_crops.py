"""Draws before-after.jpg and crops.png from photos that scikit-image ships.

uv run --with scikit-image docs/figures/draw_crops.py
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from skimage import data

from neural_enlarge import enlarge
from neural_enlarge.training.data.damage import add_noise, compress, reduce

HERE = Path(__file__).parent
WAYS = ("bicubic", "fast", "standard", "restore")


def enlarged(small: Image.Image, scale: int, way: str) -> Image.Image:
    if way == "bicubic":
        return small.resize((small.width * scale, small.height * scale), Image.Resampling.BICUBIC)
    return enlarge(small, scale, model=way)


def sheet(rows: list[list[tuple[str, Image.Image]]]) -> Image.Image:
    width, height = (side + 4 for side in rows[0][0][1].size)
    page = Image.new("RGB", (width * len(rows[0]) - 4, (height + 22) * len(rows)), "white")
    for y, row in enumerate(rows):
        for x, (label, crop) in enumerate(row):
            corner = x * width, y * (height + 22)
            ImageDraw.Draw(page).text(corner, label, "black", ImageFont.load_default(15))
            page.paste(crop, (corner[0], corner[1] + 22))
    return page


def screenshot() -> Image.Image:
    page = Image.new("RGB", (100, 70), (236, 238, 242))
    pen = ImageDraw.Draw(page)
    pen.text((5, 3), "File  Edit  View\n1,024 pictures", (30, 30, 40), ImageFont.load_default(12))
    pen.rounded_rectangle((6, 42, 56, 62), 4, (80, 100, 230))
    pen.text((17, 45), "Start", "white", ImageFont.load_default(12))
    pen.rectangle((66, 44, 82, 60), outline=(90, 90, 90))
    return page


def drawing() -> Image.Image:
    """An owl in outlines, at 480×360."""
    page = Image.new("RGB", (960, 720), (250, 238, 205))
    pen, ink = ImageDraw.Draw(page), (50, 32, 40)
    pen.line((0, 655, 620, 615), (120, 80, 50), 34)
    pen.polygon((120, 60, 270, 140, 130, 260), (205, 110, 60), ink, 10)
    pen.polygon((500, 60, 350, 140, 490, 260), (205, 110, 60), ink, 10)
    pen.ellipse((90, 100, 530, 640), (225, 140, 75), ink, 10)
    pen.ellipse((170, 380, 450, 625), (252, 228, 180), ink, 8)
    for x, y in (230, 450), (290, 440), (350, 450), (255, 510), (320, 510):
        pen.arc((x - 5, y, x + 45, y + 45), 0, 180, ink, 7)
    for x in 220, 400:
        pen.circle((x, 270), 84, "white", ink, 10)
        pen.circle((x + 8, 276), 44, (40, 130, 140), ink, 8)
        pen.circle((x + 20, 260), 14, "white")
    pen.polygon((280, 335, 340, 335, 310, 405), (250, 200, 50), ink, 8)
    pen.rounded_rectangle((570, 110, 930, 380), 60, "white", ink, 9)
    pen.text((750, 245), "Who\nis there?", ink, ImageFont.load_default(76), "mm", align="center")
    return page.reduce(2)


def before_and_after() -> Image.Image:
    rng = np.random.default_rng(0)
    cat = Image.fromarray(data.chelsea()).crop((70, 40, 390, 280))
    photo = compress(add_noise(reduce(cat, 2), 9, rng), 55)
    lines = compress(reduce(drawing().filter(ImageFilter.GaussianBlur(1.2)), 3), 40)
    ways = {"bicubic": "bicubic", "auto": "Neural Enlarge"}
    return sheet(
        [
            [(f"{name}: {label}, 3x", enlarged(small, 3, way)) for way, name in ways.items()]
            for label, small in (("a noisy JPEG", photo), ("a blurred JPEG", lines))
        ]
    )


def main() -> None:
    astronaut, coffee = Image.fromarray(data.astronaut()), Image.fromarray(data.coffee())
    cases = [
        ("clean, 4x", reduce(astronaut, 4), 4, (110, 20)),
        ("JPEG quality 50, 2x", compress(reduce(astronaut, 2), 50), 2, (100, 280)),
        ("reduced by box, 3x", reduce(coffee, 3, "box"), 3, (230, 140)),
        ("screenshot, 3x", screenshot(), 3, (0, 0)),
    ]
    rows = [
        [
            (f"{way}: {label}", enlarged(small, scale, way).crop((x, y, x + 240, y + 200)))
            for way in WAYS
        ]
        for label, small, scale, (x, y) in cases
    ]
    sheet(rows).save(HERE / "crops.png", optimize=True)
    before_and_after().save(HERE / "before-after.jpg", quality=95, subsampling=0)


if __name__ == "__main__":
    main()
