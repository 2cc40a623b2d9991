import numpy as np
import pytest

from neural_enlarge.enlarging import tile_cache
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.enlarging.tile_cache import TileCache
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_cached_tiles_give_the_same_pixels_whatever_ran_before(dtype):
    frame = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (20, 30, 4), dtype)
    picture, box, enlarger, cache = Picture((frame,)), (3, 5, 50, 33), Enlarger(), TileCache()
    variants = [{}, {"denoise": 1}, {"model": "standard"}, {"seamless": True}, {"strength": 0.5}]
    for options in 2 * variants:
        settings = Settings(model="fast", denoise=0).updated(**options)
        expected = enlarger.region(picture, settings, box)
        assert np.array_equal(enlarger.region(picture, settings, box, cache=cache), expected)
    assert cache.seconds_saved > 0


def test_the_least_recent_tile_goes_when_it_is_full(monkeypatch):
    monkeypatch.setattr(tile_cache, "MAX_BYTES", 8)
    cache, ran = TileCache(), []
    for value in (1, 2, 1, 3, 1, 2):
        tile = np.full(4, value, np.uint8)
        cache.result("how", tile, lambda tile=tile: ran.append(tile[0]) or tile, 1)
    assert ran == [1, 2, 3, 2]
