import numpy as np
import pytest
from PIL import Image

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.importers.reading import read_model_file
from tests.models.ncnn_files import param_text, run_in_ncnn, save


def conv(source, result, inputs, outputs, size=3, more="5=1"):
    count = inputs * outputs * size * size
    return f"Convolution {source} > {result} 0={outputs} 1={size} 4={size // 2} 6={count} {more}"


LEAKY = "5=1 9=2 -23310=1,2.0e-01"
COMPACT = [
    "Split data > a b",
    conv("a", "c", 3, 5),
    "PReLU c > d 0=5",
    conv("d", "e", 5, 48),
    "PixelShuffle e > f 0=4",
    "Interp b > g 0=1 1=4.0 2=4.0",
]
GRAPHS = {
    "compact": [*COMPACT, "BinaryOp f g > output"],
    "compact halved": [*COMPACT, "BinaryOp f g > h", "Interp h > output 0=3 1=0.5 2=0.5"],
    "compact at 3x": [*COMPACT, "BinaryOp g f > h", "Interp h > output 0=3 1=0.75 2=0.75"],
    "clean-up": ["Split data > a b", conv("a", "c", 3, 3), "BinaryOp b c > output"],
    "esrgan": [
        conv("data", "a", 3, 4),
        "Split a > a0 a1 a2 a3",
        conv("a0", "b", 4, 2, more=LEAKY),
        "Concat a1 b > c",
        conv("c", "d", 6, 4),
        "Eltwise d a2 > e 0=1 -23301=2,0.2,1.0",
        "Eltwise e a3 > f 0=1 -23301=2,0.2,1.0",
        "Interp f > g 0=1 1=2.0 2=2.0",
        conv("g", "h", 4, 4),
        "ReLU h > i 0=0.2",
        conv("i", "output", 4, 3),
    ],
    "wide kernel after tripling": ["Interp data > a 0=1 1=3.0 2=3.0", conv("a", "output", 3, 3, 9)],
    "span": [
        "MemoryData > mean 0=1 1=1 2=3",
        "BinaryOp data mean > a 0=1",
        "BinaryOp a > b 0=2 1=1 2=2.5",
        conv("b", "c", 3, 12),
        "Split c > c0 c1",
        "Sigmoid c0 > d",
        "BinaryOp d > e 0=1 1=1 2=0.5",
        "Swish c1 > f",
        "BinaryOp f e > g 0=2",
        "PixelShuffle g > output 0=2",
    ],
    "convolution read twice": [
        conv("data", "a", 3, 3, 1, more=""),
        "Split a > a0 a1 a2",
        "BinaryOp a0 > b 0=3 1=1 2=4.0",
        "BinaryOp a1 b > c 0=1",
        "BinaryOp c > d 0=7 1=1 2=1.0",
        "Eltwise d a2 > output 0=0",
    ],
    "other shuffle order": [
        conv("data", "a", 3, 27, more="9=1"),
        "PixelShuffle a > output 0=3 1=1",
    ],
    "unshuffle": ["Reorg data > a 0=2", conv("a", "b", 12, 48), "PixelShuffle b > output 0=4"],
    "bilinear": [conv("data", "a", 3, 3, more="9=4"), "Interp a > output 0=2 1=2.0 2=2.0"],
    "same padding": ["Convolution data > a 0=3 1=5 4=-233 6=225", "PReLU a > output 0=1"],
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_gives_what_ncnn_gives(name, tmp_path, run, tile):
    path = save(tmp_path / "m.param", param_text(GRAPHS[name]), half=len(name) % 2)
    np.testing.assert_allclose(run(read_model_file(path), tile), run_in_ncnn(path, tile), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "scale"),
    [
        ("upscayl-lite-4x", 4),
        ("realesr-animevideov3-x4", 4),
        ("realesr-animevideov3-x2", 2),
        ("spanx2_ch48", 2),
    ],
)
def test_real_models_give_what_ncnn_gives(name, scale, reference_data, run):
    path = reference_data / "models" / "ncnn" / f"{name}.param"
    photo = Image.open(min((reference_data / "evaluation").rglob("*.png"))).convert("RGB")
    tile = np.asarray(photo.resize((40, 32)), np.float32) / 255
    network = read_model_file(path)
    assert network.scale == scale
    np.testing.assert_allclose(run(network, tile), run_in_ncnn(path, tile), atol=0.1 / 255)


@pytest.mark.parametrize("name", ["digital-art-4x", "upscayl-standard-4x"])
def test_upscayls_esrgan_graphs_with_random_weights(name, reference_data, tmp_path, run, tile):
    param = (reference_data / "models" / "ncnn" / f"{name}.param").read_text()
    path = save(tmp_path / "m.param", param, half=True)
    expected = run_in_ncnn(path, tile)
    actual = run(read_model_file(path), tile)
    np.testing.assert_allclose(actual, expected, atol=1e-4 * abs(expected).max())


def test_the_input_is_added_outside_the_layers(tmp_path):
    network = read_model_file(save(tmp_path / "m.param", param_text(GRAPHS["compact"])))
    assert network.adds_input
    assert [type(layer) for layer in network.layers] == [L.Conv, L.Prelu, L.Conv, L.Shuffle]


def test_doubling_becomes_a_shuffle_and_factors_are_folded(tmp_path):
    network = read_model_file(save(tmp_path / "m.param", param_text(GRAPHS["esrgan"])))
    assert [type(layer).__name__ for layer in network.layers] == [
        *("Conv", "Conv", "LeakyRelu", "Concat", "Conv", "Add", "Affine", "Add"),
        *("Conv", "LeakyRelu", "Shuffle", "Conv"),
    ]


def test_a_final_clip_is_left_to_the_rounding(tmp_path, run, tile):
    path = save(
        tmp_path / "m.param", param_text([conv("data", "a", 3, 3), "Clip a > output 0=0.0 1=1.0"])
    )
    actual = run(read_model_file(path), tile).clip(0, 1)
    np.testing.assert_allclose(actual, run_in_ncnn(path, tile), atol=1e-4)


def test_either_file_names_the_model(tmp_path):
    path = save(tmp_path / "2x.v1.param", param_text(GRAPHS["compact"]))
    assert read_model_file(path.with_suffix(".bin")).scale == 4
    path.with_suffix(".bin").unlink()
    with pytest.raises(ModelError, match=r"2x\.v1\.bin is not beside it"):
        read_model_file(path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Softmax data > output", "Softmax layer that is not supported"),
        (conv("data", "output", 3, 3, more="3=2"), "stride or dilation"),
        (conv("data", "output", 3, 3, more="4=0"), "zero padding"),
        (conv("data", "output", 3, 3, more="18=1.0"), "zero padding"),
        (conv("data", "output", 3, 3, more="8=2"), "quantised"),
        (conv("data", "output", 3, 3, more="9=5"), "activation 5"),
        (conv("data", "output", 4, 3), "damaged"),
        (conv("data", "output", 3, 5), "gives 5 channels"),
        (conv("nowhere", "output", 3, 3), "damaged"),
        ("Interp data > output 0=1 1=2.0 2=3.0", "this size"),
        ("Interp data > output 0=1 3=64 4=64", "this size"),
        ("Interp data > output 0=1 1=1.0e9 2=1.0e9", "this size"),
        ("Interp data > output 0=2 1=2.0 2=2.0 6=1", "aligned corners"),
        ("Concat data data > output 0=1", "axis"),
        ("Clip data > output 0=0.2 1=0.8", "Clip layer"),
        ("BinaryOp data > output 0=3 1=1 2=0.0", "not numbers"),
        ("PixelShuffle data > output 0=100000", "damaged"),
        ("Reorg data > output 0=100000", "too large"),
    ],
)
def test_what_cannot_be_computed_exactly_is_refused(line, message, tmp_path):
    with pytest.raises(ModelError, match=message):
        read_model_file(save(tmp_path / "m.param", param_text([line])))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-4], "shorter"),
        (lambda data: data + bytes(4), "longer"),
        (lambda data: (0x000D4B38).to_bytes(4, "little") + data[4:], "quantised"),
    ],
)
def test_weights_must_match_the_graph(change, message, tmp_path):
    weights = save(tmp_path / "m.param", param_text(GRAPHS["compact"])).with_suffix(".bin")
    weights.write_bytes(change(weights.read_bytes()))
    with pytest.raises(ModelError, match=message):
        read_model_file(weights)
