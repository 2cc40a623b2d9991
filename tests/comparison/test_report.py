import csv
import json
from dataclasses import replace

import pytest

from neural_enlarge.comparison.cases import layer_cases, published_speedup
from neural_enlarge.comparison.report import ImageRow, LayerRow, Report, Timing


def timing(median, spread=0.0):
    return Timing(1.0, median, spread, 5)


IMAGE = ImageRow(
    size=(64, 48),
    scale=2,
    model="=1+1",
    device="vulkan:0",
    device_name="a GPU",
    identical=True,
    phase_shift=timing(3),
    deconv=timing(2),
)
LAYER = LayerRow(
    shape=(1, 96, 96, 512),
    scale=2,
    identical=True,
    phase_shift=timing(8),
    deconv=timing(2),
    depth_to_space=timing(1),
)
REPORT = Report("cpu", "a processor", IMAGE, (LAYER,))


def test_the_published_cases():
    assert len(set(layer_cases())) == 16
    assert {shape[1:] for shape, _ in layer_cases(quick=True)} == {(8, 8, 16), (32, 32, 64)}
    assert published_speedup((1, 96, 96, 512), 2) == pytest.approx(24.78, abs=0.01)


def test_the_verdict_is_one_sentence_that_admits_a_faster_rival():
    assert REPORT.verdict() == (
        "On the whole picture the deconvolution is 1.5 times as fast as the phase shift, with "
        "identical pixels; as a layer alone the deconvolution is typically 4.0 times as fast as "
        "the phase shift, though TensorFlow's depth_to_space beats it in 1 of 1 cases."
    )


@pytest.mark.parametrize(
    "change, words",
    [
        ({"deconv": timing(6)}, "2.0 times slower"),
        ({"deconv": timing(2, spread=3)}, "about as fast"),
        ({"identical": False}, "pixels DIFFER"),
        ({"has_shuffle": False}, "no sub-pixel layer"),
    ],
)
def test_the_verdict_follows_the_figures(change, words):
    assert words in Report("cpu", "", replace(IMAGE, **change)).verdict()


def test_the_verdict_tells_of_layers_that_differ():
    assert (
        "DIFFER in 1 of 1" in Report("cpu", "", None, (replace(LAYER, identical=False),)).verdict()
    )


def test_the_exports_hold_the_same_figures():
    layer = json.loads(REPORT.to_json())["layers"][0]
    assert (layer["shape"], layer["speedup"]) == ([1, 96, 96, 512], 4)
    rows = list(csv.DictReader(REPORT.to_csv().splitlines()))
    assert [(row["device"], row["method"], float(row["median_s"])) for row in rows] == [
        ("vulkan:0", "phase_shift", 3),
        ("vulkan:0", "deconv", 2),
        ("cpu", "phase_shift", 8),
        ("cpu", "deconv", 2),
        ("cpu", "depth_to_space", 1),
    ]
    assert float(rows[3]["published_speedup"]) == layer["published_speedup"]
    assert "=" not in REPORT.to_csv()  # a model's name could be read as a formula
