"""A trained ESRGAN looks much further than tiles overlap, so only it can show their seams."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from neural_enlarge import enlarge
from neural_enlarge.engines.checks import agreement_db
from neural_enlarge.enlarging import attempt
from neural_enlarge.locations import resource
from neural_enlarge.models.library.library import load_model
from tests.engines.card import Card


@pytest.fixture(scope="module")
def path():
    if not (found := os.environ.get("NEURAL_ENLARGE_TRAINED_ESRGAN")):
        pytest.skip("NEURAL_ENLARGE_TRAINED_ESRGAN does not name realesrgan-x4plus-anime.param")
    return Path(found)


def test_many_tiles_give_the_whole_picture_without_seams(path, monkeypatch):
    [spec] = load_model(path).specs.values()
    picture = np.asarray(Image.open(resource("sample.jpg")))[150:214, 150:278]
    # A GPU's overlap is measured, and never more than the processor's.
    card = Card(spec)
    card.tile_side, tiles = 32, []
    assert card.overlap <= spec.overlap < spec.reach
    card.spoil = lambda result, tile: tiles.append(tile.shape)

    monkeypatch.setattr(attempt, "load", lambda *_: card)
    tiled = enlarge(picture, 4, model=path, device="cpu")
    assert len(tiles) == 8
    card.tile_side = 128
    whole = enlarge(picture, 4, model=path, device="cpu")
    assert agreement_db(tiled, whole) > 60
    squares = (tiled - whole.astype(float)) ** 2
    worst_line = max(squares.mean(axis=(0, 2)).max(), squares.mean(axis=(1, 2)).max()) ** 0.5
    assert worst_line < 1
