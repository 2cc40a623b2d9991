import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures import notes
from neural_enlarge.pictures.codecs.png import reader
from neural_enlarge.pictures.reading import read_picture
from tests.pictures.samples import (
    converted,
    difference,
    image_of,
    noise,
    png_chunk,
    png_file,
    saved,
    shown,
    smooth,
    stock_profile,
)

P3 = png_chunk(b"iCCP", b"P3\0\0" + zlib.compress(stock_profile("p3")))


@pytest.fixture(params=["small", "large"])
def either_decoder(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(reader, "_SMALL_PIXELS", 0)


def png_with(folder, *chunks):
    path = folder / "a.png"
    path.write_bytes(png_file((48, 32), 8, 2, [row.tobytes() for row in smooth()], *chunks))
    return path


@pytest.mark.parametrize("colours", [2, 4, 16, 200])
def test_palettes_of_every_depth(tmp_path, either_decoder, colours):
    image_of(noise(4, (47, 31))).quantize(colours).save(tmp_path / "a.png")
    expected = Image.open(tmp_path / "a.png").convert("RGBA")
    assert difference(read_picture(tmp_path / "a.png").frames[0], expected) == 0


@pytest.mark.parametrize("missing", [1, 6, 12, 15, 20])
def test_a_file_with_every_pixel_may_lack_its_end(tmp_path, either_decoder, missing):
    source = png_with(tmp_path)
    source.write_bytes(source.read_bytes()[:-missing])
    assert difference(read_picture(source).frames[0], smooth()) == 0


def test_short_rows_are_refused(tmp_path, either_decoder):
    (tmp_path / "a.png").write_bytes(png_file((2, 3), 8, 0, [b"ab", b"cd"]))
    with pytest.raises(PictureError, match="truncated"):
        read_picture(tmp_path / "a.png")


@pytest.mark.parametrize("rest", [b"", bytes(500)], ids=["cut", "zeros"])
@pytest.mark.parametrize("before", [b"fcTL", b"fdAT"])
def test_an_animation_that_ends_between_frames_fails(tmp_path, before, rest):
    source = saved(tmp_path / "a.png", append_images=[image_of(noise())], save_all=True)
    data = source.read_bytes()
    source.write_bytes(data[: data.rindex(before) - 4] + rest)
    with pytest.raises(PictureError, match="truncated"):
        read_picture(source)


@pytest.mark.parametrize("format", ["png", "tiff"])
@pytest.mark.parametrize("points", [b"\2\2\0\1", b"\2\x0d\0\1", b"\0\0\0\1", b"\1\x0d\6\1", b"\1"])
def test_code_points_that_say_nothing_leave_the_profile_in_force(tmp_path, points, format):
    result, _ = converted(png_with(tmp_path, png_chunk(b"cICP", points), P3), format=format)
    assert Image.open(result).info["icc_profile"] == stock_profile("p3")
    assert b"cICP" not in result.read_bytes()


@pytest.mark.parametrize("depth", [8, 16])
def test_a_narrow_range_is_widened(tmp_path, depth):
    row = (np.array([5, 16, 126, 235, 250]) << depth - 8).astype(f">u{depth // 8}").tobytes()
    source = tmp_path / "a.png"
    source.write_bytes(png_file((5, 1), depth, 0, [row], png_chunk(b"cICP", b"\1\x0d\0\0")))
    result, _ = converted(source)
    assert (read_picture(result).frames[0][0, ::2, 0] >> depth - 8).tolist() == [
        0,
        0,
        128,
        255,
        255,
    ]
    assert png_chunk(b"cICP", b"\1\x0d\0\1") in result.read_bytes()


@pytest.mark.parametrize(
    ("chunk", "note"),
    [
        (P3[:-4] + bytes(4), notes.PROFILE_DROPPED),
        (png_chunk(b"iCCP", P3[8:-8] + bytes(4)), notes.PROFILE_DROPPED),
        (png_chunk(b"eXIf", b"MM\0*")[:-4] + bytes(4), notes.METADATA_DROPPED),
        (png_chunk(b"zTXt", b"Author\0\0junk"), notes.METADATA_DROPPED),
        (png_chunk(b"caBX", b"jumb c2pa"), notes.CREDENTIALS_DROPPED),
    ],
    ids=["chunk checksum", "profile checksum", "EXIF", "text", "C2PA"],
)
def test_what_cannot_be_kept_is_told(tmp_path, chunk, note):
    result, told = converted(png_with(tmp_path, chunk))
    assert told == (note,)
    assert difference(shown(result)[::2, ::2], smooth()) == 0


def test_the_offset_and_the_size_of_a_pixel_follow_the_picture(tmp_path):
    def chunks(x, y, side):
        return png_chunk(b"oFFs", struct.pack(">iix", x, y)), png_chunk(
            b"sCAL", b"\1%b\0%b" % (side, side)
        )

    result, _ = converted(png_with(tmp_path, *chunks(5, -7, b"0.5")))
    assert b"".join(chunks(10, -14, b"0.25")) in result.read_bytes()


def test_a_chunk_whose_name_is_damaged_is_passed_over(tmp_path):
    source = png_with(tmp_path, png_chunk(b"tEXt", b"Title\0x").replace(b"tEXt", b"t\5Xt"))
    assert difference(read_picture(source).frames[0], smooth()) == 0
