import numpy as np
import pytest
from PIL import Image

from neural_enlarge.training.data.drawn import draw_picture


@pytest.fixture(scope="session")
def tiles():
    rng = np.random.default_rng(7)
    return [draw_picture(288, rng) for _ in range(4)]


@pytest.fixture(scope="session")
def folder(tiles, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharp")
    for number, tile in enumerate(tiles):
        Image.fromarray(tile).save(folder / f"{number}.png")
    Image.new("RGB", (9, 9)).save(folder / "tiny.png")
    return folder
