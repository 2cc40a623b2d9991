import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms

from neural_enlarge.pictures.colour import profiles
from neural_enlarge.pictures.reading import read_picture
from tests.pictures.samples import (
    converted,
    difference,
    image_of,
    png_chunk,
    png_file,
    saved,
    shown,
    smooth,
    stock_profile,
    tiff_file,
)

FORMATS = ["png", "jpeg", "webp", "tiff", "avif", "tga"]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("source_format", FORMATS[:-1])
def test_a_wide_gamut_picture_looks_the_same(tmp_path, source_format, format):
    source = saved(tmp_path / f"a.{source_format}", icc_profile=stock_profile("p3"))
    result, notes = converted(source, format=format, metadata="none")
    assert difference(shown(source), smooth()) > 4
    assert difference(shown(result)[::2, ::2], shown(source)) < 2
    if format == "tga":
        assert "sRGB" in notes[0]
    else:
        assert Image.open(result).info["icc_profile"] == stock_profile("p3")


@pytest.mark.parametrize("format", FORMATS)
def test_a_grey_profile_is_honoured(tmp_path, format):
    linear = profiles.of_gamma(1.0, profiles.SRGB_PRIMARIES, True)
    source = saved(tmp_path / "a.png", smooth(1), icc_profile=linear)
    assert difference(shown(converted(source, format=format)[0])[::2, ::2], shown(source)) < 1.5


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("colour_type", [0, 2])
def test_png_gamma_survives(tmp_path, format, colour_type):
    gamma = png_chunk(b"gAMA", struct.pack(">I", 100_000))
    source = tmp_path / "a.png"
    source.write_bytes(png_file((1, 1), 8, colour_type, [b"\x80" * (1 + colour_type)], gamma))
    result, _ = converted(source, format=format)
    if format == "png":
        assert gamma in result.read_bytes()
        assert b"iCCP" not in result.read_bytes()
    else:
        assert shown(result)[0, 0].tolist() == pytest.approx([188] * 3, abs=1)


def test_coded_primaries_become_a_profile(tmp_path):
    expected = shown(saved(tmp_path / "p3.png", icc_profile=stock_profile("p3")))
    rows = [row.tobytes() for row in smooth()]
    points = png_chunk(b"cICP", bytes([12, 13, 0, 1]))
    (tmp_path / "a.png").write_bytes(png_file((48, 32), 8, 2, rows, points))
    avif = saved(tmp_path / "a.avif", quality=100, subsampling="4:4:4").read_bytes()
    (tmp_path / "a.avif").write_bytes(avif.replace(b"nclx\0\1", b"nclx\0\x0c"))
    pillow_heif.from_pillow(image_of(smooth())).save(
        tmp_path / "a.heic", quality=-1, chroma=444, save_nclx_profile=True, color_primaries=12
    )
    for name in ("a.png", "a.avif", "a.heic"):
        result, _ = converted(tmp_path / name, format="tiff")
        assert difference(shown(result)[::2, ::2], expected) < 1


def test_hdr_stays_hdr_in_png_and_is_viewable_elsewhere(tmp_path):
    reference_white = np.full((8, 8, 3), 148, np.uint8)  # 203 cd/m² under PQ
    avif = saved(tmp_path / "a.avif", reference_white).read_bytes()
    (tmp_path / "a.avif").write_bytes(avif.replace(b"nclx\0\1\0\x0d", b"nclx\0\x09\0\x10"))
    result, _ = converted(tmp_path / "a.avif", format="png")
    assert png_chunk(b"cICP", bytes([9, 16, 0, 1])) in result.read_bytes()
    result, notes = converted(tmp_path / "a.avif", format="jpeg")
    assert 215 < shown(result).mean() < 235
    assert "HDR" in notes[0]


def test_a_camera_in_adobe_rgb_gets_the_profile_that_it_leaves_out(tmp_path):
    tags = Image.Exif()
    tags[34665] = {40961: 0xFFFF, 40965: {1: "R03"}}
    source = saved(tmp_path / "a.jpg", np.full((8, 8, 3), (200, 100, 50), np.uint8), exif=tags)
    result, _ = converted(source, metadata="none")
    assert shown(result)[0, 0].tolist() == pytest.approx([227, 100, 42], abs=2)


@pytest.mark.parametrize("format", ["jpeg", "tiff"])
@pytest.mark.parametrize("tagged", [True, False])
def test_cmyk_becomes_tagged_srgb(tmp_path, format, tagged):
    ink = Image.frombytes("CMYK", (48, 32), (smooth(4) // 2).tobytes())
    ink.save(tmp_path / "reference.tif", icc_profile=stock_profile("cmyk"))
    ink.save(tmp_path / f"a.{format}", icc_profile=stock_profile("cmyk") if tagged else None)
    result, notes = converted(tmp_path / f"a.{format}")
    assert difference(shown(result)[::2, ::2], shown(tmp_path / "reference.tif")) < 4
    assert Image.open(result).info["icc_profile"] == profiles.srgb()
    assert ("its profile" in notes[0]) == tagged


def test_cmyk_keeps_its_alpha_and_depth(tmp_path):
    ink = np.dstack([np.zeros((32, 48, 4), np.uint16), smooth(1, dtype=np.uint16)])
    pixels = read_picture(tiff_file(tmp_path / "a.tif", ink, 5, {338: [2]})).frames[0]
    assert pixels[..., :3].min() > 65000
    assert np.array_equal(pixels[..., 3], ink[..., 4])


@pytest.mark.parametrize("bits", [8, 16])
def test_lab_becomes_srgb(tmp_path, bits):
    spaces = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    lab = ImageCms.profileToProfile(image_of(smooth()), *spaces, outputMode="LAB")
    lab.save(tmp_path / "a.tif")
    if bits == 16:
        tiff_file(tmp_path / "a.tif", np.asarray(lab).astype(np.uint16) << 8, 8)
    result, notes = converted(tmp_path / "a.tif", format="jpeg")
    assert difference(shown(result)[::2, ::2], smooth()) < 2
    assert "Lab" in notes[0]


@pytest.mark.parametrize("format", ["jpeg", "png", "tiff"])
def test_a_damaged_or_unsuitable_profile_is_dropped_with_a_note(tmp_path, format):
    for profile in (b"not a profile", stock_profile("p3")[:300], stock_profile("cmyk")):
        result, notes = converted(saved(tmp_path / f"a.{format}", icc_profile=profile))
        assert not Image.open(result).info.get("icc_profile")
        assert "profile" in notes[0]


def test_our_srgb_profile_changes_no_colour(tmp_path):
    assert difference(shown(saved(tmp_path / "a.png", icc_profile=profiles.srgb())), smooth()) < 0.1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_cmyk_without_a_profile_has_true_black_and_neutral_greys(tmp_path, dtype):
    blacks = [(0, 0, 0, 255), (255, 255, 255, 0), (255, 255, 255, 255), (191, 173, 171, 229)]
    greys = [(0, 0, 0, black) for black in range(0, 256, 5)]
    ink = np.array([blacks + greys], dtype) * (np.iinfo(dtype).max // 255)
    (row,) = read_picture(tiff_file(tmp_path / "a.tif", ink, 5)).frames[0] >> 8 * (ink.itemsize - 1)
    assert row[:3].max() <= 1
    assert row[3].max() <= 6
    assert np.ptp(row[4:], axis=1).max() <= 2
    assert row[4].tolist() == [255] * 3
