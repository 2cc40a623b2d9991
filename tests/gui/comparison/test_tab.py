import csv
import json

from neural_enlarge.comparison import cases, run
from tests.gui.user import picture


def open_tab(user, tmp_path):
    user.drop(picture(tmp_path / "a.png"), rows=1)
    user.preview()
    user.command("comparison")
    return user.window.comparison


def test_it_fills_in_ends_in_a_verdict_and_exports(user, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "layer_cases", lambda quick: cases.layer_cases(quick)[:1])
    tab = open_tab(user, tmp_path)
    user.click("Run comparison")
    assert not user.window.commands["start"].isEnabled()
    user.wait(lambda: not tab.is_running)

    rows = [tab.table.topLevelItem(n) for n in range(tab.table.topLevelItemCount())]
    assert [row.text(0) for row in rows] == ["Picture 40×30 at 2x", "1×8×8×16 at 2x"]
    assert all(rows[1].text(column) for column in range(tab.table.columnCount()))
    assert [here is not None for _, here, _ in tab.chart.bars] == 2 * [True] + 7 * [False]
    assert "with identical pixels" in tab.verdict.text()
    assert tab.report.device_name in tab.status.text()

    for button, name in (("Export CSV…", "times.csv"), ("Export JSON…", "times.json")):
        user.click(button)
        user.choose_path(tmp_path / name)
    assert json.loads((tmp_path / "times.json").read_text())["verdict"] == tab.verdict.text()
    assert len(list(csv.DictReader((tmp_path / "times.csv").read_text().splitlines()))) == 5


def test_it_can_be_cancelled_and_never_runs_beside_a_batch(user, tmp_path):
    tab = open_tab(user, tmp_path)
    user.click("Run comparison")
    user.click("Cancel")
    user.wait(lambda: not tab.is_running)
    assert tab.status.text().startswith("Cancelled")

    user.hold_at(1)
    assert not tab.start.isEnabled()
    user.release()
    user.finish()
    assert tab.start.isEnabled()
