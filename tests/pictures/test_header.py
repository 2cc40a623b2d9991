import struct
import sys

import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.reading import read_picture
from tests.pictures.samples import image_of, jpeg_with, noise, png_file, saved, smooth, tiff_file

FORMATS = ["png", "jpeg", "webp", "tiff", "avif", "bmp", "tga", "gif", "dds", "heic"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The bytes of a 48×32 picture, with EXIF where it fits, in each format."""
    path = tmp_path_factory.mktemp("formats") / "picture"
    tags = Image.Exif()
    tags[271] = "Maker"
    tags.get_ifd(34665)[40962] = 48
    found = {
        name: saved(path, noise(), format=name, exif=tags).read_bytes() for name in FORMATS[:-1]
    }
    pillow_heif.from_pillow(image_of(noise())).save(path)
    return found | {"heic": path.read_bytes()}


@pytest.mark.parametrize("name", ["a.JPG", "a.png", "no extension"])
@pytest.mark.parametrize("format", FORMATS)
def test_content_decides_and_trailing_bytes_do_no_harm(tmp_path, files, format, name):
    path = tmp_path / name
    path.write_bytes(files[format] + b"\0\1trailing bytes from a phone")
    header = read_header(path)
    assert (header.format, header.sizes, header.bits) == (format, ((48, 32),), 8)
    assert header.lossless == (format not in ("jpeg", "webp", "avif", "heic"))
    picture = read_picture(path, header)
    assert picture.frames[0].shape == (32, 48, 3)
    assert (picture.damage == 0) == header.lossless


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("format", FORMATS)
def test_a_truncated_file_fails(tmp_path, files, format, share):
    path = tmp_path / f"a.{format}"
    path.write_bytes(files[format][: int(len(files[format]) * share)])
    with pytest.raises(PictureError, match="truncated" if share > 0.1 else "truncated|damaged"):
        read_picture(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", FORMATS)
@given(changes=st.dictionaries(st.integers(0, 700), st.integers(0, 255), min_size=1, max_size=6))
def test_a_corrupt_file_is_read_or_fails_plainly(tmp_path_factory, files, format, changes):
    data = bytearray(files[format])
    for at, value in changes.items():
        data[at % len(data)] = value
    path = tmp_path_factory.getbasetemp() / f"corrupt.{format}"
    path.write_bytes(data)
    try:
        header = read_header(path)
        if header.size[0] * header.size[1] < 10**6:
            assert read_picture(path, header).frames[0].ndim == 3
    except PictureError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jpg", b"", "empty"),
        ("a.JPG", b"<html>404 Not Found</html>", "not a picture"),
        ("a.psd", b"8BPS\0\1", "PSD"),
        ("a.jpg", b"%PDF-1.7", "PDF"),
        ("a", b'<?xml version="1.0"?>\n<!-- drawn -->\n<svg xmlns="x">', "SVG"),
        ("a.tif", b"II*\0\x10\0\0\0CR\x02\0", "RAW"),
        ("a.heic", b"\0\0\0\x18ftypcrx \0\0\0\1", "RAW"),
        ("a.raf", b"FUJIFILMCCD-RAW ", "RAW"),
        ("a.ico", b"\0\0\1\0", "icon"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(PictureError, match=cause):
        read_header(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", b"BMW service history, 2019 to 2024"),
        ("empty", b""),
        ("clip.mp4", b"\0\0\0\x18ftypmp42\0\0\0\0isommp42"),
        ("sound.wav", b"RIFF\0\0\0\0WAVEfmt "),
        ("page.html", b"<!DOCTYPE html><html><svg >"),
    ],
)
def test_other_files_are_passed_over(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_header(tmp_path / name) is None


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("a.tif", {50706: [1]}),
        ("a.tif", {262: [32803]}),
        ("a.tif", {254: [1], 330: [8]}),
        ("a.NEF", {}),
    ],
)
def test_a_raw_file_is_not_taken_for_its_thumbnail(tmp_path, name, tags):
    with pytest.raises(PictureError, match="RAW"):
        read_header(tiff_file(tmp_path / name, smooth(), 2, tags))


def test_sensor_data_in_a_subdirectory_marks_a_raw_file(tmp_path):
    path = tiff_file(tmp_path / "a.tif", smooth(), 2, {330: [0]})
    tiff_file(path, smooth(), 2, {330: [path.stat().st_size]})
    path.write_bytes(path.read_bytes() + struct.pack("<HHHII4x", 1, 262, 3, 1, 32803))
    with pytest.raises(PictureError, match="RAW"):
        read_header(path)


def test_a_vanished_file_fails_by_cause(tmp_path):
    with pytest.raises(PictureError, match="No such file"):
        read_picture(tmp_path / "gone.png")


def test_a_huge_size_is_known_without_decoding(tmp_path):
    (tmp_path / "a.png").write_bytes(png_file((90_000, 80_000), 8, 2, [b""]))
    assert read_header(tmp_path / "a.png").size == (90_000, 80_000)


def test_stray_bytes_between_jpeg_segments_are_passed_over(tmp_path):
    clean = read_picture(saved(tmp_path / "clean.jpg")).frames[0]
    path = jpeg_with(tmp_path / "a.jpg", (0xFE, b"hello"))
    path.write_bytes(path.read_bytes().replace(b"hello", b"hello\0\0\xff\xff"))
    assert (read_picture(path).frames[0] == clean).all()


def test_a_build_without_heic_says_so(tmp_path, files, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    (tmp_path / "a.heic").write_bytes(files["heic"])
    with pytest.raises(PictureError, match="built without HEIC; export"):
        read_header(tmp_path / "a.heic")
