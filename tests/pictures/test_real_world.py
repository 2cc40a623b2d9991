"""Files with the habits of particular cameras, phones and editors."""

import re
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.reading import read_picture
from tests.pictures.samples import (
    converted,
    difference,
    image_of,
    jpeg_with,
    noise,
    packet,
    saved,
    smooth,
    tiff_file,
)

FACE = {"x": 0.25, "y": 0.375, "w": 0.125, "h": 0.25}


def face_tag(as_elements):
    def structure(name, prefix, fields):
        if as_elements:
            inside = "".join(f"<{prefix}:{k}>{v}</{prefix}:{k}>" for k, v in fields.items())
            return f'<mwg-rs:{name} rdf:parseType="Resource">{inside}</mwg-rs:{name}>'
        return (
            f"<mwg-rs:{name} " + " ".join(f'{prefix}:{k}="{v}"' for k, v in fields.items()) + "/>"
        )

    canvas = structure("AppliedToDimensions", "stDim", {"w": 48, "h": 32})
    return packet(elements=canvas + structure("Area", "stArea", FACE))


def numbers(path, prefix):
    found = re.findall(rf'{prefix}:(\w+)(?:="|>)([\d.]+)', Image.open(path).info["xmp"].decode())
    return {name: float(value) for name, value in found}


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("name", "as_elements"), [("a.jpg", False), ("a.heic", True)])
def test_a_face_tag_stays_on_the_face(tmp_path, name, as_elements, orientation):
    pixels = np.zeros((32, 48, 3), np.uint8)
    pixels[8:16, 9:15] = 255
    tags = Image.Exif()
    tags[274] = orientation
    image = pillow_heif.from_pillow(image_of(pixels)) if name == "a.heic" else image_of(pixels)
    image.save(tmp_path / name, exif=tags.tobytes(), xmp=face_tag(as_elements))
    result, _ = converted(tmp_path / name)
    shown = ImageOps.exif_transpose(Image.open(result))
    left, top, right, bottom = shown.convert("L").point(lambda level: level > 128).getbbox()
    area = numbers(result, "stArea")
    assert numbers(result, "stDim") == {"w": shown.width, "h": shown.height}
    assert (area["x"] * shown.width, area["w"] * shown.width) == ((left + right) / 2, right - left)
    assert (area["y"] * shown.height, area["h"] * shown.height) == (
        (top + bottom) / 2,
        bottom - top,
    )


def test_a_photo_sphere_keeps_its_field_of_view(tmp_path):
    view = {
        "CroppedAreaImageWidthPixels": 48, "FullPanoWidthPixels": 100, "CroppedAreaLeftPixels": 7,
        "CroppedAreaImageHeightPixels": 32, "FullPanoHeightPixels": 50, "CroppedAreaTopPixels": 9,
    }  # fmt: skip
    described = packet(" ".join(f'GPano:{name}="{value}"' for name, value in view.items()))
    result, _ = converted(saved(tmp_path / "a.jpg", xmp=described))
    assert numbers(result, "GPano") == {name: 2 * value for name, value in view.items()}


@pytest.mark.parametrize("name", ["LRFTargetLat", "LRFTargetLon", "HomeLng", "GpsLongtitude"])
def test_no_location_removes_what_drones_record(tmp_path, name):
    described = packet(f'drone-dji:{name}="48.85" drone-dji:GimbalYawDegree="12" crs:Latent="3"')
    result, _ = converted(saved(tmp_path / "a.jpg", xmp=described), metadata="no-location")
    assert numbers(result, "(?:drone-dji|crs)") == {"GimbalYawDegree": 12, "Latent": 3}


@pytest.mark.parametrize("format", ["png", "webp", "avif"])
def test_a_cameras_adobe_rgb_mark_means_nothing_after_an_export(tmp_path, format):
    tags = Image.Exif()
    tags[34665] = {40961: 0xFFFF, 40965: {1: "R03"}}
    result, _ = converted(saved(tmp_path / f"a.{format}", exif=tags))
    assert not Image.open(result).info.get("icc_profile")


@pytest.mark.parametrize("has_end_marker", [True, False])
def test_a_samsung_trailer_may_stand_for_the_end_marker(tmp_path, has_end_marker):
    clean = saved(tmp_path / "clean.jpg", noise())
    block = b"\0\0\x30\x0a\x10\0\0\0MotionPhoto_Data\xff\x02\xff\xc0"
    table = struct.pack("<4sII2xHII", b"SEFH", 106, 1, 0x0A30, len(block), len(block))
    data = clean.read_bytes()[: None if has_end_marker else -2] + block + table
    (tmp_path / "a.jpg").write_bytes(data + struct.pack("<I4s", len(table), b"SEFT"))
    picture = read_picture(tmp_path / "a.jpg")
    assert difference(picture.frames[0], Image.open(clean)) == 0
    assert picture.notes == ("the attached video was left out",)
    (tmp_path / "a.jpg").write_bytes(data[: len(data) // 2])
    with pytest.raises(PictureError, match="truncated"):
        read_picture(tmp_path / "a.jpg")


def test_photoshop_layers_and_paths_are_not_dropped_silently(tmp_path):
    path = b"8BIM\x07\xd0\x06Path 1\0" + struct.pack(">I", 26) + bytes(26)
    photo = jpeg_with(tmp_path / "a.jpg", (0xED, b"Photoshop 3.0\0" + path))
    assert path in converted(photo)[0].read_bytes()
    result, notes = converted(saved(tmp_path / "a.tif", tiffinfo={34377: path, 37724: b"Adobe"}))
    assert "layers" in notes[0]
    assert Image.open(result).getexif()[34377] == path
    assert 37724 not in Image.open(result).getexif()


@pytest.mark.parametrize("is_alpha", [True, False])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_lab_with_a_fourth_channel(tmp_path, dtype, is_alpha):
    spaces = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    lab = np.asarray(ImageCms.profileToProfile(image_of(smooth()), *spaces, outputMode="LAB"))
    fourth, shift = noise(1, dtype=dtype), 8 * (dtype == np.uint16)
    samples = np.dstack([lab.astype(dtype) << shift, fourth])
    (pixels,) = read_picture(
        tiff_file(tmp_path / "a.tif", samples, 8, {338: [2 * is_alpha]})
    ).frames
    assert difference(pixels[..., :3] >> shift, smooth()) < 2
    assert np.array_equal(pixels[..., 3:], fourth[..., : int(is_alpha)])


@pytest.mark.parametrize(
    ("alpha_bits", "top_bits", "alpha"),
    [(1, (1, 1), []), (1, (0, 0), []), (0, (1, 0), []), (1, (1, 0), [255, 0])],
)
def test_a_16_bit_tga_is_not_invisible(tmp_path, alpha_bits, top_bits, alpha):
    red = (bit << 15 | 31 << 10 for bit in top_bits)
    (tmp_path / "a.tga").write_bytes(struct.pack("<xxB9xHHBB2H", 2, 2, 1, 16, alpha_bits, *red))
    (row,) = read_picture(tmp_path / "a.tga").frames[0]
    assert (row[:, :3].tolist(), row[:, 3:].ravel().tolist()) == ([[255, 0, 0]] * 2, alpha)


@pytest.mark.parametrize("format", ["same", "png"])
def test_a_gif_keeps_its_comment_and_xmp(tmp_path, format):
    comment = "© Müller " * 40
    source = saved(
        tmp_path / "a.gif", comment=comment.encode("latin-1"), append_images=[image_of(noise())]
    )
    described = packet('xmp:Rating="4" photoshop:City="Atlantis"')
    block = b"!\xff\x0bXMP DataXMP" + described + b"\1" + bytes(range(255, -1, -1)) + b"\0"
    source.write_bytes(source.read_bytes()[:-1] + block + b";")
    result, _ = converted(source, format=format)
    image = Image.open(result)
    assert (image.info.get("Comment") or image.info["comment"].decode()) == comment
    assert (image.n_frames, read_picture(result).metadata.xmp) == (2, described)
    data = converted(source, format=format, metadata="no-location")[0].read_bytes()
    assert (b"Rating" in data, b"Atlantis" in data) == (True, False)


def test_iptc_that_has_no_place_in_xmp_is_told(tmp_path):
    contact = b"8BIM\4\4\0\0\0\0\0\x08\x1c\2\x76\0\3Ann"
    source = jpeg_with(tmp_path / "a.jpg", (0xED, b"Photoshop 3.0\0" + contact))
    assert converted(source, format="png")[1] == ()
    assert "IPTC" in converted(source, format="webp")[1][0]


def test_a_format_or_extension_that_was_not_asked_for_is_told(tmp_path):
    photo, misnamed = tmp_path / "a.heic", saved(tmp_path / "a.png", format="JPEG")
    pillow_heif.from_pillow(image_of(smooth())).save(photo)
    assert converted(photo)[1] == ("saved as JPEG: HEIC can be read, but not written",)
    assert converted(misnamed)[1] == ("named .jpg, not .png: the file is really JPEG",)
    assert converted(misnamed.rename(tmp_path / "and so on..."))[1] == ()
    assert converted(photo, format="png")[1] == converted(saved(tmp_path / "a.JPEG"))[1] == ()


def test_a_tiff_may_overstate_its_only_strip(tmp_path):
    strips = {278: [64], 279: [64 * 48 * 3]}
    picture = read_picture(tiff_file(tmp_path / "a.tif", noise(), 2, strips))
    assert difference(picture.frames[0], noise()) == 0
