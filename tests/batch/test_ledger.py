import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from neural_enlarge.batch.ledger import FORMAT_VERSION, clear_history, recipe_of
from neural_enlarge.errors import BatchError
from neural_enlarge.locations import resource
from neural_enlarge.settings import Settings
from tests.batch.helpers import batch, files, picture, run, statuses


def test_a_rerun_does_only_what_is_missing():
    for name in "abc":
        picture(f"in/{name}.png")
    run("in")
    Path("in_2x/b.png").unlink()
    picture("in/d.png")
    results = run(Path("in").absolute())
    assert statuses(results) == ["skipped", "done", "skipped", "done"]
    assert {(r.source_size, r.output_size) for r in results} == {((12, 8), (24, 16))}
    assert statuses(run("in", output="elsewhere")) == ["done"] * 4


def test_only_what_affects_the_picture_is_in_the_recipe():
    same = [{}, {"scale": 2}, {"subpixel": "phase-shift"}, {"device": "cpu"}, {"overwrite": True}]
    assert len({recipe_of(Settings(**options)) for options in same}) == 1
    other = [{}, {"scale": 3}, {"denoise": 0}, {"strength": 0.5}, {"dpi": 72}]
    other += [{"width": 50}, {"height": 50}, {"metadata": "none"}, {"seamless": True}]
    assert len({recipe_of(Settings(**options)) for options in other}) == len(other)


def test_a_model_is_known_by_its_contents():
    def recipe(name, bundled):
        return recipe_of(Settings(model=shutil.copy(resource(f"models/{bundled}"), name)))

    first = recipe("a.safetensors", "fast-2x.safetensors")
    assert recipe("b.safetensors", "fast-2x.safetensors") == first
    assert recipe("a.safetensors", "fast-3x.safetensors") != first


def test_running_again_replaces_our_own_result():
    run(picture("a.png"))
    assert statuses(batch("a.png", again=True)) == ["done"]
    assert files() == ["a.png", "a_2x.png"]


def test_overwriting_redoes_everything_but_resumes_when_interrupted():
    for number in range(60):
        picture(f"in/{number}.png")
    run("in", output="out")
    settings = {"output": "out", "scale": 3, "overwrite": True}
    interrupted = batch("in", settings=settings)
    for _ in interrupted:
        interrupted.stop()
    assert 0 < interrupted.summary.done < 60
    assert statuses(run("in", **settings)).count("skipped") == interrupted.summary.done
    assert statuses(run("in", **settings)) == ["done"] * 60


def test_clearing_the_history_forgets_results_and_their_names(private_data_folder):
    run(picture("private-name.png"))
    clear_history()
    stored = b"".join(path.read_bytes() for path in private_data_folder.glob("ledger*"))
    assert b"private-name" not in stored
    assert run("private-name.png")[0].output == Path("private-name_2x (2).png")


def test_a_ledger_from_a_later_release_is_left_alone(private_data_folder):
    run(picture("a.png"))
    with closing(sqlite3.connect(private_data_folder / "ledger.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(BatchError, match="newer version"):
        run("a.png")


def test_a_damaged_ledger_is_named(private_data_folder):
    (private_data_folder / "ledger.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(BatchError, match=r"ledger\.sqlite.*delete it"):
        run(picture("a.png"))
