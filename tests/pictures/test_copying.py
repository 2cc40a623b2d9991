import io
import struct

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from neural_enlarge.pictures.copying import copy_picture
from neural_enlarge.pictures.formats import choose_format
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.settings import Settings
from tests.pictures.samples import image_of, jpeg_with, noise, packet, saved

SECRET = b"uncropped"
THUMBNAIL = b"\xff\xd8\xff\xfe\0\x0b" + SECRET + b"\xff\xd9"
XMP = packet('xmp:Rating="4"', "<xmp:Thumbnails><rdf:li>uncropped</rdf:li></xmp:Thumbnails>")


def exif_with_thumbnail(orientation=1):
    first = struct.pack(">HHHIH2xHHI4sI", 2, 274, 3, 1, orientation, 315, 2, 4, b"Ann", 38)
    second = struct.pack(">HHHIIHHIII", 2, 513, 4, 1, 68, 514, 4, 1, len(THUMBNAIL), 0)
    return b"Exif\0\0MM\0*\0\0\0\x08" + first + second + THUMBNAIL


def copied(source):
    picture, target = read_picture(source), source.with_name("result")
    copy_picture(picture, source, target, choose_format(picture.header, Settings()), Settings())
    assert np.array_equal(read_picture(target).frames, picture.frames)
    return target.read_bytes()


@pytest.mark.parametrize("format", ["jpeg", "png", "webp", "tiff", "avif", "gif", "bmp", "tga"])
def test_a_file_without_previews_is_copied_byte_for_byte(tmp_path, format):
    tags = Image.Exif()
    tags[315] = "Ann"
    source = saved(tmp_path / f"a.{format}", noise(), exif=tags, xmp=packet(), progressive=True)
    assert copied(source) == source.read_bytes()


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("format", ["jpeg", "png", "webp"])
def test_thumbnails_go_and_the_pixels_and_the_rest_stay(tmp_path, format, orientation):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode())
    blocks = {"exif": exif_with_thumbnail(orientation), "xmp": XMP, "pnginfo": text}
    source = saved(tmp_path / f"a.{format}", noise(), **blocks)
    assert source.read_bytes().count(SECRET) == 2
    data = copied(source)
    assert SECRET not in data
    image = Image.open(io.BytesIO(data))
    assert (image.getexif()[315], b"Rating" in image.info["xmp"]) == ("Ann", True)


@pytest.mark.parametrize(
    "segment",
    [
        (0xE0, b"JFIF\0\1\1\0\0\1\0\1\3\1" + SECRET),
        (0xE0, b"JFXX\0\x13\3\1" + SECRET),
        (0xED, b"Photoshop 3.0\0" + b"8BIM\x04\x0c\0\0\0\0\0\x09" + SECRET + b"\0"),
        (0xE4, b"a maker's own\0" + THUMBNAIL),
        (0xEB, b"JP\0\1 jumb c2pa " + SECRET),
        (0xE1, b"Exif\0\0damaged" + THUMBNAIL),
    ],
    ids=["JFIF", "JFXX", "Photoshop", "unknown", "C2PA", "damaged EXIF"],
)
def test_a_jpeg_loses_a_preview_in_any_segment(tmp_path, segment):
    assert SECRET not in copied(jpeg_with(tmp_path / "a.jpg", segment))


@pytest.mark.parametrize("format", ["jpeg", "png"])
def test_what_an_editor_left_after_the_end_goes(tmp_path, format):
    source = saved(tmp_path / f"a.{format}")
    source.write_bytes(source.read_bytes() + SECRET)
    assert SECRET not in copied(source)


@pytest.mark.parametrize("is_gain_map", [False, True])
def test_a_second_picture_stays_only_if_it_is_a_gain_map(tmp_path, is_gain_map):
    second = image_of(noise(1))
    second.encoderinfo = {"xmp": packet('hdrgm:Version="1.0"')} if is_gain_map else {}
    source = saved(tmp_path / "a.jpg", format="MPO", save_all=True, append_images=[second])
    assert Image.open(io.BytesIO(copied(source))).format == ("MPO" if is_gain_map else "JPEG")


def test_a_turned_avif_loses_its_thumbnail(tmp_path):
    turned = exif_with_thumbnail(6)[6:]
    plain = turned.replace(b"\x01\x12", b"\x01\x13")  # Pillow would act on the tag as it saves
    source = saved(tmp_path / "a.avif", exif=plain)
    source.write_bytes(source.read_bytes().replace(plain, turned))
    assert SECRET in source.read_bytes()
    picture, target = read_picture(source), tmp_path / "result"
    copy_picture(picture, source, target, choose_format(picture.header, Settings()), Settings())
    assert SECRET not in target.read_bytes()


def test_a_tiff_loses_its_reduced_copy(tmp_path):
    small = image_of(noise(3, (6, 4)))
    small.encoderinfo = {"tiffinfo": {254: 1}}
    source = saved(tmp_path / "a.tif", append_images=[small])
    assert Image.open(io.BytesIO(copied(source))).n_frames == 1


def test_a_preview_in_a_maker_note_is_blanked(tmp_path):
    tags = Image.Exif()
    tags[34665] = {37500: b"Maker\0" + THUMBNAIL + b"lens"}
    data = copied(saved(tmp_path / "a.jpg", exif=tags))
    assert b"Maker\0" + bytes(len(THUMBNAIL)) + b"lens" in data


def test_a_tga_loses_its_thumbnail(tmp_path):
    data = saved(tmp_path / "a.tga").read_bytes()[:-26]
    extension = struct.pack("<H41s443xI5x", 495, b"Ann", len(data) + 495)
    footer = struct.pack("<I4x", len(data)) + b"TRUEVISION-XFILE.\0"
    (tmp_path / "a.tga").write_bytes(data + extension + b"\3\1" + SECRET + footer)
    assert read_picture(tmp_path / "a.tga").metadata.text == (("Author", "Ann"),)
    assert SECRET not in copied(tmp_path / "a.tga")


@pytest.mark.parametrize("name", ["GImage:Data", "crs:Look"])
def test_extended_xmp_goes_only_if_it_holds_a_picture(tmp_path, name):
    extension, digest = packet(f'{name}="uncropped"'), "A" * 32
    main = b"http://ns.adobe.com/xap/1.0/\0" + packet(f'xmpNote:HasExtendedXMP="{digest}"')
    head = b"http://ns.adobe.com/xmp/extension/\0%b" % digest.encode()
    rest = head + struct.pack(">II", len(extension), 0) + extension
    source = jpeg_with(tmp_path / "a.jpg", (0xE1, main), (0xE1, rest))
    if name == "crs:Look":
        assert copied(source) == source.read_bytes()
    else:
        assert SECRET not in copied(source)


@pytest.mark.parametrize(("format", "length"), [("jpeg", 2), ("png", 12)])
def test_a_file_without_its_end_gets_one(tmp_path, format, length):
    whole = (source := saved(tmp_path / f"a.{format}", noise())).read_bytes()
    source.write_bytes(whole[:-length])
    assert copied(source).endswith(whole[-length:])


def test_a_png_loses_a_chunk_with_a_wrong_checksum(tmp_path):
    whole = (source := saved(tmp_path / "a.png", noise())).read_bytes()
    source.write_bytes(whole[:33] + b"\0\0\0\2iCCPa\0sum!" + whole[33:])
    Image.open(io.BytesIO(copied(source))).load()
