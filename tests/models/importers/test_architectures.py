import numpy as np
import pytest
from PIL import Image

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.importers.reading import read_model_file
from neural_enlarge.models.model_file import network_to_bytes
from neural_enlarge.models.spec import ModelSpec
from tests.models import plain_networks, random_weights
from tests.models.pth_files import save


@pytest.fixture
def read(tmp_path):
    return lambda state: read_model_file(save(tmp_path / "8x_misleading_SPAN.pth", state))


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-4 * abs(expected).max())


@pytest.mark.parametrize("scale", [1, 2, 3])
def test_compact(scale, read, run, tile):
    network = read(state := random_weights.compact(scale))
    assert (network.scale, network.reach, network.adds_input) == (scale, 3, True)
    assert_close(run(network, tile), plain_networks.compact(state, tile, scale))


@pytest.mark.parametrize(
    ("doublings", "unshuffle", "plus"),
    [(0, 1, False), (2, 1, False), (2, 2, False), (2, 4, False), (1, 1, True)],
)
def test_esrgan(doublings, unshuffle, plus, read, run, tile):
    network = read(state := random_weights.esrgan("real-esrgan", doublings, unshuffle, plus=plus))
    assert (network.scale, network.step) == (2**doublings // unshuffle, unshuffle)
    assert_close(run(network, tile), plain_networks.esrgan(state, tile, doublings, unshuffle))


@pytest.mark.parametrize("doublings", [0, 1, 2, 3])
def test_esrgans_three_layouts_give_one_network(doublings, read):
    layouts = ("old", "bsrgan", "real-esrgan")
    states = [random_weights.esrgan(layout, doublings, size=(6, 4, 11)) for layout in layouts]
    assert len({network_to_bytes(read(state)) for state in states}) == 1


def test_esrgan_enlarges_through_the_shuffle_either_way(read, run, tile):
    network = read(random_weights.esrgan(doublings=2))
    kinds = [type(layer) for layer in network.layers]
    assert (kinds.count(L.Shuffle), kinds.count(L.Resize)) == (2, 0)
    small = tile[:3, :4]
    np.testing.assert_array_equal(run(network, small), run(network, small, "phase-shift"))


@pytest.mark.parametrize(
    ("scale", "folded", "normalised"), [(2, False, True), (4, True, True), (1, False, False)]
)
def test_span(scale, folded, normalised, read, run, tile):
    network = read(state := random_weights.span(scale, folded=folded, normalised=normalised))
    assert (network.scale, network.reach) == (scale, 21)
    assert_close(run(network, tile), plain_networks.span(state, tile, scale))


def test_a_grey_model_enlarges_the_luma_and_keeps_the_colour(read, run, tile):
    network = read(state := random_weights.compact(channels=1))
    grey, tint = tile[..., :1], np.float32([0.0587, -0.0299, 0])  # a tint of no luma
    expected = plain_networks.compact(state, grey, 2)
    assert_close(run(network, grey.repeat(3, 2)), expected.repeat(3, 2))
    assert_close(run(network, grey + tint), expected + tint)


def test_a_real_folded_span_beats_bicubic(reference_data, run):
    photo = Image.open(min((reference_data / "evaluation").rglob("*.png"))).convert("RGB")
    photo = photo.resize((128, 128))
    small = photo.resize((32, 32))
    network = read_model_file(reference_data / "models" / "pth" / "team38_span_ch28_slim.pth")
    result = run(network, np.asarray(small, np.float32) / 255) * 255
    truth = np.asarray(photo, np.float32)
    assert abs(result - truth).mean() < abs(np.asarray(small.resize(photo.size)) - truth).mean()


def test_a_real_checkpoint_agrees_with_its_half_precision_ncnn_export(reference_data, run, tile):
    files = ("pth/realesr-animevideov3.pth", "ncnn/realesr-animevideov3-x4.param")
    ours, exported = (run(read_model_file(reference_data / "models" / f), tile) for f in files)
    # On this noise, the export's float16 weights alone move values by up to 1.3 levels.
    np.testing.assert_allclose(ours, exported, atol=1.5 / 255)
    assert abs(ours - exported).mean() < 0.3 / 255


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        (["layers.0.residual_group.blocks.0.norm1.weight"], "SwinIR"),
        (["layers.0.residual_group.blocks.0.a", "layers.0.residual_group.overlap_attn.b"], "HAT"),
        (["before_RG.1.weight"], "DAT"),
        (["unet1.conv1.conv.0.weight"], "Real-CUGAN"),
        (["feats.1.lk.conv.weight"], "PLKSR"),
        (["body.0.rdb1.conv1.weight", "de_net.fc_degree.0.0.weight"], "MMRealSR"),
        (["fc.weight"], "its architecture"),
        (["body.0.weight", "body.2.weight"], "Compact without PReLU"),
    ],
)
def test_unsupported_architectures_are_named(keys, name, read):
    with pytest.raises(ModelError, match=f"{name} .*not supported"):
        read({key: np.zeros(1, np.float32) for key in keys})


@pytest.mark.parametrize("name", ["Compact", "ESRGAN", "SPAN"])
def test_missing_and_extra_layers_are_refused(name, read):
    state = getattr(random_weights, name.lower())()
    with pytest.raises(ModelError, match=f"variant of {name}.*attention"):
        read(state | {"attention.weight": np.ones(1, np.float32)})
    state.popitem()
    with pytest.raises(ModelError, match=f"{name} model .* lacks"):
        read(state)


def test_a_model_for_four_channels_is_refused(read):
    with pytest.raises(ModelError, match="takes 4 channels"):
        read(random_weights.compact(channels=4))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_weights_that_are_not_numbers_are_refused(bad, read):
    state = random_weights.compact()
    state["body.2.weight"][0, 0, 0, 0] = bad
    with pytest.raises(ModelError, match="not numbers"):
        read(state)


def test_a_flipped_bit_or_a_zeroed_half_is_blamed_on_the_file(read):
    state = random_weights.compact(depth=3)
    zeroed = {key: value * (key < "body.5") for key, value in state.items()}
    state["body.2.weight"].view(np.uint32)[0, 0, 0, 0] ^= 1 << 30
    for damaged in state, zeroed:
        with pytest.raises(ModelError, match=r"SPAN\.pth: the model file is damaged"):
            read(damaged)


@pytest.mark.parametrize("name", ["Compact", "ESRGAN", "SPAN"])
def test_the_spec_tells_the_architecture(name, read):
    assert ModelSpec(read(getattr(random_weights, name.lower())())).architecture == name
