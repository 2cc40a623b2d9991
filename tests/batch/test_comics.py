import io
import re
import struct
import weakref
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from neural_enlarge.batch import comics
from neural_enlarge.batch.events import Progress
from tests.batch.helpers import ENLARGER, batch, files, picture, run, size_of, statuses


def page(name="page.png", size=(12, 8), seed=""):
    path = picture(name, size, seed=seed)
    data = path.read_bytes()
    path.unlink()
    return data


def comic(path, entries, compression=zipfile.ZIP_DEFLATED):
    Path(path).parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.comment = b"a comment"
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(name, (2001, 2, 3, 4, 5, 6)), data, compression)
    return Path(path)


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_comic_keeps_its_order_names_and_other_entries():
    others = {"ComicInfo.xml": b"<ComicInfo/>", "第1話/": b"", "__MACOSX/._10.jpg": b"\0\5\26\7"}
    pages = {"第1話/10.jpg": page("p.jpg"), "第1話/9.PNG": page(size=(6, 9)), "wrong.jpg": page()}
    pages |= {"../outside.webp": page("p.webp"), "/root.bmp": page("p.bmp"), "z.tif": page("p.tif")}
    source = comic("in/a.cbz", entries := dict(sorted((others | pages).items(), reverse=True)))
    [result] = run("in")
    assert (result.status, result.model, result.notes) == ("done", "fast", ())
    assert files() == ["in/a.cbz", "in_2x/a.cbz"]
    made = contents(result.output)
    assert list(made) == list(entries)
    assert {name: made[name] for name in others} == others
    for name, data in pages.items():
        old, new = Image.open(io.BytesIO(data)), Image.open(io.BytesIO(made[name]))
        assert (new.format, new.size) == (old.format, (2 * old.width, 2 * old.height))
    with zipfile.ZipFile(result.output) as archive:
        assert archive.comment == b"a comment"
        assert {entry.date_time for entry in archive.infolist()} == {(2001, 2, 3, 4, 5, 6)}
    assert statuses(run("in")) == ["skipped"]
    assert run(source)[0].output == Path("in/a_2x.cbz")


def test_a_page_comes_out_as_the_same_picture_alone_does():
    source = comic("a.cbz", {"1.jpg": picture("1.jpg").read_bytes()})
    alone, book = run("1.jpg", source)
    assert contents(book.output)["1.jpg"] == alone.output.read_bytes()


def test_a_change_of_format_changes_extensions_and_large_pages_are_kept():
    large = page("p.webp", (40, 30))
    entries = {"1.jpg": page("p.jpg"), "1.png": page(), "2.webp": large}
    [result] = run(comic("a.cbz", entries), format="webp", width=24)
    made = contents(result.output)
    assert list(made) == ["1.webp", "1_.webp", "2.webp"]
    assert (size_of(io.BytesIO(made["1.webp"])), made["2.webp"]) == ((24, 16), large)
    assert result.notes == ("1 of 3 pages: already large enough, so its size is kept",)


def test_a_comic_is_one_picture_with_progress_and_holds_few_pages(monkeypatch):
    source = comic("a.cbz", {f"{number}.png": page(seed=number) for number in range(30)})
    enlarge, frames, alive, shown = ENLARGER.enlarge_many, [], [], []

    def counting(pictures, *arguments, **options):
        larger = enlarge(pictures, *arguments, **options)
        frames.append(weakref.ref(larger[0].frames[0]))
        alive.append(sum(frame() is not None for frame in frames))
        shown.append(job._reporter.meter.progress("working", "deconv", 1))
        return larger

    monkeypatch.setattr(ENLARGER, "enlarge_many", counting)
    events = []
    job = batch(source, on_event=events.append)
    assert statuses(job) == ["done"]
    assert max(alive) <= 4
    assert {progress.current for progress in shown} == {source}
    assert [round(30 * progress.current_fraction) for progress in shown] == list(range(30))
    assert max(event.total for event in events if isinstance(event, Progress)) == 1


def test_stopping_leaves_no_part_of_a_comic(monkeypatch):
    source = comic("a.cbz", {f"{number}.png": page() for number in range(9)})
    enlarge, calls = ENLARGER.enlarge_many, iter(range(9))

    def stop_halfway(*arguments, **options):
        if next(calls, None) == 5:
            job.stop()
        return enlarge(*arguments, **options)

    monkeypatch.setattr(ENLARGER, "enlarge_many", stop_halfway)
    job = batch(source)
    assert list(job) == []
    assert files() == ["a.cbz"]
    assert statuses(run(source)) == ["done"]


def changed(path, at, new):
    """With bytes of the first entry's record in the archive's listing replaced."""
    data = bytearray(path.read_bytes())
    at += data.index(b"PK\1\2")
    data[at : at + len(new)] = new
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b"Rar!\x1a\7\0"), "RAR archive"),
        (lambda path: path.write_bytes(b""), "archive is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "archive is damaged"),
        (lambda path: changed(path, 16, b"\1\2\3\4"), "1.png: .*damaged"),
        (lambda path: changed(path, 8, b"\1"), "1.png: it is encrypted"),
        (lambda path: changed(path, 24, struct.pack("<I", 10**9)), "limit of 256 MB"),
        (lambda path: changed(path, 24, struct.pack("<I", 2**32 - 2)), "limit of 4 GB"),
        (lambda path: comic(path, {"1.png": page()}, zipfile.ZIP_BZIP2), "compression"),
        (lambda path: comic(path, dict.fromkeys(map(str, range(10_001)), b""), 0), "10,000"),
        (lambda path: comic(path, {"notes.txt": b"hello"}), "no pages"),
        (
            lambda path: comic(path, {"1.png": page(), "2.png": page(size=(99, 99))[:500]}),
            "2.png: ",
        ),
    ],
)
def test_a_bad_archive_fails_alone_by_its_cause(spoil, cause):
    spoil(comic("a.cbz", {"1.png": page()}))
    [result] = run("a.cbz")
    assert result.status == "failed"
    assert re.search(cause, result.reason)
    assert files() == ["a.cbz"]


def test_another_comic_under_the_same_name_leaves_the_first_result():
    run(comic("a.cbz", {"1.png": page()}))
    assert run(comic("a.cbz", {"1.png": page(), "2.png": page()}))[0].output == Path("a_2x.cbz")
    assert run(comic("a.cbz", {"1.png": page(seed=2)}))[0].output == Path("a_2x (2).cbz")


def test_another_comic_with_the_same_cover_leaves_the_first_result():
    for seed, name in enumerate(["a_2x.cbz", "a_2x (2).cbz"]):
        source = comic("a.cbz", {"1.png": page(), "2.png": page(seed=seed)})
        assert run(source)[0].output == Path(name)


def test_the_cover_is_the_first_page_in_reading_order():
    source = comic("a.cbr", {"p10.png": page(), "P9.png": page(size=(5, 7))})
    assert comics.cover(source).frames[0].shape[:2] == (7, 5)
    assert comics.cover_header(source).size == (5, 7)
    assert run(source)[0].output == Path("a_2x.cbz")


def test_a_page_that_keeps_its_size_loses_its_hidden_preview():
    data, preview = page("p.jpg"), page("p.jpg", (5, 5), seed="uncropped")
    segment = b"\xff\xe0" + struct.pack(">H", len(preview) + 8) + b"JFXX\0\x10" + preview
    [result] = run(comic("a.cbz", {"1.jpg": data[:20] + segment + data[20:]}), width=5)
    kept = contents(result.output)["1.jpg"]
    assert preview not in kept
    assert kept.endswith(data[20:])


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-8"])
def test_names_in_an_undeclared_encoding_keep_their_bytes(encoding):
    name = "表紙".encode(encoding)
    source = comic("a.cbz", {"x" * len(name) + ".png": page()}, zipfile.ZIP_STORED)
    source.write_bytes(source.read_bytes().replace(b"x" * len(name) + b".png", name + b".png"))
    with zipfile.ZipFile(run(source)[0].output, metadata_encoding=encoding) as archive:
        assert (archive.namelist(), archive.testzip()) == (["表紙.png"], None)


def test_a_size_limit_is_the_whole_comics():
    pages = {f"{number}.jpg": page("p.jpg", (90 + 30 * number, 90), number) for number in range(4)}
    source = comic("a.cbz", pages | {"notes.txt": bytes(range(256)) * 4})
    limit = run(source, output="free")[0].bytes // 2
    [result] = run(source, max_file_size=limit)
    assert 0.8 * limit < result.output.stat().st_size <= limit
    [note] = result.notes
    assert note.startswith("4 of 4 pages, for example: saved at quality")
    assert "0.jpg, with its share" in run(source, output="tiny", max_file_size=2000)[0].reason
    assert "other entries" in run(source, output="tiny", max_file_size=500)[0].reason
