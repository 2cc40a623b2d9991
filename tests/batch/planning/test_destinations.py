import os
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neural_enlarge.batch.planning.destinations import file_name
from neural_enlarge.batch.planning.plan import make_plan
from neural_enlarge.batch.planning.sources import Source, scan
from neural_enlarge.settings import Settings
from tests.batch.helpers import files, picture, run, statuses


def outputs(sources, **options):
    plan = make_plan(sources, Settings(**options))
    return [Path(os.path.relpath(task.output)).as_posix() for task in plan.tasks]


@pytest.mark.parametrize(
    ("paths", "options", "expected"),
    [
        (["X"], {}, ["X_2x/a.jpg", "X_2x/sub/b.png"]),
        (["X/sub/.."], {"scale": 2.5}, ["X_2.5x/a.jpg", "X_2.5x/sub/b.png"]),
        (["X"], {"output": "out"}, ["out/a.jpg", "out/sub/b.png"]),
        (["X/sub", "Y"], {"output": "out"}, ["out/sub/b.png", "out/Y/c.png"]),
        (["Y", "X/a.jpg"], {"output": "out"}, ["out/c.png", "out/a.jpg"]),
        (["X/a.jpg"], {}, ["X/a_2x.jpg"]),
        (["X/a.jpg"], {"long_edge": 3000}, ["X/a_3000px.jpg"]),
        (["X/a.jpg"], {"print": "2x3cm", "format": "png"}, ["X/a_2x3cm.png"]),
        (["X/a.jpg", "Y"], {"suffix": "-big"}, ["X/a-big.jpg", "Y-big/c.png"]),
        (["Y"], {"suffix": "-big", "output": "out"}, ["out/c-big.png"]),
        (["Y"], {"output": "Y", "overwrite": True}, ["Y/c_2x.png"]),
        (["Y"], {"output": "Y", "format": "jpeg"}, ["Y/c.jpg"]),
        (["Y/c.png"], {"suffix": ""}, ["Y/c_2x.png"]),
    ],
)
def test_the_naming_table(paths, options, expected):
    sources = ["X/a.jpg", "X/sub/b.png", "Y/c.png"]
    for name in sources:
        picture(name)
    assert outputs(scan(paths), **options) == expected
    assert files() == sources


def test_the_working_folder_is_mirrored_in_its_sibling(monkeypatch):
    picture("X/a.png")
    monkeypatch.chdir("X")
    assert outputs(scan(["."])) == ["../X_2x/a.png"]


def test_a_file_where_the_sibling_folder_belongs_is_left_alone():
    picture("X/a.png")
    Path("X_2x").write_text("mine")
    assert outputs(scan(["X"])) == ["X_2x (2)/a.png"]


def test_pasted_pictures_go_to_the_pictures_folder():
    pasted = [Source(picture("data/Pasted.png"), pasted=True)]
    assert outputs(pasted) == ["Pictures/Neural Enlarge/Pasted_2x.png"]
    assert outputs(pasted, output="out") == ["out/Pasted.png"]


@pytest.mark.skipif(sys.platform == "win32", reason="stands in for POSIX permissions")
def test_results_from_a_locked_card_go_to_the_pictures_folder(monkeypatch):
    picture("card/DCIM/a.png")
    picture("card/b.png")
    monkeypatch.setattr(os, "access", lambda path, mode: "card" not in Path(path).parts)
    assert outputs(scan(["card/DCIM", "card/b.png"])) == [
        "Pictures/Neural Enlarge/DCIM_2x/a.png",
        "Pictures/Neural Enlarge/b_2x.png",
    ]


def test_results_from_the_root_of_a_drive_go_to_the_pictures_folder(monkeypatch):
    picture("CARD/a.png")
    monkeypatch.setattr(os.path, "ismount", lambda path: Path(path).name == "CARD")
    assert outputs(scan(["CARD"])) == ["Pictures/Neural Enlarge/CARD_2x/a.png"]


def test_odd_names_work_and_are_remembered():
    stems = ["100% #1", "it's", "-dash", "写真", "a[Q=1]", "x" * 251]
    if sys.platform == "linux":
        stems += ['"quoted"', "new\nline", os.fsdecode(b"caf\xe9")]
    elif sys.platform == "win32":
        stems.pop()  # too long for a whole path there
    sources = [picture(f"{stem}.png") for stem in stems]
    assert set(statuses(run(*sources))) == {"done"}
    assert set(files()) - {path.name for path in sources} == {f"{s[:248]}_2x.png" for s in stems}
    assert set(statuses(run(*sources))) == {"skipped"}


@given(st.text(st.characters(codec="utf-8"), min_size=1), st.integers(1, 40), st.integers(1, 999))
def test_names_fit_the_disk_and_keep_their_ending(text, repeats, number):
    stem = text * repeats
    name = file_name(stem, "_2x", ".png", number)
    ending = "_2x.png" if number == 1 else f"_2x ({number}).png"
    assert len(name.encode()) <= 255
    assert name.endswith(ending)
    assert stem.startswith(name.removesuffix(ending))
    assert name == stem + ending or len(name.encode()) > 251
