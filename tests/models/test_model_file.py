import json
import struct

import numpy as np
import pytest

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers.reading import read_model_file
from neural_enlarge.models.model_file import network_to_bytes, read_network

# A file as version 1 wrote it. Every later release must read it: never edit this.
VERSION_1 = """{"version": 1, "border": "zeros", "takes_level": true, "adds_input": true,
"layers": [{"type": "Conv", "inputs": [0]}, {"type": "LeakyRelu", "inputs": [1], "slope": 0.5},
{"type": "Resize", "inputs": [2], "numerator": 2, "denominator": 1, "method": "nearest"}],
"about": {"licence": "CC0"}}"""
VERSION_1_TENSORS = {
    "1.kernel": {"dtype": "F32", "shape": [1, 1, 4, 3], "data_offsets": [0, 48]},
    "1.bias": {"dtype": "F32", "shape": [3], "data_offsets": [48, 60]},
}
VERSION_1_NUMBERS = (0, 1, 0, 0, 0, -1, 1, 0, 0, 9, 9, 9, 0.25, 0, 0)


def write(folder, description=VERSION_1, numbers=VERSION_1_NUMBERS):
    header = json.dumps({"__metadata__": {"neural_enlarge": description}} | VERSION_1_TENSORS)
    path = folder / "m.safetensors"
    path.write_bytes(struct.pack(f"<Q{len(header)}s15f", len(header), header.encode(), *numbers))
    return path


def test_a_version_1_file_still_computes_the_same(tmp_path, run):
    result = run(read_network(write(tmp_path)), np.float32([[[0.1, 0.2, 0.4]]]))
    np.testing.assert_allclose(result, np.tile([0.75, 0.3, 0.3], (2, 2, 1)), atol=1e-6)


def test_every_kind_of_layer_survives_a_round_trip(tmp_path):
    def numbers(*shape):
        return np.random.default_rng(0).random(shape, np.float32)

    layers = (
        L.Unshuffle((0,), 2),
        L.Conv((1,), numbers(3, 3, 12, 6), numbers(6)),
        L.LeakyRelu((2,), 0.1),
        L.Prelu((3,), numbers(6)),
        L.Sigmoid((4,)),
        L.Silu((5,)),
        L.Affine((6,), numbers(1), numbers(6)),
        L.Add((7, 2)),
        L.Multiply((8, 3)),
        L.Concat((9, 4)),
        L.Shuffle((10,), L.shuffle_kernel(2, 3)),
        L.Resize((11,), 3, 1, "bicubic"),
    )
    assert {type(layer) for layer in layers} == set(L.Layer.__subclasses__())
    (path := tmp_path / "m.safetensors").write_bytes(network_to_bytes(Network(layers, "zeros")))
    network = read_network(path)
    assert (network.border, network.takes_level, network.adds_input) == ("zeros", False, False)
    for before, after in zip(layers, network.layers, strict=True):
        assert type(after) is type(before)
        np.testing.assert_equal(vars(after), vars(before))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "newer version"),
        ('"version": 1', '"version": "one"', "damaged"),
        ('"LeakyRelu"', '"Exec"', "damaged"),
        ('"LeakyRelu"', '"Prelu"', "damaged"),
        ("0.5", "NaN", "not numbers"),
        ('"numerator": 2', '"numerator": Infinity', "damaged"),
        ('"denominator": 1', '"denominator": 0', "does not fit"),
        ("[1]", "[3]", "does not come before"),
        ('"takes_level": true', '"takes_level": false', "does not fit"),
        ('"CC0"}}', "", "damaged"),
        pytest.param('"CC0"', "[" * 100_000, "damaged", id="nested"),
    ],
)
def test_a_damaged_description_is_refused(old, new, message, tmp_path):
    with pytest.raises(ModelError, match=message):
        read_model_file(write(tmp_path, VERSION_1.replace(old, new)))


def test_damaged_weights_are_refused(tmp_path):
    path = write(tmp_path, numbers=[float("inf")] * 15)
    with pytest.raises(ModelError, match="not numbers"):
        read_network(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ModelError, match="damaged"):
        read_network(path)
