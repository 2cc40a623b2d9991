import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import ExifTags, Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from neural_enlarge.locations import resource
from tests.batch.helpers import files, picture, run, size_of, statuses


@pytest.fixture
def no_trash(monkeypatch):
    def refuse(path):
        raise PermissionError

    monkeypatch.setattr("send2trash.send2trash", refuse)


def sample(left=0):
    with Image.open(resource("sample.jpg")) as whole:
        return whole.convert("RGB").resize((384, 256)).crop((left, 0, left + 192, 256))


def with_patch(image):
    ImageDraw.Draw(image).rectangle((20, 20, 90, 90), "red")
    return image


@pytest.mark.parametrize("name", ["IMG_0001.jpg", "IMG_0001.tga"])
def test_another_photo_under_the_same_name_leaves_the_first_result(name, trash):
    first = picture(f"card/{name}").read_bytes(), Path("card", name).stat().st_mtime_ns
    [old] = run("card", output="out")
    before = old.output.read_bytes()
    picture(f"card/{name}", seed="another")
    [new] = run("card", output="out")
    assert new.output.stem == "IMG_0001 (2)"
    assert (old.output.read_bytes(), trash()) == (before, [])
    assert [(r.status, r.output) for r in run("card", output="out")] == [("skipped", new.output)]
    Path("card", name).write_bytes(first[0])
    os.utime(f"card/{name}", ns=(first[1], first[1]))
    assert [(r.status, r.output) for r in run("card", output="out")] == [("skipped", old.output)]
    assert (run("card", output="out", overwrite=True)[0].output, trash()) == (old.output, [])


@pytest.mark.parametrize(
    "edit",
    [
        lambda image: ImageEnhance.Brightness(image).enhance(1.3),
        lambda image: image.convert("L"),
        lambda image: image.resize((96, 128)),
        lambda image: image.rotate(90, expand=True),
        lambda image: image.crop((30, 20, 170, 200)),
        lambda image: image.filter(ImageFilter.GaussianBlur(2)),
        with_patch,
    ],
)
def test_an_edited_version_replaces_its_result(edit, trash):
    sample().save("a.jpg")
    before = run("a.jpg")[0].output.read_bytes()
    edit(sample()).save("a.jpg")
    [result] = run("a.jpg")
    assert files() == ["a.jpg", "a_2x.jpg"]
    assert trash() == [before] != [result.output.read_bytes()]
    assert "trash" in result.notes[0]


def test_another_part_of_a_scene_is_no_edit():
    sample().save("a.jpg")
    run("a.jpg")
    sample(left=192).save("a.jpg")
    assert run("a.jpg")[0].output == Path("a_2x (2).jpg")


def page(number):
    words, image = random.Random(number), Image.new("L", (240, 320), 250)
    for top in range(20, 300, 14):
        line = " ".join(
            "".join(words.choices("aehilmnost", k=words.randint(2, 7))) for _ in range(9)
        )
        ImageDraw.Draw(image).text((20, top), line[:38], 0)
    return image


def product(number):
    return ImageOps.expand(sample(192 * number).resize((96, 96)), 40, "white")


def screenshot(number):
    window = page(0).convert("RGB")
    window.paste(sample(192 * number).resize((190, 200)), (45, 80))
    return window


@pytest.mark.parametrize("make", [page, product, screenshot])
def test_another_picture_with_the_same_layout_is_no_edit(make, trash):
    for number, name in enumerate(["a_2x.png", "a_2x (2).png"]):
        make(number).save("a.png")
        assert run("a.png")[0].output == Path(name)
    with_patch(make(1).convert("RGB")).save("a.png")
    assert (run("a.png")[0].output, len(trash())) == (Path("a_2x (2).png"), 1)


def test_another_document_with_the_same_first_page_is_no_edit():
    for number, name in enumerate(["a_2x.tif", "a_2x (2).tif"]):
        page(0).save("a.tif", append_images=[page(1 + number)])
        assert run("a.tif")[0].output == Path(name)


def test_a_second_shot_of_one_scene_is_no_edit():
    for second, name in enumerate(["a_2x.jpg", "a_2x (2).jpg"]):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
            f"2020:01:01 12:00:0{second}"
        )
        sample(left=second).save("a.jpg", exif=exif)
        assert run("a.jpg")[0].output == Path(name)


def in_the_way(case):
    """Leaves a file that cannot be made again at `A/best/a.png`, and returns what to enlarge."""
    picture("A/a.png")
    if case == "edited result":
        run("A", output="A/best")
    elif case == "another folder's result":
        run(picture("B/a.png"), output="A/best")
        return "A"
    elif case == "another photo's result":
        run("A", output="A/best")
        return picture("A/a.png", seed="another")
    picture("A/best/a.png", (5, 5))
    if case == "earlier source":
        run("A/best/a.png", output="elsewhere")
    return "A"


CASES = ["original", "edited result", "earlier source"]
CASES += ["another folder's result", "another photo's result"]


@pytest.mark.parametrize("case", CASES)
def test_overwriting_moves_what_cannot_be_made_again_to_the_trash(case, trash):
    given = in_the_way(case)
    before = Path("A/best/a.png").read_bytes()
    [result] = run(given, output="A/best", overwrite=True)
    assert (result.status, files("A/best")) == ("done", ["a.png"])
    assert result.notes == ("the file that was named a.png is now in the trash",)
    assert trash() == [before]
    run(given, output="A/best", overwrite=True, scale=3)
    assert (trash(), size_of(result.output)) == ([before], (36, 24))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.usefixtures("no_trash")
def test_without_a_trash_or_without_overwriting_both_files_stay(case, overwrite):
    given = in_the_way(case)
    before = Path("A/best/a.png").read_bytes()
    [result] = run(given, output="A/best", overwrite=overwrite)
    assert (result.status, result.output.name) == ("done", "a (2).png")
    assert Path("A/best/a.png").read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="only this trash can be moved by a variable")
def test_the_trash_is_the_systems_own(tmp_path):
    before = picture("out/a.png", (20, 20)).read_bytes()
    picture("a.png")
    code = "import neural_enlarge as n; list(n.enlarge_files('a.png', output='out', width=9, overwrite=True))"  # noqa: E501
    home = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=os.environ | home, check=True)
    assert Path("Trash/files/a.png").read_bytes() == before


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize(
    "remains", [lambda data: b"", lambda data: data[:200].ljust(len(data), b"\0")]
)
def test_a_result_broken_by_a_power_cut_is_redone_under_its_own_name(
    remains, is_recorded, private_data_folder
):
    [first] = run(source := picture("a.png"))
    whole = first.output.read_bytes()
    first.output.write_bytes(remains(whole))
    if not is_recorded:
        (private_data_folder / "ledger.sqlite").unlink()
        os.utime(first.output, ns=(0, source.stat().st_mtime_ns))
    assert statuses(run("a.png") + run("a.png")) == ["done", "skipped"]
    assert (files(), first.output.read_bytes()) == (["a.png", "a_2x.png"], whole)


@pytest.mark.parametrize("name", ["a.bmp", "a.tga", "a.png", "a.jpg"])
@pytest.mark.parametrize(
    "remains", [lambda data: data[:-2], lambda data: data[:-300].ljust(len(data), b"\0")]
)
@pytest.mark.usefixtures("no_trash")
def test_what_a_power_cut_left_is_replaced_even_if_it_can_be_read(name, remains):
    output = run(source := picture(name))[0].output
    whole = output.read_bytes()
    output.write_bytes(remains(whole))
    output.chmod(0o600)
    os.utime(output, ns=(0, source.stat().st_mtime_ns))
    mode = output.stat().st_mode
    assert [(result.status, result.output) for result in run(name)] == [("done", output)]
    assert (output.read_bytes(), output.stat().st_mode) == (whole, mode)


@pytest.mark.parametrize(
    "edit", [lambda data: data[:-300].ljust(len(data), b"\0"), lambda data: b"8BPS\0" + data]
)
def test_a_result_painted_black_or_saved_as_another_type_is_not_broken(edit, trash):
    os.utime(picture("a.bmp"), (1e9, 1e9))
    output = run("a.bmp")[0].output
    output.write_bytes(edit(output.read_bytes()))
    assert (run("a.bmp")[0].output, trash()) == (Path("a_2x (2).bmp"), [])


def test_someone_elses_unreadable_file_is_not_taken_for_a_broken_result():
    Path("a_2x.png").touch()
    os.utime(picture("a.png"), (1e9, 1e9))
    assert run("a.png")[0].output == Path("a_2x (2).png")
