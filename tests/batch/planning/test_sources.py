import json
import os
import sys
from pathlib import Path

import pytest

from neural_enlarge.batch.planning.sources import Source, scan
from tests.batch.helpers import picture, run

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")


def found(*paths, **options):
    return [source.path.as_posix() for source in scan(paths, **options)]


def test_goes_by_content_and_passes_over_clutter():
    for name in ["b.JPG", "A.png", "sub/c.webp", ".hidden.png", ".cache/d.png", "@eaDir/e.jpg"]:
        picture(f"in/{name}")
    picture("in/scan", format="png")
    picture("in/f.png.part", format="png")
    Path("in/._b.JPG").write_bytes(b"\0\5\26\7")
    Path("in/notes.txt").write_text("hello")
    assert found("in") == ["in/A.png", "in/b.JPG", "in/scan", "in/sub/c.webp"]


def test_named_files_are_kept_when_hidden_or_missing_but_not_when_no_picture():
    picture(".a.png")
    Path("notes.txt").write_text("hello")
    assert found(".a.png", "notes.txt", "typo") == [".a.png", "typo"]


def test_a_file_given_twice_comes_once():
    path = picture("in/sub/a.png")
    assert found("in", path, path.absolute(), "in/sub", "in/sub/../sub/a.png") == ["in/sub/a.png"]


@posix_only
def test_links_are_followed_but_loops_and_pipes_are_not():
    picture("in/real/a.png")
    picture("elsewhere/b.png")
    picture("neighbour.png")
    for name, target in [("loop", "."), ("up", ".."), ("alias", "real"), ("far", "../elsewhere")]:
        Path("in", name).symlink_to(target)
    Path("in/self").symlink_to("self")
    os.mkfifo("in/pipe")
    assert found("in") == ["in/real/a.png", "in/far/b.png"]


def test_the_output_folder_is_not_scanned_unless_it_is_the_input():
    picture("in/a.png")
    picture("in/big/b.png")
    assert found("in", output=Path("in/big")) == ["in/a.png"]
    assert found("in", output=Path("in")) == ["in/a.png", "in/big/b.png"]


def test_our_results_are_passed_over_beside_their_sources_and_taken_by_themselves():
    run(picture("in/a.png"))
    run("in")
    assert found(".") == ["in/a.png"]
    assert found("in/a.png", "in/a_2x.png") == ["in/a.png"]
    assert found("in/a_2x.png") == ["in/a_2x.png"]
    assert found("in_2x") == ["in_2x/a.png"]


def test_sources_survive_json_and_a_change_of_folder(tmp_path):
    picture("one/a.png")
    picture("two/b.png")
    saved = json.dumps([source.to_data() for source in scan(["one", "two"])])
    assert [Source.from_data(data) for data in json.loads(saved)] == [
        Source(tmp_path / "one/a.png", tmp_path / "one", nested=True),
        Source(tmp_path / "two/b.png", tmp_path / "two", nested=True),
    ]


def test_macos_packages_are_not_entered():
    for name in ["a.png", "Photos Library.photoslibrary/originals/b.jpg", "Paint.APP/c.png"]:
        picture(f"in/{name}")
    told = []
    assert found("in", on_passed_over=told.append) == ["in/a.png"]
    assert told == ["in: passed over 2 macOS packages"]


def test_videos_and_archives_are_named_as_such():
    picture("in/a.png")
    for name in ["in/b.MOV", "in/c.mp4", "in/d.zip", "in/e.txt", "f.mkv", "g.rar"]:
        Path(name).write_bytes(bytes(100))
    told = []
    assert found("in", "f.mkv", "g.rar", on_passed_over=told.append) == ["in/a.png"]
    assert told[0] == "in: passed over 2 videos and 1 archive"
    assert "f.mkv: passed over, it is a video" in told[1]
    assert "g.rar: passed over, it is an archive" in told[2]


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        (b"\0\0\0\x10ftypmp42\0\0\0\0", "a video"),
        (b"G@".ljust(188, b"\xff") * 3, "a video"),
        (b"Rar!\x1a\7\0", "an archive"),
    ],
    ids=["MP4", "MPEG-TS", "RAR"],
)
def test_videos_and_archives_are_known_under_any_name(start, kind):
    told = []
    for name in "a.ts", "b.jpg":
        Path(name).write_bytes(start)
    assert found("a.ts", on_passed_over=told.append) == []
    assert f"it is {kind}" in told[0]
    assert f"the file is {kind}" in run("b.jpg")[0].reason
