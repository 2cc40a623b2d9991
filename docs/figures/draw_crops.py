"""Draws before-after.jpg and crops.png from photos that scikit-image ships.

uv run --with scikit-image docs/figures/draw_crops.py
"""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from skimage import data

from neural_enlarge import enlarge
from neural_enlarge.training.data.damage import compress, reduce

HERE = Path(__file__).parent
WAYS = ("bicubic", "fast", "standard")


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
            (f"{way}: {label}", enlarged(small, scale, way).crop((x, y, x + 280, y + 200)))
            for way in WAYS
        ]
        for label, small, scale, (x, y) in cases
    ]
    sheet(rows).save(HERE / "crops.png", optimize=True)
    small = reduce(astronaut, 2)
    pair = [(way, enlarged(small, 4, way).crop((380, 70, 900, 450))) for way in WAYS[::2]]
    sheet([pair]).save(HERE / "before-after.jpg", quality=95, subsampling=0)


if __name__ == "__main__":
    main()
