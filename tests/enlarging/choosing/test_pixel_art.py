import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from neural_enlarge.enlarging.choosing.pixel_art import is_pixel_art
from tests.enlarging.frames import SAMPLE

PALETTE = np.array(
    [
        (0, 0, 0, 0),
        (20, 12, 28, 255),
        (208, 70, 72, 255),
        (250, 200, 150, 255),
        (89, 125, 206, 255),
    ],
    np.uint8,
)


def sprite(side, seed=0):
    """Outlined blobs of five colours, one of them transparent."""
    rng = np.random.default_rng(seed)
    indices = Image.new("L", (side, side))
    for _ in range(side * side // 60):
        x, y = rng.integers(side - 4, size=2).tolist()
        width, height = rng.integers(3, 11, size=2).tolist()
        ImageDraw.Draw(indices).ellipse((x, y, x + width, y + height), int(rng.integers(2, 5)), 1)
    return PALETTE[np.asarray(indices)]


def page(size, mode="RGB", smooth=True):
    image = Image.new(mode, size, "white")
    pen = ImageDraw.Draw(image)
    pen.fontmode = "L" if smooth else "1"
    pen.rectangle((0, 0, size[0], 14), "navy")
    for top in range(16, size[1], 14):
        pen.text((2, top), "File  Edit  View  Help " * 6, "black", ImageFont.load_default(12))
    return image


def logo(side, oversampling):
    size = side * oversampling
    image = Image.new("RGBA", (size, size))
    pen = ImageDraw.Draw(image)
    pen.ellipse((size // 10, size // 10, size * 9 // 10, size * 9 // 10), "crimson")
    pen.regular_polygon((size // 2, size // 2, size // 3), 3, fill="white")
    return image.reduce(oversampling)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("side", [16, 48, 200])
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("zoom", [1, 5])
def test_sprites_are_pixel_art_at_their_own_size_or_enlarged(seed, side, channels, zoom):
    assert is_pixel_art(sprite(side, seed)[..., :channels].repeat(zoom, 0).repeat(zoom, 1))


OTHERS = {
    "photo": lambda: SAMPLE,
    "photo icon": lambda: Image.fromarray(SAMPLE).resize((32, 32)),
    "dithered photo": lambda: Image.fromarray(SAMPLE).convert("P").convert("RGB"),
    "scan": lambda: page((300, 200), "L", smooth=False),
    "screenshot": lambda: page((300, 200)),
    "screenshot in few colours": lambda: page((300, 200)).quantize(16).convert("RGB"),
    "old screenshot": lambda: page((640, 480), smooth=False),
    "logo": lambda: logo(48, 4),
    "logo on black": lambda: logo(48, 4).convert("RGB"),
    "logo with hard edges": lambda: logo(200, 1),
    "one colour": lambda: Image.new("RGB", (8, 8), "red"),
}


@pytest.mark.parametrize("kind", OTHERS)
def test_other_pictures_are_not(kind):
    assert not is_pixel_art(np.atleast_3d(np.asarray(OTHERS[kind]())))
