import numpy as np
import pytest

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network


def conv(source, inputs, outputs, size=3):
    kernel = np.random.default_rng(source).uniform(0.5, 1, (size, size, inputs, outputs))
    return L.Conv((source,), kernel.astype("f4"), np.zeros(outputs, "f4"))


def shuffle(source, scale):
    return L.Shuffle((source,), L.shuffle_kernel(scale, 3))


@pytest.mark.parametrize(("scale", "channels"), [(1, 3), (2, 1), (3, 3), (4, 2)])
def test_the_shuffle_kernel_is_one_hot_and_column_first(scale, channels):
    expected = np.zeros((scale, scale, channels, channels * scale**2))
    for y, x, c in np.ndindex(scale, scale, channels):
        expected[y, x, c, c * scale**2 + x * scale + y] = 1
    np.testing.assert_array_equal(L.shuffle_kernel(scale, channels), expected)


def test_geometry_follows_from_the_layers():
    layers = (L.Unshuffle((0,), 2), conv(1, 12, 48), shuffle(2, 4), conv(3, 3, 3, 5))
    network = Network(layers, "zeros")
    assert (network.scale, network.step) == (2, 2)
    assert network.multiply_adds == 9 * 12 * 48 // 4 + 25 * 9 * 4


@pytest.mark.parametrize(
    "layers",
    [
        (conv(0, 3, 4), conv(1, 4, 12, 5), shuffle(2, 2)),
        (conv(0, 3, 12), shuffle(1, 2), conv(2, 3, 3), conv(3, 3, 3)),
        (L.Unshuffle((0,), 2), conv(1, 12, 48), shuffle(2, 4), conv(3, 3, 3)),
        (conv(0, 3, 48), shuffle(1, 4), L.Resize((2,), 1, 2, "bicubic")),
    ],
)
def test_nothing_beyond_the_reach_changes_a_tile(layers, run):
    network = Network(layers, "zeros")
    margin, scale = -(-network.reach // network.step) * network.step, network.scale
    picture = np.random.default_rng(0).random((24, 24, 3), np.float32)
    part = run(network, picture[8 - margin : 16 + margin, 8 - margin : 16 + margin])
    inner = slice(margin * scale, -margin * scale)
    whole = run(network, picture)[8 * scale : 16 * scale, 8 * scale : 16 * scale]
    np.testing.assert_allclose(part[inner, inner], whole, rtol=1e-5)


@pytest.mark.parametrize(
    ("layers", "border", "message"),
    [
        ((), "zeros", "channels"),
        ((conv(0, 3, 3),), "mirror", "border rule"),
        ((conv(0, 3, 4),), "zeros", "gives 4 channels"),
        ((conv(1, 3, 3),), "zeros", "does not come before"),
        ((conv(0, 4, 3),), "zeros", "does not fit"),
        ((conv(0, 3, 3, 2),), "zeros", "does not fit"),
        ((L.Resize((0,), 3, 2, "bicubic"),), "zeros", "not a whole number"),
        ((L.Resize((0,), 2, 1, "lanczos"),), "zeros", "does not fit"),
        ((L.Prelu((0,), np.ones(2)),), "zeros", "does not fit"),
        ((conv(0, 3, 12), L.Shuffle((1,), 2 * L.shuffle_kernel(2, 3))), "zeros", "does not fit"),
        ((conv(0, 3, 12), shuffle(1, 2), L.Add((0, 2))), "zeros", "does not fit"),
        ((conv(0, 3, 3), L.Add((0, 1))), "extend", "does not fit"),
    ],
)
def test_layers_must_fit_together(layers, border, message):
    with pytest.raises(ModelError, match=message):
        Network(layers, border)
