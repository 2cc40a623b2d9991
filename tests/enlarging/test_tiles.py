"""Tiles equal the untiled result, and a region equals the same part of the whole."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from neural_enlarge.engines.loading import load
from neural_enlarge.enlarging.box import Box
from neural_enlarge.enlarging.choosing.choice import Choice
from neural_enlarge.enlarging.stages import colour_drift
from neural_enlarge.enlarging.stages.network_pass import NetworkPass, TileRunner
from neural_enlarge.enlarging.surfaces import Pixels
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.library.library import load_model
from neural_enlarge.models.spec import ModelSpec
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings
from tests.engines import reference
from tests.enlarging.frames import difference, frame
from tests.enlarging.models import loaded, watch


def conv(source, inputs, outputs):
    kernel = np.random.default_rng(source).random((3, 3, inputs, outputs), np.float32)
    return L.Conv((source,), kernel / (5 * inputs), np.full(outputs, 0.02, np.float32))


SHUFFLE = L.shuffle_kernel(2, 3)
NETWORKS = {
    "ours": load_model("fast").networks[3],
    "zeros": Network((conv(0, 3, 8), conv(1, 8, 12), L.Shuffle((2,), SHUFFLE)), "zeros"),
    "unshuffling": Network(
        (L.Unshuffle((0,), 2), conv(1, 12, 12), L.Shuffle((2,), SHUFFLE)), "zeros"
    ),
}


def tiled(model, pixels, side, level):
    runner = TileRunner(model, level, side, lambda tile: lambda: model.run(tile, level, "deconv"))
    surface = NetworkPass(Pixels(pixels, wraps=False), runner)
    return surface.read(surface.box)


@pytest.mark.usefixtures("on_each_backend")
@pytest.mark.parametrize("name", NETWORKS)
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(width=st.integers(1, 70), height=st.integers(1, 50), side=st.sampled_from([16, 24, 64]))
def test_tiles_equal_the_whole_picture_in_plain_numpy(monkeypatch, name, width, height, side):
    monkeypatch.setattr(colour_drift.ColourDrift, "corrections", lambda *_: ())  # random weights
    network, pixels = NETWORKS[name], frame(width, height)
    if network.border == "extend":
        whole = np.pad(pixels, [(network.reach,) * 2] * 2 + [(0, 0)], "edge")
    else:
        missing = [(0, -length % network.step) for length in (height, width)]
        whole = np.pad(pixels, [*missing, (0, 0)], "reflect")
    expected = reference.run(network, whole / 255)
    if name == "ours":  # at 16 bits, what it adds to every flat colour is taken off
        expected -= reference.run(network, np.zeros(whole.shape))
    expected = expected.clip(0, 1) * 65535
    result = tiled(load(ModelSpec(network), "cpu"), pixels * np.uint16(257), side, 0.0)
    assert difference(result, expected[: len(result), : result.shape[1]]) <= 1


@pytest.mark.usefixtures("on_each_backend")
@pytest.mark.parametrize("name", ["fast", "standard"])
def test_the_tile_size_changes_no_8_bit_level_by_more_than_one(name):
    small, large = (tiled(loaded(name, 2), frame(150, 100), side, 0.5) for side in (32, 1000))
    assert difference(small, large) <= 1


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 25), st.booleans())
def test_reading_past_the_edges_extends_or_wraps(width, height, margin, wraps):
    pixels = frame(width, height)
    surface = Pixels(pixels, wraps)
    expected = np.pad(pixels, [(margin, margin)] * 2 + [(0, 0)], "wrap" if wraps else "edge")
    np.testing.assert_array_equal(surface.read_around(surface.box.grown(margin)), expected)


@pytest.mark.parametrize(
    "options",
    [{}, {"scale": 2.7}, {"scale": 5, "strength": 0.5}, {"scale": 3, "seamless": True}],
    ids=str,
)
@pytest.mark.parametrize("kind", [(3, np.uint8), (4, np.uint8), (2, np.uint16)], ids=str)
@pytest.mark.usefixtures("on_each_backend")
def test_a_region_has_the_very_pixels_of_the_whole(enlarger, options, kind):
    picture = Picture((frame(530, 40, *kind),))
    chosen = Settings(model="fast", device="cpu", denoise=0.6, **options)
    whole = enlarger.enlarge(picture, chosen).frames[0]
    everything = Box(0, 0, whole.shape[1], whole.shape[0])
    for box in Box(0, 0, 1, 1), Box(301, 7, 1050, 61), everything._replace(left=1000, top=50):
        region = enlarger.region(picture, chosen, box)
        np.testing.assert_array_equal(region, whole[box.within(everything)])


@pytest.mark.usefixtures("on_each_backend")
@pytest.mark.parametrize("name", ["fast", "standard", "restore"])
def test_a_part_of_a_tile_takes_less_work_and_is_rounded_alike(name):
    model, source, areas = loaded(name, 2), Pixels(frame(189, 186, 3, np.uint16), False), []

    def pasted(box):
        def run(tile):
            areas.append(tile.shape[0] * tile.shape[1])
            return lambda: model.run(tile, 0.5, "deconv")

        surface = NetworkPass(source, TileRunner(model, 0.5, 192, run))
        surface.paste(box, pixels := surface.empty(box))
        return pixels, max(areas.pop() for _ in list(areas))

    whole, whole_area = pasted(everything := source.box.scaled(2))
    for box in Box(0, 0, 32, 16), Box(150, 3, 186, 40), Box(5, 170, 50, 180), Box(97, 99, 98, 100):
        part, area = pasted(box)
        np.testing.assert_array_equal(part, whole[box.within(everything)])
        assert area < whole_area


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.usefixtures("on_each_backend")
def test_both_sub_pixel_paths_give_identical_pixels(bigger, scale):
    pixels = frame(50, 23, 4)
    shifted = bigger(pixels, scale=scale, subpixel="phase-shift")
    np.testing.assert_array_equal(shifted, bigger(pixels, scale=scale))


@pytest.mark.parametrize("options", [{}, {"scale": 5, "seamless": True}], ids=str)
@pytest.mark.usefixtures("on_each_backend")
def test_small_pictures_that_share_tiles_come_out_as_they_do_alone(enlarger, options):
    random = np.random.default_rng(0)
    pictures = [
        Picture((frame(*random.integers(1, 175, 2), 1 + n % 4, dtype),))
        for n, dtype in enumerate([np.uint8] * 24 + [np.uint16] * 3)
    ]
    choices = [Choice("pixels" if n % 7 == 0 else "fast", n % 3 // 2) for n in range(27)]
    chosen = Settings(device="cpu", **options)
    together = enlarger.enlarge_many(pictures, chosen, choices=choices)
    for picture, choice, packed in zip(pictures, choices, together, strict=True):
        alone = enlarger.enlarge(picture, chosen, choice=choice).frames[0]
        # Sums in float32 depend on the tile's shape, which can tip the rounding to 16 bits.
        assert difference(packed.frames[0], alone) <= (alone.dtype == np.uint16)


@pytest.mark.parametrize("scale, size", [(1.05, (1300, 600)), (2.7, (900, 450)), (8, (400, 150))])
def test_no_tile_is_computed_twice_for_the_next_step(enlarger, monkeypatch, scale, size):
    tiles = watch(monkeypatch)
    noise = np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8)
    enlarger.enlarge(Picture((noise,)), Settings(scale, model="fast"))
    assert len({tile.tobytes() for _, tile, _ in tiles}) == len(tiles) > 4


def test_small_pictures_share_tiles(enlarger, monkeypatch):
    tiles = watch(monkeypatch, packs_small_pictures=True, tile_side=512)
    greys = range(1, 31)
    icons = [Picture((np.full((32, 32, 3), grey, np.uint8),)) for grey in greys]
    results = enlarger.enlarge_many(icons, Settings(model="fast", denoise=0))
    first, second = (set(np.unique(tile)) - {0} for _, tile, _ in tiles)
    assert sorted([*first, *second]) == list(greys)
    assert [np.unique(each.frames[0]).tolist() for each in results] == [[grey] for grey in greys]
