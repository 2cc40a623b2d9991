"""The commands of docs/jobs.md give what that page says."""

import io
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pytest
import pyvips
from PIL import Image

from neural_enlarge.cli.main import main
from neural_enlarge.locations import resource
from neural_enlarge.pictures.header import read_header
from tests.pictures.metadata.test_gain_maps import ultra_hdr
from tests.test_examples import run_commands


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def photo(name, size=(32, 24), **options):
    Path(name).parent.mkdir(exist_ok=True)
    with Image.open(resource("sample.jpg")) as sample:
        sample.resize(size).save(name, **options)
    return Path(name)


def run(path, *more):
    """The page's commands for this path."""
    commands = [shlex.split(line) for line in run_commands("docs/jobs.md")]
    statuses = [main([*words, "--device", "cpu", *more]) for words in commands if words[1] == path]
    assert set(statuses) == {0}


def opened(path):
    return Image.open(io.BytesIO(Path(path).read_bytes()))


def test_shop():
    noise = np.random.default_rng(0).integers(0, 256, (1000, 2000, 3), np.uint8)
    photo("products/small.png", (300, 400))
    Image.fromarray(noise).save("products/large.bmp")
    run("products", "-m", "fast")
    for name in "small", "large":
        result = Path(f"products_2000x2000px/{name}.jpg")
        assert (opened(result).size, opened(result).getpixel((0, 0))) == ((2000, 2000), (255,) * 3)
        assert result.stat().st_size <= 1_000_000
    assert result.stat().st_size > 900_000


@pytest.mark.parametrize(
    ("mode", "size", "name"),
    [("RGBA", (20, 10), "a.png"), ("LA", (40, 40), "a.png"), ("RGBA", (80, 60), "a.tiff")],
)
def test_a_padded_cut_out_lies_on_the_background_in_any_format(mode, size, name, capsys):
    cut_out = Image.new(mode, size)
    cut_out.paste("white", (size[0] // 2, 0, *size))
    cut_out.save(name)
    options = "--size 40x40 --fit pad --background blue -m fast --device cpu -o out --json"
    assert main(["run", name, *options.split()]) == 0
    result = opened(*Path("out").glob("a*"))
    assert (result.mode, result.size) == ("RGB", (40, 40))
    found = [result.getpixel(point) for point in ((2, 0), (2, 20), (37, 20))]
    np.testing.assert_allclose(found, [(0, 0, 255), (0, 0, 255), (255, 255, 255)], atol=1)
    assert "transparent areas were filled with #0000ff" in capsys.readouterr().out


def test_prints():
    photo("holiday/wide.jpg", (300, 200))
    photo("holiday/tall.jpg", (200, 400))
    run("holiday", "-m", "pixels")
    assert opened("holiday_8x10in/wide.jpg").size == (3000, 2400)
    assert opened("holiday_8x10in/tall.jpg").size == (2400, 3000)
    padded = opened("holiday_A6/tall.jpg")
    assert (padded.size, padded.info["dpi"]) == ((1240, 1748), (300, 300))
    assert padded.getpixel((0, 900)) == (255, 255, 255)


def test_textures():
    photo("textures/wall.dds", pixel_format="DXT1")
    photo("bumps.png")
    run("textures")
    run("bumps.png")
    wall = opened("textures_2x/wall.dds")
    assert (wall.size, wall.pixel_format) == ((64, 48), "DXT1")
    lengths = np.linalg.norm(np.asarray(opened("bumps_2x.png")) / 127.5 - 1, axis=2)
    assert lengths == pytest.approx(1, abs=0.01)


def test_comics():
    with zipfile.ZipFile("book.cbz", "w") as book:
        for name in "2.jpg", "1.png":
            book.write(photo(name))
        book.writestr("ComicInfo.xml", "<a/>")
    run("book.cbz")
    with zipfile.ZipFile("book_2x.cbz") as book:
        assert book.namelist() == ["2.jpg", "1.png", "ComicInfo.xml"]
        assert Image.open(book.open("1.png")).size == (64, 48)


def test_hdr_and_jpeg_xl():
    ultra_hdr(photo("phone/a.jpg"))
    photo("a.jpg")
    run("phone")
    run("a.jpg")
    assert (
        pyvips.Image.uhdrload_buffer(Path("phone_2x/a.jpg").read_bytes()).uhdr2scRGB().max() > 1.5
    )
    header = read_header(Path("a_2x.jxl"))
    assert (header.format, header.size) == ("jxl", (64, 48))


def test_old_photos_and_pixel_art(capsys):
    photo("album/a.jpg")
    photo("sprite.png")
    run("album", "--json")
    run("sprite.png")
    assert '"model": "restore"' in capsys.readouterr().out
    assert opened("album_4x/a.jpg").size == (128, 96)
    repeated = opened("sprite.png").resize((128, 96), Image.Resampling.NEAREST)
    assert opened("sprite_4x.png").tobytes() == repeated.tobytes()
