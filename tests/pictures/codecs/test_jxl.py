import io
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.formats import FORMATS
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import write_picture
from neural_enlarge.settings import Settings
from tests.pictures.samples import (
    converted,
    difference,
    noise,
    packet,
    png_chunk,
    saved,
    smooth,
    stock_profile,
)

pyjpegxl = pytest.importorskip("pyjpegxl")

# Two frames of 2×2, black and then white, made by cjxl.
ANIMATION = bytes.fromhex(
    "ff0a0810c100028a4b0208029209000020004b12c58285241c00080292050038004b12c5828524d628603c007d0000"
)
# 2×2 in 16-bit PQ, every sample 40,000, made by cjxl.
HDR = bytes.fromhex(
    "0000000c4a584c200d0a870a00000014667479706a786c20000000006a786c20000000096a786c6c0a000000"
    "2d6a786c63ff0a0810013f0079f488c30100000020080201003c004b12c58285241a5000e00108880300"
)


def jxl(path, pixels, **options):
    path.write_bytes(
        pyjpegxl.encode_from_numpy(pixels, speed=pyjpegxl.EncoderSpeed.Thunder, **options)
    )
    return path


def decoded(path):
    return pyjpegxl.decode_to_numpy(path.read_bytes())


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("size", [(48, 32), (301, 7)])
def test_a_lossless_file_keeps_every_bit(tmp_path, channels, dtype, size):
    pixels = noise(channels, size, dtype)
    source = jxl(tmp_path / "a.jxl", pixels, lossless=True)
    header, picture = read_header(source), read_picture(source)
    assert (header.size, header.bytes_per_pixel) == (size, pixels[0, 0].nbytes)
    assert (header.lossless, picture.damage, picture.metadata.icc) == (True, 0, None)
    result, notes = converted(source)
    assert (result.suffix, notes) == (".jxl", ())
    assert np.array_equal(decoded(result)[1][::2, ::2], pixels)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_lossy_file_stays_lossy(tmp_path, channels):
    result, _ = converted(jxl(tmp_path / "a.jxl", smooth(channels)))
    assert not read_header(result).lossless
    assert read_picture(result).damage > 0
    assert difference(decoded(result)[1][::2, ::2], smooth(channels)) < 2


def test_every_quality_is_a_step(tmp_path):
    source = saved(tmp_path / "a.png", smooth(size=(96, 64)) // 2 + noise(size=(96, 64)) // 2)
    qualities = 1, 10, 30, 60, 90, 100
    sizes = [converted(source, format="jxl", quality=q)[0].stat().st_size for q in qualities]
    assert sizes == sorted(set(sizes))
    result, notes = converted(source, format="jxl", max_file_size=sizes[3])
    assert 0.85 * sizes[3] < result.stat().st_size <= sizes[3]
    assert "quality" in notes[0]


@pytest.mark.parametrize("options", [{}, {"quality": 90}])
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("space", ["p3", "srgb"])
def test_the_profile_and_metadata_go_there_and_back(tmp_path, space, channels, options):
    tags = Image.Exif()
    tags[271], tags[34853] = "Maker", {1: "N"}
    blocks = {"icc_profile": stock_profile(space), "exif": tags}
    described = packet('xmp:Rating="4"')
    source = saved(tmp_path / "a.webp", smooth(channels), lossless=True, xmp=described, **blocks)
    middle, notes = converted(source, format="jxl", dpi=300, metadata="no-location", **options)
    assert b"prof" not in middle.read_bytes()[:200]  # the profile has to be in the codestream
    back = Image.open(converted(middle, format="png")[0])
    assert (notes, back.info.get("icc_profile")) == (
        (),
        stock_profile("p3") if space == "p3" else None,
    )
    assert (back.getexif()[271], 34853 in back.getexif()) == ("Maker", False)
    assert b"Rating" in back.info["xmp"]
    assert back.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    assert difference(np.asarray(back)[::4, ::4], Image.open(source)) < 2


def test_a_repacked_jpeg_is_lossy_and_turned_once(tmp_path):
    tags = Image.Exif()
    tags[274] = 6
    jpeg = saved(io.BytesIO(), format="JPEG", exif=tags, quality=95).getvalue()
    (tmp_path / "a.jxl").write_bytes(pyjpegxl.jpeg_to_jxl(jpeg))
    header = read_header(tmp_path / "a.jxl")
    assert (header.size, header.lossless) == ((32, 48), False)
    result = Image.open(converted(tmp_path / "a.jxl", format="png")[0])
    assert result.getexif().get(274, 1) == 1
    assert difference(np.asarray(result)[::2, ::2], np.rot90(smooth(), -1)) < 2


def test_hdr_stays_hdr_as_png(tmp_path):
    (tmp_path / "a.jxl").write_bytes(HDR)
    result, (note,) = converted(tmp_path / "a.jxl")
    assert png_chunk(b"cICP", bytes([9, 16, 0, 1])) in result.read_bytes()
    assert (read_picture(result).frames[0][0, 0].tolist(), result.suffix) == ([40000] * 3, ".png")
    assert "saved as PNG" in note
    result, notes = converted(tmp_path / "a.jxl", format="jxl")
    assert decoded(result)[1].dtype == np.uint8
    assert ["16 bits" in notes[0], "no longer HDR" in notes[1]] == [True, True]


def test_linear_light_gets_the_usual_curve(tmp_path):
    picture = read_picture(jxl(tmp_path / "a.jxl", np.full((8, 8, 3), 0.2159, "f4"), lossless=True))
    level = picture.frames[0][0, 0, 0] / 257
    assert (round(level), picture.metadata.icc) == (128, None)


def test_a_grey_picture_under_a_colour_profile_can_be_written(tmp_path):
    picture = read_picture(saved(tmp_path / "a.png", smooth(1)))
    tagged = replace(picture, metadata=replace(picture.metadata, icc=stock_profile("p3")))
    write_picture(tagged, tmp_path / "a.jxl", FORMATS["jxl"], Settings())
    assert np.array_equal(decoded(tmp_path / "a.jxl")[1][..., 1:2], smooth(1))


def test_colour_under_clear_pixels_is_kept_when_alpha_is_data(tmp_path):
    pixels = np.dstack([smooth(), np.zeros((32, 48), np.uint8)])
    result, _ = converted(saved(tmp_path / "a.png", pixels), format="jxl", quality=80, alpha="data")
    assert np.array_equal(decoded(result)[1][::2, ::2], pixels)


def test_an_animation_says_what_it_loses(tmp_path):
    (tmp_path / "a.jxl").write_bytes(ANIMATION)
    picture = read_picture(tmp_path / "a.jxl")
    assert (picture.frames[0].min(), "last frame" in picture.notes[0]) == (255, True)


@pytest.mark.parametrize("options", [{}, {"lossless": True}, {"xmp": b"<a/>"}])
@pytest.mark.parametrize("share", [0.001, 0.1, 0.5, 0.9])
def test_a_cut_or_zeroed_file_is_refused(tmp_path, options, share):
    path = jxl(tmp_path / "a.jxl", noise(size=(96, 64)), **options)
    data = path.read_bytes()
    start = data[: max(int(len(data) * share), 3)]
    for damaged in start, start.ljust(len(data), b"\0"):
        path.write_bytes(damaged)
        with pytest.raises(PictureError, match=r"damaged|truncated|not a picture"):
            read_picture(path)


def test_a_build_without_it_says_so(tmp_path, monkeypatch):
    source = jxl(tmp_path / "a.jxl", smooth())
    monkeypatch.setitem(sys.modules, "pyjpegxl", None)
    with pytest.raises(PictureError, match="built without JPEG XL"):
        read_header(source)
