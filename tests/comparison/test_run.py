import csv
import json
import re
from dataclasses import replace

import psutil
import pytest
from PIL import Image

from neural_enlarge.cli.main import main
from neural_enlarge.comparison import layer_table, run, whole_picture
from neural_enlarge.comparison.report import Report
from neural_enlarge.comparison.whole_picture import time_picture
from neural_enlarge.engines.checks import chart
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.litert import interpreters
from neural_enlarge.engines.tensorflow import subpixel
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings
from tests.engines.vulkan_device import vulkan_id
from tests.models.pth_files import save
from tests.models.random_weights import compact

CPU = Device("cpu", "a processor")
SMALL = (1, 8, 8, 16), 4
PICTURE = Picture((chart(20),))


class Cancelled(Exception):
    pass


def test_the_command_measures_a_picture_and_the_layer(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(run, "layer_cases", lambda quick: [SMALL])
    picture, table = tmp_path / "in.png", tmp_path / "out.csv"
    Image.fromarray(chart(24)[:16]).save(picture)
    options = ["--quick", "--json", "--device", "cpu", "-m", "fast", "--csv", str(table)]
    assert main(["compare", str(picture), *options]) == 0
    out, err = capfd.readouterr()
    report = json.loads(out)
    (layer,), image = report["layers"], report["image"]
    assert (report["device"], layer["shape"], layer["scale"]) == ("cpu", [1, 8, 8, 16], 4)
    assert (image["size"], image["identical"], layer["identical"]) == ([24, 16], True, True)
    for method in "phase_shift", "deconv", "depth_to_space":
        assert min(layer[method][key] for key in ("first_call_s", "median_s", "backward_s")) > 0
    assert err.splitlines()[-1] == report["verdict"]
    assert len(list(csv.DictReader(table.read_text().splitlines()))) == 5


@pytest.mark.parametrize("arguments", [["missing.png"], ["notes.txt"], ["--csv", "notes.txt"]])
def test_bad_input_is_named_and_nothing_is_lost(tmp_path, monkeypatch, capsys, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["compare", *arguments]) == 1
    assert arguments[-1] in capsys.readouterr().err
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_on_vulkan_the_picture_runs_there_and_the_layer_says_where_it_ran(
    tmp_path, monkeypatch, capfd
):
    monkeypatch.setattr(run, "layer_cases", lambda quick: [SMALL])
    Image.fromarray(chart(24)).save(picture := tmp_path / "in.png")
    assert main(["compare", str(picture), "--quick", "--device", vulkan_id(), "-m", "fast"]) == 0
    printed = "".join(capfd.readouterr())
    assert f"Model fast on {vulkan_id()} (" in printed
    assert re.search(r"The layer alone on (cpu|cuda:\d) \(", printed)
    assert "identical" in printed
    assert "DIFFERENT" not in printed


def test_a_picture_that_differs_is_noticed():
    class Uneven(Enlarger):
        def enlarge(self, picture, settings, on_tile=None):
            strength = 1 if settings.subpixel == "deconv" else 0.5
            return super().enlarge(picture, replace(settings, strength=strength), on_tile)

    settings = Settings(model="fast", device="cpu")
    assert not time_picture(PICTURE, settings, Uneven(), True, lambda: None).identical


def test_in_int8_the_first_call_of_either_way_sets_itself_up(monkeypatch):
    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", "litert")
    events, prepare, race = [], interpreters._Prepared, whole_picture.race
    monkeypatch.setattr(
        interpreters, "_Prepared", lambda each: events.append(each.subpixel) or prepare(each)
    )
    monkeypatch.setattr(whole_picture, "race", lambda *a, **k: events.clear() or race(*a, **k))
    row = time_picture(PICTURE, Settings(device="cpu"), Enlarger(), True, lambda: None)
    assert (events, row.precision) == (["deconv", "phase-shift"], "int8")


def test_a_deep_picture_is_said_to_run_in_float32():
    deep = Picture((chart(20).astype("uint16") * 257,))
    row = time_picture(deep, Settings(model="fast", device="cpu"), Enlarger(), True, lambda: None)
    assert row.precision == "float32"


def test_a_layer_that_differs_is_noticed(monkeypatch):
    right = subpixel.phase_shift
    monkeypatch.setattr(subpixel, "phase_shift", lambda x, scale: right(x[..., ::-1], scale))
    assert not layer_table._measure((1, 2, 3, 8), 2, seconds=0).identical


def test_cancelling_stops_a_case_midway_and_leaves_no_process():
    waits = iter(range(4))

    def cancel_soon(done):
        if next(waits) == 3:
            raise Cancelled

    before = set(psutil.Process().children())
    with pytest.raises(Cancelled):
        next(run.add_layers(Report("cpu", ""), CPU, [SMALL], cancel_soon))
    assert set(psutil.Process().children()) <= before


def test_a_case_too_large_for_the_memory_is_skipped_with_its_cause():
    huge = ((10**7, 96, 96, 512), 2)
    (report,) = run.add_layers(Report("cpu", ""), CPU, [huge], lambda done: None)
    assert report.layers == ()
    assert "GB of free memory" in report.skipped[0]


def test_a_result_past_the_free_memory_is_refused(monkeypatch):
    little = psutil.virtual_memory()._replace(available=1000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: little)
    with pytest.raises(PictureError, match="compare a smaller picture"):
        time_picture(PICTURE, Settings(device="cpu"), Enlarger(), True, lambda: None)


def test_a_clean_up_model_is_followed_by_a_shuffle(tmp_path):
    save(tmp_path / "clean.pth", compact(scale=1))
    settings = Settings(model=tmp_path / "clean.pth", device="cpu")
    assert time_picture(PICTURE, settings, Enlarger(), True, lambda: None).has_shuffle
