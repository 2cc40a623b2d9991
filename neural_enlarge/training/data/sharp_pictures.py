"""The user's pictures as 8-bit RGB, whole for scoring and in tiles for training."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.colour.background import flattened
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.training.data.examples import TILE_SIDE

_MOST_TILES = 4000  # 1 GB
_VISIBLE_DAMAGE = 0.3

OnSkip = Callable[[Path, str], None]


def read_rgb(
    paths: Sequence[Path], least_side: int, on_skip: OnSkip
) -> Iterator[tuple[Path, Image.Image, float]]:
    """Each usable picture, on white if it has alpha, with its damage level."""
    for path in paths:
        try:
            picture = read_picture(path)
        except PictureError as error:
            on_skip(path, str(error))
            continue
        frame = picture.frames[0]
        if min(frame.shape[:2]) < least_side:
            on_skip(path, f"it is under {least_side} pixels on a side")
            continue
        if frame.dtype == np.uint16:
            frame = (frame >> 8).astype(np.uint8)
        frame = flattened(frame)
        image = Image.fromarray(frame[..., 0] if frame.shape[2] == 1 else frame)
        yield path, image.convert("RGB"), picture.damage


def training_tiles(paths: Sequence[Path], on_skip: OnSkip) -> list[np.ndarray]:
    """The most detailed tiles of each picture."""
    paths = paths[:: len(paths) // _MOST_TILES + 1]
    tiles = []
    for _, image, damage in read_rgb(paths, TILE_SIDE, on_skip):
        if damage > _VISIBLE_DAMAGE and min(image.size) >= 2 * TILE_SIDE:
            image = image.reduce(2)  # or the network would learn to draw JPEG blocks
        pixels = np.asarray(image)
        found = [
            pixels[top : top + TILE_SIDE, left : left + TILE_SIDE]
            for top in range(0, image.height - TILE_SIDE + 1, TILE_SIDE)
            for left in range(0, image.width - TILE_SIDE + 1, TILE_SIDE)
        ]
        found.sort(key=lambda tile: -np.abs(np.diff(tile[::4, :, 1].astype(np.int16))).mean())
        tiles += [tile.copy() for tile in found[: _MOST_TILES // len(paths)]]
    if len(tiles) < 2:
        raise PictureError(f"training needs at least two {TILE_SIDE}×{TILE_SIDE} tiles of pictures")
    return tiles
