"""Whatever a file holds, the result is a usable network or one clear message."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save as safetensors_bytes

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers import limits
from neural_enlarge.models.importers.reading import read_model_file
from neural_enlarge.models.model_file import network_to_bytes
from neural_enlarge.printable import printable
from tests.models import ncnn_files, random_weights
from tests.models.pth_files import legacy_bytes, save, zip_bytes, zip_of

PARAM = ncnn_files.param_text(
    [
        "Convolution data > a 0=12 1=3 4=1 5=1 6=324 9=2 -23310=1,0.2",
        "PReLU a > b 0=12",
        "PixelShuffle b > c 0=2",
        "Interp data > d 0=1 1=2.0 2=2.0",
        "Eltwise c d > output 0=1 -23301=2,0.2,1.0",
    ]
)


def conv(source, inputs, outputs, size=1):
    return L.Conv((source,), np.ones((size, size, inputs, outputs), "f4"), np.ones(outputs, "f4"))


def ours(*layers, border="zeros"):
    return network_to_bytes(Network(layers, border))


def described(layers, tensors=None):
    fields = {"version": 1, "border": "zeros", "takes_level": False, "adds_input": False}
    description = json.dumps(fields | {"layers": layers})
    return safetensors_bytes(tensors or {}, {"neural_enlarge": description})


def resize(source, up, down):
    return L.Resize((source,), up, down, "nearest")


GOOD = {
    "zip.pth": zip_bytes(random_weights.compact(width=2)),
    "legacy.pth": legacy_bytes(random_weights.compact(width=2)),
    "theirs.safetensors": safetensors_bytes(random_weights.compact(width=2)),
    "ours.safetensors": ours(conv(0, 3, 3), L.LeakyRelu((1,), 0.1), resize(2, 2, 1)),
    "ncnn.param": PARAM.encode(),
}


def read_or_refuse(folder, name, contents):
    (folder / "ncnn.bin").write_bytes(ncnn_files.random_bin(PARAM))
    (folder / name).write_bytes(contents)
    try:
        return read_model_file(folder / name)
    except ModelError as error:
        message = str(error)
    assert message.startswith(f"{name}: ") and printable(message) == message and len(message) < 400
    return None


@pytest.mark.parametrize("name", GOOD)
@given(data=st.data())
def test_changed_bytes(name, data, tmp_path_factory):
    contents = bytearray(GOOD[name])
    changes = st.tuples(st.integers(0, len(contents) - 1), st.integers(0, 255))
    for position, value in data.draw(st.lists(changes, min_size=1, max_size=3)):
        contents[position] = value
    network = read_or_refuse(tmp_path_factory.mktemp("changed"), name, contents)
    assert network is None or 1 <= network.scale <= 16


@pytest.mark.parametrize("name", GOOD)
def test_a_file_cut_short_is_refused(name, tmp_path):
    contents = GOOD[name]
    assert read_or_refuse(tmp_path, name, contents).scale == 2
    for length in range(0, len(contents) - 40, len(contents) // 25):
        assert read_or_refuse(tmp_path, name, contents[:length]) is None


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("m.pth", b"", "not a model"),
        ("m.pth", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("m.pth", b"\n\n<!DOCTYPE html>", "web page"),
        ("m.onnx", b"\x08\x07\x12\x07pytorch", "ONNX is not supported"),
        ("m.pt", zip_of({"data.pkl": b"", "constants.pkl": b""}), "TorchScript"),
        ("m.zip", zip_of({"m.pth": b""}), "unpack it"),
        ("m.pth", zip_bytes({"epoch": 3}), "no network weights"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_told_apart(name, contents, message, tmp_path):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(ModelError, match=message):
        read_model_file(tmp_path / name)


@pytest.mark.parametrize("value", [3e4, 1e30])
def test_a_weight_that_damage_has_blown_up_is_refused(value, tmp_path):
    layer = conv(0, 3, 3, size=3)
    layer.kernel[0, 0, 0, 0] = value
    (tmp_path / "m.safetensors").write_bytes(ours(layer))
    with pytest.raises(ModelError, match="absurdly large"):
        read_model_file(tmp_path / "m.safetensors")


def test_an_oversized_file_is_refused(tmp_path):
    with (path := tmp_path / "m.pth").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(ModelError, match="more than 512,000,000 bytes"):
        read_model_file(path)
    path.unlink()


def many_alive(count):
    copies = [L.Silu((1,)) for _ in range(count)]
    sums = [L.Add((count + 1 + n, 2 + n)) for n in range(count)]
    return ours(resize(0, 16, 1), *copies, *sums)


COSTLY = {
    "layers": lambda: described([{"type": "Silu", "inputs": [0]}] * 5000),
    "changes of size": lambda: described([{"type": "Resize", "inputs": [0]}] * 17),
    "channels": lambda: described(
        [{"type": "Shuffle", "inputs": [0]}], {"1.kernel": np.ones((40, 1, 1, 1600), "f4")}
    ),
    "values computed": lambda: ours(resize(0, 10**6, 1), resize(1, 1, 10**6)),
    "values in memory": lambda: many_alive(100),
    "smallest tile": lambda: ours(resize(0, 1, 10**6), resize(1, 10**6, 1)),
    "multiply-adds": lambda: ours(resize(0, 16, 1), conv(1, 3, 3, 211)),
    "reach": lambda: ours(conv(0, 3, 3, 301), border="extend"),
}


@pytest.mark.parametrize("cost", COSTLY)
def test_our_own_format_cannot_ask_for_too_much(cost, tmp_path):
    (path := tmp_path / "m.safetensors").write_bytes(COSTLY[cost]())
    with pytest.raises(ModelError, match=f"too large: .*{cost}"):
        read_model_file(path)


@pytest.mark.parametrize(("doublings", "size"), [(4, (64, 32, 1)), (3, (128, 32, 1))])
def test_the_widest_and_highest_esrgans_fit(doublings, size, tmp_path):
    path = save(tmp_path / "m.pth", random_weights.esrgan(doublings=doublings, size=size))
    assert read_model_file(path).scale == 2**doublings
