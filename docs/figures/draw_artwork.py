"""Draw the app's icon and its sample picture: `python docs/figures/draw_artwork.py`."""

import math
import random
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

RESOURCES = Path(__file__).parents[2] / "resources"
WIDTH, HEIGHT, HORIZON = 1920, 1280, 800  # four times the sample's size, for smooth edges
INK, CREAM, RED = "#16213e", "#fff3dc", "#d8402f"


def gradient(size, stops):
    """A top-to-bottom blend through `stops`, a mapping of height (0 to 1) to colour."""
    rows = np.linspace(0, 1, size[1])
    column = np.stack([np.interp(rows, list(stops), c) for c in zip(*stops.values(), strict=True)])
    return Image.fromarray(column.T[:, None].astype(np.uint8)).resize(size)


def draw_distance(draw, chance):
    for _ in range(70):
        x, y = chance.uniform(0, WIDTH), chance.uniform(0, 520) ** 2 / 1000
        draw.circle((x, y), chance.uniform(1.5, 3.5), (255, 243, 220, 200))
    draw.circle((700, 690), 170, "#ffe9a8")
    for top, colour in ((640, "#b9587a"), (710, "#7c4275")):
        ridge = [
            (x, top + x * x / 2600 + 34 * math.sin(x / 53 + top) + chance.uniform(-7, 7))
            for x in range(0, 760, 12)
        ]
        draw.polygon([(0, HEIGHT), *ridge], colour)
    for x, y, span in ((1010, 470, 36), (1100, 420, 28), (1135, 520, 22), (930, 410, 20)):
        for left in (x - span, x):
            draw.arc((left, y, left + span, y + span * 0.8), 205, 335, INK, 5)


def draw_sea(draw, chance):
    for _ in range(1500):
        depth = chance.random() ** 1.5
        x, y = chance.uniform(-40, WIDTH), HORIZON + 4 + depth * (HEIGHT - HORIZON)
        glint = abs(x - 680) < chance.gauss(120 + 150 * depth, 50)
        colour = (255, 220, 150, 230) if glint else (120, 190, 215, 95)
        length = chance.uniform(20, 60) * (0.6 + depth)
        draw.arc((x, y - 7, x + length, y + 7), 190, 350, colour, 3 + int(3 * depth))


def draw_boat(draw):
    draw.polygon([(215, 1075), (560, 1065), (510, 1130), (265, 1130)], INK)
    draw.polygon([(392, 690), (392, 1045), (235, 1045)], CREAM)
    draw.polygon([(412, 730), (545, 1045), (412, 1045)], RED)
    for y in range(770, 1045, 45):
        draw.line([(392 - (y - 690) * 0.44, y), (392, y)], "#b99c84", 4)
    for x in (215, 402, 560):
        draw.line([(402, 670), (x, 1072)], INK, 8 if x == 402 else 3)
    draw.text((388, 1100), "No. 27", CREAM, ImageFont.load_default(42), "mm")


def draw_lighthouse(draw, chance):
    draw.polygon([(1500, 290), (1920, 170), (1920, 400)], (255, 236, 170, 70))
    for row, y in enumerate(range(370, 900, 22)):
        half = 62 + (y - 370) * 0.1
        colour, mortar = (RED, "#8f241f") if row // 5 % 2 else (CREAM, "#c9ad92")
        corners = [(-half, y), (half, y), (half + 2.2, y + 22), (-half - 2.2, y + 22)]
        draw.polygon([(1500 + dx, dy) for dx, dy in corners], colour, mortar, 2)
        for angle in np.arange(-1.3 + row % 2 * 0.2, 1.4, 0.4):
            x = 1500 + half * math.sin(angle)
            draw.line([(x, y), (x, y + 22)], mortar, 3)
    for y in (410, 625):
        draw.rounded_rectangle((1482, y, 1518, y + 56), 16, "#ffd66b", INK, 6)
    draw.rectangle((1450, 245, 1550, 355), "#ffe9a8", INK, 6)
    for x in range(1450, 1550, 25):
        draw.line([(x, 245), (x + 25, 355), (x + 25, 245)], INK, 3)
    draw.polygon([(1432, 248), (1496, 190), (1500, 140), (1504, 190), (1568, 248)], INK)
    draw.rectangle((1408, 355, 1592, 372), INK)
    for x in range(1412, 1592, 16):
        draw.line([(x, 318), (x, 356)], INK, 4)
    draw.line([(1408, 318), (1592, 318)], INK, 5)
    draw.polygon([(1060, HEIGHT), (1330, 900), (WIDTH, 860), (WIDTH, HEIGHT)], INK)
    for y in range(890, HEIGHT + 40, 26):
        for x in range(int(1340 - (y - 890) * 0.72), WIDTH + 40, 52):
            centre, size = x + chance.uniform(-18, 18), chance.uniform(28, 52)
            rock = chance.choice(["#2c2f57", "#3d3a66", "#55456f", "#7a5472"])
            sides, turn = chance.randint(5, 7), chance.uniform(0, 90)
            draw.regular_polygon((centre, y + 22, size), sides, turn, rock, INK, 4)


def sample():
    chance = random.Random(7)
    sky = {0: (20, 36, 88), 0.45: (120, 72, 140), 0.75: (240, 118, 108), 1: (255, 196, 120)}
    picture = gradient((WIDTH, HORIZON), sky).crop((0, 0, WIDTH, HEIGHT))
    draw = ImageDraw.Draw(picture, "RGBA")
    draw_distance(draw, chance)
    sea = gradient((WIDTH, HEIGHT - HORIZON), {0: (58, 104, 150), 1: (14, 44, 86)})
    picture.paste(sea, (0, HORIZON))
    draw_sea(draw, chance)
    draw_boat(draw)
    draw_lighthouse(draw, chance)
    draw.text((110, 95), "NORTH LIGHT", CREAM, ImageFont.load_default(150), stroke_width=2)
    caption = "Ferries daily at 7:15, 12:40 and 18:05 from Pier 3"
    draw.text((120, 275), caption, CREAM, ImageFont.load_default(46), stroke_width=0.5)
    return picture.resize((WIDTH // 4, HEIGHT // 4), Image.Resampling.BICUBIC)


def icon():
    """A disc that is coarse pixels on one side and smooth on the other."""
    side, cell = 2048, 160
    picture = gradient((side, side), {0: (96, 120, 255), 1: (58, 44, 190)})
    draw = ImageDraw.Draw(picture)
    centre, radius = side // 2, 4 * cell
    draw.pieslice((centre - radius,) * 2 + (centre + radius,) * 2, -90, 90, "white")
    for column in range(-4, 0):
        for row in range(-4, 4):
            if math.hypot(column + 0.5, row + 0.5) < 4:
                x, y = centre + column * cell - 14, centre + row * cell
                draw.rounded_rectangle((x + 8, y + 8, x + cell - 8, y + cell - 8), 16, "#ffc46b")
    mask = Image.new("L", (side, side))
    ImageDraw.Draw(mask).rounded_rectangle((96, 96, side - 96, side - 96), 420, 255)
    picture.putalpha(mask)
    return picture.resize((512, 512), Image.Resampling.LANCZOS)


if __name__ == "__main__":
    sample().save(RESOURCES / "sample.jpg", quality=96, subsampling=0)
    icon().save(RESOURCES / "icon.png", optimize=True)
