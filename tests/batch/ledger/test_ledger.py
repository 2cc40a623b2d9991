import errno
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from neural_enlarge.batch.ledger.ledger import FORMAT_VERSION, clear_history, recipe_of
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


def test_results_of_release_0_1_are_known_though_the_bundled_weights_have_changed():
    recipes = [recipe_of(Settings(model=model, scale=4)) for model in ("standard", "fast")]
    assert recipes == ["53fe6a49c2b7c67eec67fbb6", "8cc5af33c141a54ae7a1ab49"]


def test_running_again_replaces_our_own_result():
    run(picture("a.png"))
    assert statuses(batch("a.png", again=True)) == ["done"]
    assert files() == ["a.png", "a_2x.png"]


def test_overwriting_redoes_everything_but_resumes_when_interrupted():
    for number in range(60):
        picture(f"in/{number}.png")
    run("in", output="out")
    run(other := picture("b.png"), output="out", scale=3)
    settings = {"output": "out", "scale": 3, "overwrite": True}
    interrupted = batch("in", settings=settings)
    for _ in interrupted:
        interrupted.stop()
    assert 0 < interrupted.summary.done < 60
    # Another batch with these settings has nothing to resume.
    assert statuses(run(other, **settings)) == ["done"]
    assert statuses(run("in", **settings)).count("skipped") == interrupted.summary.done
    assert statuses(run("in", **settings)) == ["done"] * 60


def test_clearing_the_history_forgets_results_and_their_names(private_data_folder):
    run(picture("private-name.png"))
    clear_history()
    stored = b"".join(path.read_bytes() for path in private_data_folder.glob("ledger*"))
    assert b"private-name" not in stored
    [result] = run("private-name.png", strength=0)
    assert result.output == Path("private-name_2x (2).png")


@pytest.mark.parametrize("loss", ["history", "both folders", "sources", "dates"])
def test_results_that_the_ledger_has_lost_are_not_doubled(loss):
    picture("old/in/a.png")
    picture("old/in/a.jpg")
    folder, output = Path("old/in"), Path("old/out")
    run(folder, output=output, format="png")
    if loss == "history":
        clear_history()
    elif loss == "both folders":
        Path("old").rename("new")
        folder, output = Path("new/in"), Path("new/out")
    elif loss == "sources":
        folder = folder.rename("moved")
    else:
        for path in output.iterdir():
            os.utime(path, (1e9, 1e9))
    results = run(folder, output=output, format="png")
    assert statuses(results) == ["skipped"] * 2
    assert [result.output.name for result in results] == files(output) == ["a (2).png", "a.png"]
    picture(folder / "a.png", (5, 5))
    assert statuses(run(folder, output=output, format="png")) == ["skipped", "done"]
    assert files(output) == ["a (2).png", "a.png"]


def test_a_file_of_the_same_size_and_an_equal_sources_result_are_not_taken_over():
    run(picture("a.bmp"), output="out")
    shutil.copytree("out", "other")
    shutil.copy("a.bmp", picture("twin/a.bmp"))
    assert run("twin", output="out")[0].output == Path("out/a (2).bmp")
    assert run(picture("a.bmp", seed="new"), output="other")[0].output == Path("other/a (2).bmp")


def test_the_users_own_copy_of_a_source_is_neither_doubled_nor_ever_replaced():
    shutil.copytree(picture("in/a.png").parent, "out")
    before = Path("out/a.png").read_bytes()
    assert statuses(run("in", output="out", width=5)) == ["skipped"]
    assert files("out") == ["a.png"]
    picture("in/a.png", (9, 9))
    assert run("in", output="out", width=5)[0].output == Path("out/a (2).png")
    assert Path("out/a.png").read_bytes() == before


def test_a_result_made_anew_counts_as_a_changed_source_though_its_size_and_time_are_the_same():
    run(picture("a.bmp"))
    run("a_2x.bmp")
    run("a.bmp", strength=0, overwrite=True)
    assert statuses(run("a_2x.bmp")) == ["done"]
    assert statuses(run("a_2x.bmp")) == ["skipped"]
    assert files() == ["a.bmp", "a_2x.bmp", "a_2x_2x.bmp"]


def test_a_source_from_a_wrong_clock_is_done_and_remembered():
    os.utime(picture("a.png"), (13e9, 13e9))
    assert statuses(run("a.png") + run("a.png")) == ["done", "skipped"]


def test_a_disk_that_refuses_dates_still_gets_the_result(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(os, "utime", refuse)
    [result] = run(picture("a.png"))
    assert (result.status, len(result.notes)) == ("done", 1)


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
