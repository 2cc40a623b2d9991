import csv
import json

from PySide6.QtWidgets import QApplication

from neural_enlarge.comparison import cases
from neural_enlarge.comparison.report import ImageRow, Timing
from neural_enlarge.engines import benchmark
from neural_enlarge.gui.comparison import layers
from neural_enlarge.gui.comparison.race import verdict
from tests.gui.user import picture


def open_tab(user, tmp_path, model="fast"):
    user.window.panel.model.choose(model)
    user.drop(picture(tmp_path / "a.png"), rows=1)
    user.preview()
    user.command("comparison")
    return user.window.comparison


def test_it_opens_on_a_race_then_fills_in_the_cases_and_exports(user, tmp_path, monkeypatch):
    monkeypatch.setattr(layers, "layer_cases", lambda quick: cases.layer_cases(quick)[:1])
    tab = open_tab(user, tmp_path)
    assert tab.race.is_running and not user.window.commands["start"].isEnabled()
    user.wait(lambda: not tab.is_running)
    assert "to set itself up" in tab.race.answer.text()
    assert tab.race.answer.text().endswith("for the very same picture.")
    assert tab.race.subject.text().startswith("a.png, 40 × 30 pixels at 2× with Fast")
    assert f"({tab.race.row.precision})." in tab.race.subject.text()

    table = tab.layers.table
    assert table.topLevelItemCount() == 16
    assert [table.topLevelItem(8).text(n) for n in range(1, 5)] == ["", "24.78×", "1,465", "59.1"]
    user.click("Measure the cases")
    user.wait(lambda: not tab.is_running)
    assert table.topLevelItemCount() == 16 and table.topLevelItem(0).text(0) == "1×8×8×16 at 2x"
    assert all(table.topLevelItem(0).text(column) for column in range(table.columnCount()))
    assert [here is not None for _, here, _ in tab.layers.chart.bars] == [True] + 15 * [False]

    for button, name in (("Export CSV…", "times.csv"), ("Export JSON…", "times.json")):
        user.click(button)
        user.choose_path(tmp_path / name)
    assert json.loads((tmp_path / "times.json").read_text())["image"]["size"] == [40, 30]
    assert len(list(csv.DictReader((tmp_path / "times.csv").read_text().splitlines()))) == 5


def test_a_batch_begun_before_the_tab_is_opened_blocks_it(user, tmp_path):
    user.drop(picture(tmp_path / "a.png"), rows=1)
    user.hold_at(1)
    assert [each for each in QApplication.topLevelWidgets() if each.isVisible()] == [user.window]
    user.command("comparison")
    tab = user.window.comparison
    assert tab.notice.isVisible() and not tab.is_running and not tab.race.start.isEnabled()
    user.release()
    user.wait(lambda: tab.race.row)
    assert not tab.notice.isVisible()


def test_the_sentence_counts_the_set_up():
    about = {"size": (9, 9), "scale": 2, "model": "fast", "device": "cpu", "device_name": "cpu"}
    timings = {"deconv": Timing(0.1, 0.1, 0, 4), "phase_shift": Timing(0.3, 0.11, 0, 4)}
    assert verdict(ImageRow(identical=True, **about, **timings)) == (
        "The deconvolution took 100 ms and the phase shift 300 ms, including 190 ms to set itself "
        "up: that is 3.0 times as long the first time and 1.1 times as long after that, for the "
        "very same picture."
    )


def test_leaving_or_cancelling_ends_the_race(user, tmp_path):
    tab = open_tab(user, tmp_path)
    user.click("Cancel")
    assert not tab.is_running and tab.race.status.text() == "Cancelled."
    user.click("Race again")
    user.window.tabs.setCurrentIndex(0)
    assert not tab.is_running


def test_it_names_the_quickest_device_and_model_and_takes_them(user, tmp_path, monkeypatch):
    monkeypatch.setattr(benchmark, "MODELS", {"fast": benchmark.MODELS["fast"]})
    tab = open_tab(user, tmp_path, "standard")
    user.click("Cancel")
    user.click("Measure")
    user.wait(lambda: not tab.is_running)
    quickest = tab.quickest
    assert quickest.answer.text().startswith("The quickest is the Fast model on ")
    assert quickest.table.headerItem().text(1) == "Fast"
    user.click("Use Fast")
    assert user.settings.model == "fast"

    card = benchmark.BenchmarkRow("vulkan:7", "A card", "ncnn", "fast", 2, "float16", 1036.8)
    quickest.show_result(card)
    assert "on A card: 2 ms for a picture" in quickest.answer.text()
    user.click("Use this device")
    assert user.settings.device == "vulkan:7"
