"""The small pictures that the int8 weights are fitted to."""

import string
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from neural_enlarge.models.spec import ModelSpec
from neural_enlarge.training.data.damage import degrade
from neural_enlarge.training.data.drawn import draw_picture

_SIDE = 56
_DRAWN_EVERY, _LETTERED_EVERY = 16, 12
_CLEAN_SHARE, _CLEAN_SHARE_IF_RESTORING = 0.8, 0.2
_ANY_LEVEL = 0.2


def examples(
    tiles: Sequence[np.ndarray], spec: ModelSpec, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Patches and their damage levels."""
    side = _SIDE * spec.scale
    clean_share = _CLEAN_SHARE_IF_RESTORING if spec.restores else _CLEAN_SHARE
    made = []
    for number in range(count):
        if number % _LETTERED_EVERY == 1:
            made.append((_lettering(rng), 0.0))
            continue
        is_drawn = number % _DRAWN_EVERY == 0
        tile = draw_picture(side, rng) if is_drawn else tiles[int(rng.integers(len(tiles)))]
        top, left = rng.integers(len(tile) - side + 1, size=2)
        sharp = tile[top : top + side, left : left + side]
        made.append(degrade(sharp, spec.scale, is_drawn, clean_share, rng))
    patches, levels = zip(*made, strict=True)
    # A user may ask for any level.
    return np.array(patches), np.where(rng.random(count) < _ANY_LEVEL, rng.random(count), levels)


def _lettering(rng: np.random.Generator) -> np.ndarray:
    """Small text at full contrast, as on a screen. It gives the largest values."""
    paper = rng.integers(2, size=3 if rng.random() < 0.5 else 1) * np.full(3, 255)
    ink = 255 - paper if rng.random() < 0.7 else rng.integers(256, size=3)
    page = Image.new("RGB", (_SIDE, _SIDE), tuple(paper.tolist()))
    pen, height = ImageDraw.Draw(page), int(rng.integers(9, 22))
    for top in range(0, _SIDE, height + 2):
        line = "".join(rng.choice(list(string.ascii_letters + string.digits), 14))
        pen.text((0, top), line, tuple(ink.tolist()), ImageFont.load_default(height))
    corners = np.sort(rng.integers(_SIDE, size=(2, 2)), axis=0).ravel().tolist()
    pen.ellipse(corners, outline=tuple(ink.tolist()), width=int(rng.integers(1, 4)))
    return np.asarray(page)
