import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neural_enlarge
from neural_enlarge import enlarge, enlarge_files
from neural_enlarge.errors import ModelError, PictureError, SettingsError
from neural_enlarge.locations import resource
from tests.batch.helpers import files, picture, size_of


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ramp(channels=(3,)):
    plane = np.add.outer(np.linspace(0.2, 0.5, 10), np.linspace(0, 0.3, 14))
    return np.broadcast_to(plane.reshape(10, 14, *[1] * len(channels)), (10, 14, *channels))


@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), (">u2", 65535), ("f4", 1), ("f8", 1)])
def test_an_array_keeps_its_kind_and_its_look(channels, dtype, white):
    array = (ramp(channels) * white).astype(dtype)
    bigger = enlarge(array, model="fast")
    assert (bigger.shape, bigger.dtype) == ((20, 28, *channels), array.dtype)
    reduced = bigger.reshape(10, 2, 14, 2, *channels).mean((1, 3))
    assert np.abs(reduced - array).mean() < 0.01 * white


def test_help_finds_the_functions_that_are_imported_on_first_use():
    assert {"enlarge", "enlarge_files"} <= set(dir(neural_enlarge))


def test_a_mask_stays_a_mask():
    mask = np.zeros((12, 12), bool)
    mask[:, 6:] = True
    bigger = enlarge(mask, model="fast")
    assert bigger.dtype == bool
    assert np.array_equal(bigger, mask.repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("RGB", "RGB"), ("RGBA", "RGBA"), ("L", "L"), ("LA", "LA"), ("I;16", "I;16"), ("P", "RGB")],
)
def test_a_pil_image_keeps_its_mode(mode, expected):
    bigger = enlarge(Image.new(mode, (9, 6), "red" if mode == "P" else 1), width=20, model="fast")
    assert (bigger.mode, bigger.size) == (expected, (20, 13))


def test_an_array_that_meets_the_goal_is_returned_as_a_copy():
    array = np.full((8, 8, 3), 7, np.uint8)
    same = enlarge(array, width=4)
    assert np.array_equal(same, array)
    assert not np.shares_memory(same, array)


@pytest.mark.parametrize(
    ("image", "options", "error", "cause"),
    [
        ("a.png", {}, TypeError, "enlarge_files"),
        (np.zeros((3, 8, 8), np.uint8), {}, PictureError, r"\(3, 8, 8\)"),
        (np.zeros((0, 8), np.uint8), {}, PictureError, r"\(0, 8\)"),
        (Image.new("RGB", (0, 4)), {}, PictureError, "no pixels"),
        (np.zeros((8, 8), np.int64), {}, PictureError, "int64"),
        (np.full((8, 8), 255.0), {}, PictureError, "0..1"),
        (np.full((8, 8), np.nan), {}, PictureError, "nan"),
        (np.zeros((8, 8), np.uint8), {"width": 100_000}, PictureError, "limit"),
        (np.zeros((8, 8), np.uint8), {"scale": 17}, SettingsError, "scale"),
        (np.zeros((8, 8), np.uint8), {"output": "big"}, SettingsError, "enlarge_files"),
    ],
)
def test_bad_input_is_explained(image, options, error, cause):
    with pytest.raises(error, match=cause):
        enlarge(image, **options)


def test_threads_get_their_own_results():
    arrays = [np.random.default_rng(n).integers(0, 256, (9, 9, 3), np.uint8) for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(enlarge, arrays))
    assert np.array_equal(together, [enlarge(array) for array in arrays])


@pytest.mark.parametrize("paths", ["in", Path("in"), ["in"], iter([Path("in")])])
def test_files_get_the_same_pixels_as_images(paths):
    source = picture("in/a.png")
    [result] = enlarge_files(paths, output="big", scale=3)
    assert (result.source, result.output, result.status) == (source, Path("big/a.png"), "done")
    assert np.array_equal(Image.open(result.output), enlarge(Image.open(source), 3))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"scale": 0}, SettingsError),
        ({"model": "none-such"}, ModelError),
        ({"sacle": 2}, TypeError),
        ({"watch": True}, SettingsError),
    ],
)
def test_arguments_are_checked_before_iterating(options, error):
    with pytest.raises(error):
        enlarge_files("a.png", **options)


def test_leaving_the_loop_cleans_up():
    for number in range(80):
        picture(f"in/{number}.png", (100, 100))
    before = set(threading.enumerate())
    for _ in enlarge_files("in", model="fast"):
        break
    for thread in set(threading.enumerate()) - before:
        if " tile_" not in thread.name:  # those wait in a pool for the next call
            thread.join(30)
            assert not thread.is_alive()
    written = files("in_2x")
    assert 0 < len(written) < 80
    rest = [result.status for result in enlarge_files("in", model="fast")]
    assert rest.count("skipped") == len(written)
    assert files("in_2x") == files("in")


@pytest.mark.parametrize(("paths", "options"), [("", {}), (["a", ""], {}), ("a", {"output": ""})])
def test_an_empty_path_is_not_taken_for_the_working_folder(paths, options):
    with pytest.raises(SettingsError, match="empty"):
        enlarge_files(paths, **options)


def test_a_named_file_that_is_no_picture_gets_a_warning():
    Path("notes.txt").write_text("hello")
    with pytest.warns(RuntimeWarning, match="notes.txt: passed over"):
        assert list(enlarge_files("notes.txt")) == []


@pytest.mark.parametrize("output", [None, "big"])
def test_changing_the_working_folder_in_the_loop_changes_nothing(tmp_path, monkeypatch, output):
    for number in range(12):
        picture(f"here/in/{number}.png", (200, 4))
        picture(f"there/in/{number}.png", (5, 5))
    monkeypatch.chdir("here")
    sizes = []
    for result in enlarge_files("in", model="fast", output=output):
        sizes += [size_of(result.source), size_of(result.output)]
        monkeypatch.chdir(tmp_path / "there")
    assert sizes == [(200, 4), (400, 8)] * 12
    assert (len(files(tmp_path / "here")), len(files(tmp_path / "there"))) == (24, 12)


def test_paths_and_a_model_file_mean_what_they_meant_at_the_call(tmp_path, monkeypatch):
    shutil.copy(resource("models/fast-2x.safetensors"), "mine.safetensors")
    results = enlarge_files([picture("a.png")], model="mine.safetensors")
    monkeypatch.chdir(picture("there/a.png").parent)
    assert [result.output for result in results] == [tmp_path / "a_2x.png"]


def test_absolute_paths_come_back_absolute(tmp_path):
    results = enlarge_files([picture("a.png"), picture(tmp_path / "b.png")], model="fast")
    assert {result.output for result in results} == {Path("a_2x.png"), tmp_path / "b_2x.png"}


@pytest.mark.parametrize("option", ["watch", "overwrite"])
def test_text_is_not_taken_for_true(option):
    with pytest.raises(SettingsError, match=option):
        enlarge_files(".", **{option: "false"})


@pytest.mark.parametrize(("dtype", "options"), [("u1", {}), ("f4", {}), ("u1", {"size": "9x9"})])
def test_an_array_past_the_limits_is_refused_before_it_is_copied(dtype, options):
    vast = np.broadcast_to(np.zeros((), dtype), (10**6, 10**6, 3))
    with pytest.raises(PictureError, match=r"limit|memory"):
        enlarge(vast, **options)


def test_an_image_past_the_limit_is_refused_before_it_is_loaded():
    with Image.open(picture("a.png", (3000, 3000))) as image:
        with pytest.raises(PictureError, match="limit"):
            enlarge(image, 16)
        assert image.tile


def test_a_preset_gives_options_and_keywords_win():
    Path("shop.toml").write_text('size = "40x40"\nfit = "pad"\nformat = "jpeg"\nmodel = "fast"')
    [result] = enlarge_files(picture("a.png"), preset="shop.toml", max_file_size="2KB")
    assert (result.output.suffix, result.output_size) == (".jpg", (40, 40))
    assert result.bytes <= 2000
    padded = enlarge(Image.open("a.png"), preset=Path("shop.toml"), background="red")
    assert (padded.size, padded.getpixel((0, 0))) == ((40, 40), (255, 0, 0))
    assert enlarge(Image.open("a.png"), 3, preset="shop.toml").size == (36, 24)
