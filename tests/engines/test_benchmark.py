import json

import pytest

from neural_enlarge.cli.main import main
from neural_enlarge.engines import benchmark
from neural_enlarge.engines.loading import load
from neural_enlarge.models import stand_ins
from tests.engines.vulkan_device import vulkan_id


@pytest.fixture(autouse=True)
def only_the_fast_model(monkeypatch):
    monkeypatch.setattr(benchmark, "MODELS", {"fast": benchmark.MODELS["fast"]})


def test_the_command_times_and_checks_every_device(capsys):
    gpu = vulkan_id()
    assert main(["devices", "--benchmark", "--json"]) == 0
    rows = {row["device"]: row for row in json.loads(capsys.readouterr().out)}
    for row in rows[gpu], rows["cpu"]:
        assert row["megapixels_per_second"] > 0 and row["plain_ncnn_megapixels_per_second"] > 0
        assert (45 if row["precision"] == "int8" else 52) < row["agreement_db"] < 65
    assert sum(row["picked_by_auto"] for row in rows.values()) == 1


def test_it_tries_a_failed_driver_again_and_auto_goes_by_the_result(install, timings, capsys):
    spec = benchmark.MODELS["fast"]()
    install("crashes")
    assert load(spec).device.id == "cpu"
    install(["works", "gives black"])
    assert main(["devices", "--benchmark"]) == 0
    _, working, broken, *_ = capsys.readouterr().out.splitlines()
    assert "vulkan:0" in working and working.endswith("picked by auto")
    assert "computed a test picture wrongly" in broken
    assert load(spec).device.id == "vulkan:0"


def test_the_stand_ins_cost_what_their_originals_do():
    compact, esrgan = stand_ins.compact(), stand_ins.esrgan()
    assert (compact.architecture, compact.multiply_adds) == ("Compact", 619_200)
    assert (esrgan.architecture, esrgan.cost_class) == ("ESRGAN", "heavy")
    assert esrgan.multiply_adds == pytest.approx(5_706_432, rel=0.01)
