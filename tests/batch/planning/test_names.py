import os
import pickle
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neural_enlarge.batch.events import Started
from neural_enlarge.batch.paths import folded
from neural_enlarge.batch.planning.plan import ResultsInTheWay, make_plan
from neural_enlarge.batch.planning.sources import Source
from neural_enlarge.settings import Settings
from tests.batch.helpers import batch, files, picture, run, size_of, statuses


def names(results):
    return {result.source.as_posix(): result.output.name for result in results}


def test_rivals_get_distinct_names_and_keep_them():
    for name in ["a.jpg", "a.png", "a (2).png"]:
        picture(f"in/{name}")
    expected = {"in/a.png": "a.png", "in/a (2).png": "a (2).png", "in/a.jpg": "a (3).png"}
    assert names(run("in", format="png")) == expected
    Path("in_2x/a.png").unlink()
    Path("in_2x/a (3).png").unlink()
    assert names(run("in/a.jpg", output="in_2x", format="png")) == {"in/a.jpg": "a (3).png"}


@given(
    st.lists(
        st.sampled_from(["a.png", "A.png", "a.jpg", "a (2).png", "\xe9.png", "e\u0301.png"]),
        min_size=2,
        max_size=6,
    ),
    st.randoms(use_true_random=False),
)
def test_names_differ_on_any_disk_and_in_any_order(file_names, random):
    with tempfile.TemporaryDirectory() as folder:
        sources = [Source(picture(Path(folder, str(n), f))) for n, f in enumerate(file_names)]
        settings = Settings(output=Path(folder, "out"), format="png")
        first = {task.source: task.name for task in make_plan(sources, settings).tasks}
        random.shuffle(sources)
        assert {task.source: task.name for task in make_plan(sources, settings).tasks} == first
    assert len({folded(name) for name in first.values()}) == len(sources)


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_newcomer_does_not_take_an_earlier_name(overwrite):
    picture("in/a.jpg")
    run("in", format="png")
    picture("in/a.png")
    results = run("in", format="png", overwrite=overwrite)
    assert names(results) == {"in/a.jpg": "a.png", "in/a.png": "a (2).png"}


def test_a_file_of_someone_else_stays_unless_told_to_overwrite():
    picture("a.png")
    for folder in ("kept", "replaced"):
        picture(f"{folder}/a.png", (5, 5))
    [result] = run("a.png", output="kept")
    assert result.output.name == "a (2).png"
    assert result.notes == ("saved as a (2).png, because the name a.png was taken",)
    assert statuses(run("a.png", output="kept")) == ["skipped"]
    run("a.png", output="kept", scale=3, overwrite=True)
    assert [size_of(f"kept/{name}") for name in files("kept")] == [(36, 24), (5, 5)]
    run("a.png", output="replaced", overwrite=True)
    assert [size_of(f"replaced/{name}") for name in files("replaced")] == [(24, 16)]


def test_results_from_other_settings_stop_the_batch_before_any_work():
    run(picture("in/b.png"), output="out")
    picture("in/a.png")
    with pytest.raises(ResultsInTheWay, match="--overwrite") as caught:
        run("in", output="out", scale=3)
    assert caught.value.outputs == [Path("out/b.png")]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert files("out") == ["b.png"]


@pytest.mark.parametrize(
    ("answer", "sizes"),
    [
        ("replace", {"a.png": (36, 24), "b.png": (5, 5), "b (2).png": (36, 24)}),
        (
            "keep",
            {"a.png": (24, 16), "a (fast).png": (36, 24), "b.png": (5, 5), "b (2).png": (36, 24)},
        ),
    ],
)
def test_an_answer_about_our_results_touches_no_other_file(answer, sizes):
    run(picture("in/a.png"), output="out")
    picture("in/b.png")
    picture("out/b.png", (5, 5))
    list(batch("in", settings={"output": "out", "scale": 3}, in_the_way=answer))
    assert {name: size_of(f"out/{name}") for name in files("out")} == sizes
    assert statuses(run("in", output="out", scale=3)) == ["skipped", "skipped"]


def test_a_source_is_never_replaced():
    sources = [picture("a.png"), picture("a_2x.png"), picture("b.png"), picture("b.jpg")]
    before = [path.read_bytes() for path in sources]
    assert set(statuses(run(*sources[:2], overwrite=True))) == {"done"}
    assert set(statuses(run(*sources[2:], output=".", format="jpeg", overwrite=True))) == {"done"}
    assert [path.read_bytes() for path in sources] == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
@pytest.mark.parametrize("link", ["hard", "to the source", "from the source", "folder"])
def test_a_source_is_not_replaced_under_another_name(link):
    source, output = picture("in/a.png"), Path("out/a.png")
    before = source.read_bytes()
    if link == "folder":
        output.parent.symlink_to("in")
    else:
        output.parent.mkdir()
    if link == "hard":
        os.link(source, output)
    elif link == "to the source":
        output.symlink_to(source.absolute())
    elif link == "from the source":
        source.rename(output)
        source.symlink_to(output.absolute())
    [result] = run("in", output="out", overwrite=True)
    assert size_of(result.output) == (24, 16)
    assert source.read_bytes() == output.read_bytes() == before


@pytest.mark.parametrize("has_hard_links", [True, False])
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_file_that_appears_meanwhile_is_not_replaced(monkeypatch, has_hard_links, overwrite):
    def refuse(*paths):
        raise PermissionError("as on FAT")

    def intrude(event):
        if isinstance(event, Started):
            Path("a_2x.png").write_text("mine")

    if not has_hard_links:
        monkeypatch.setattr(os, "link", refuse)
    [result] = batch(picture("a.png"), settings={"overwrite": overwrite}, on_event=intrude)
    assert result.output == Path("a_2x (2).png")
    assert Path("a_2x.png").read_text() == "mine"
    assert files() == ["a.png", "a_2x (2).png", "a_2x.png"]
    assert statuses(run("a.png")) == ["skipped"]


def test_kept_results_are_named_after_the_model_that_made_them():
    run(picture("a.png"))
    for options, name in [
        ({"strength": 0.5}, "fast"),
        ({"dpi": 9}, "fast 2"),
        ({"model": "auto"}, ""),
    ]:
        [result] = batch("a.png", settings=options, in_the_way="keep")
        assert (result.output.name, result.notes) == (f"a_2x ({name or result.model}).png", ())
        assert result.model != "auto"
        assert statuses(run("a.png", **options)) == ["skipped"]


def test_a_name_that_says_a_model_is_not_given_to_another_models_result():
    run(picture("a.png"), denoise=0)
    [kept] = batch("a.png", in_the_way="keep")
    [result] = batch("a.png", settings={"model": "pixels"}, in_the_way="replace")
    assert (kept.output.name, result.output.name) == ("a_2x (fast).png", "a_2x.png")
