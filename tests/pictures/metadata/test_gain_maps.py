"""Sources are made by libvips or byte by byte. libvips shows the results as an HDR screen would."""

import io
import struct
from dataclasses import replace

import numpy as np
import pillow_heif
import pytest
import pyvips
from PIL import Image

from neural_enlarge.pictures.formats import FORMATS
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import write_picture
from neural_enlarge.settings import Settings
from tests.pictures.samples import converted, image_of, packet, saved

GREY = np.full((64, 96, 3), 188, np.uint8)  # half of white's light
LAMP = np.zeros((32, 48, 1), np.uint8)
LAMP[:16, :24] = 255  # the top left quarter


def hdr(path):
    """Relative to the grey, so it is the gain."""
    image = pyvips.Image.uhdrload_buffer(path.read_bytes())
    return image.uhdr2scRGB().numpy()[..., 1] / 0.503


def quarters(gain):
    height, width = gain.shape
    return gain[height // 4 :: height // 2, width // 4 :: width // 2].ravel().tolist()


def about(*gains):
    return pytest.approx(gains, rel=0.03)


def ultra_hdr(path, low=1.0, orientation=1):
    image = pyvips.Image.new_from_array(GREY, interpretation="srgb").icc_transform("srgb").copy()
    blob = saved(io.BytesIO(), LAMP, format="JPEG", quality=95).getvalue()
    image.set_type(pyvips.GValue.blob_type, "gainmap-data", blob)
    curve = {"max-content-boost": 4, "min-content-boost": low, "gamma": 1}
    for name, value in (curve | {"offset-sdr": 0, "offset-hdr": 0}).items():
        image.set_type(pyvips.GValue.array_double_type, f"gainmap-{name}", [value] * 3)
    for name, value in {"min": 1, "max": 4}.items():
        image.set_type(pyvips.GValue.gdouble_type, f"gainmap-hdr-capacity-{name}", value)
    for name, value in {"gainmap-use-base-cg": 1, "orientation": orientation}.items():
        image.set_type(pyvips.GValue.gint_type, name, value)
    path.write_bytes(image.uhdrsave_buffer(Q=95))
    return path


def with_second_picture(path, xmp, **options):
    second = image_of(LAMP)
    second.encoderinfo = {"xmp": xmp, "quality": 95}
    return saved(path, GREY, format="MPO", save_all=True, append_images=[second], **options)


def apple_exif():
    """Tags 33 and 48 of the maker note, which here stand for a headroom of 3 stops."""
    entries = struct.pack(">HHHIIHHII4x4i", 2, 33, 10, 1, 44, 48, 10, 1, 52, 3, 2, 0, 1)
    tags = Image.Exif()
    tags[34665] = {37500: b"Apple iOS\0\0\1MM" + entries}
    return tags


@pytest.mark.parametrize("options", [{}, {"metadata": "none"}, {"max_file_size": "5KB"}])
def test_a_jpeg_stays_hdr_and_its_map_grows_with_it(tmp_path, options):
    source = ultra_hdr(tmp_path / "a.jpg")
    result, notes = converted(source, **options)
    assert quarters(hdr(source)) == about(4, 1, 1, 1)
    assert quarters(hdr(result)) == about(4, 1, 1, 1)
    assert not [note for note in notes if "quality" not in note]
    assert read_picture(result).gain_map.pixels.shape == (64, 96, 1)
    assert Image.open(result).size == (192, 128)


def test_the_map_is_turned_with_its_picture(tmp_path):
    result, _ = converted(ultra_hdr(tmp_path / "a.jpg", orientation=6))
    assert (hdr(result).shape, quarters(hdr(result))) == ((192, 128), about(1, 4, 1, 1))


@pytest.mark.parametrize("low", [0.5, 1, 2])
def test_the_map_follows_a_crop_and_leaves_padding_ordinary(tmp_path, low):
    picture, result = read_picture(ultra_hdr(tmp_path / "a.jpg", low)), tmp_path / "b.jpg"

    def gain_of(view, size):
        frame = np.full((size[1], size[0], 3), 188, np.uint8)
        shown = replace(picture, frames=(frame,)).showing([view])
        write_picture(shown, result, FORMATS["jpeg"], Settings())
        return hdr(result)

    row = gain_of((0.25, 0, 0.9, 1), (125, 128))[20]
    assert row[[5, 42, 54, 120]].tolist() == about(4, 4, low, low)
    column = gain_of((0, -0.25, 1, 1.25), (192, 192))[:, 20]
    assert column[[5, 30, 34, 90, 102, 157, 162]].tolist() == about(1, 1, 4, 4, low, low, 1)


def test_lightrooms_map_has_only_xmp_and_a_curve_for_each_colour(tmp_path):
    tops = "".join(f"<rdf:li>{stops}</rdf:li>" for stops in (1, 1.5, 2))
    described = packet(
        'xmlns:a="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:HDRCapacityMax="2" '
        'hdrgm:OffsetSDR="0" hdrgm:OffsetHDR="0"',
        f"<hdrgm:GainMapMax><rdf:Seq>{tops}</rdf:Seq></hdrgm:GainMapMax>",
    )
    result, notes = converted(with_second_picture(tmp_path / "a.jpg", described))
    shown = pyvips.Image.uhdrload_buffer(result.read_bytes())
    assert (tuple(shown.get("gainmap-max-content-boost")), notes) == (about(2, 2.83, 4), ())


def test_the_xmp_alone_describes_a_result_as_its_iso_block_does(tmp_path):
    result, _ = converted(ultra_hdr(tmp_path / "a.jpg", low=0.5))
    expected = quarters(hdr(result))
    result.write_bytes(result.read_bytes().replace(b"urn:iso", b"urn:old"))
    assert quarters(hdr(result)) == about(*expected)
    assert read_picture(result).gain_map.curves[0][:2] == (-1, 2)


def test_long_xmp_does_not_push_out_the_pointer_to_the_map(tmp_path):
    picture = read_picture(ultra_hdr(tmp_path / "a.jpg"))
    described = replace(picture.metadata, xmp=packet(f'dc:title="{"a" * 64_900}"'))
    write_picture(
        replace(picture, metadata=described), tmp_path / "b.jpg", FORMATS["jpeg"], Settings()
    )
    metadata = read_picture(tmp_path / "b.jpg").metadata
    assert (b"GainMap" in metadata.xmp, len(metadata.extended_xmp) > 64_900) == (True, True)


@pytest.mark.parametrize(
    ("stated", "gain"),
    [("", 8), ("<HDRGainMap:HDRGainMapHeadroom>3</HDRGainMap:HDRGainMapHeadroom>", 3)],
)
def test_apples_map_survives_without_its_maker_note(tmp_path, stated, gain):
    described = packet(
        "", f"<apdi:Type>urn:com:apple:photo:2020:aux:hdrgainmap</apdi:Type>{stated}"
    )
    source = with_second_picture(tmp_path / "a.jpg", described, exif=apple_exif())
    assert quarters(hdr(converted(source, metadata="no-location")[0])) == about(gain, 1, 1, 1)


def test_a_bad_map_costs_only_a_note(tmp_path):
    source = ultra_hdr(tmp_path / "a.jpg")
    data = source.read_bytes()
    for damaged in data[:-30], data[: data.rindex(b"\xff\xd8")]:
        source.write_bytes(damaged)
        result, notes = converted(source)
        assert "gain map" in notes[0]
        assert b"hdrgm" not in result.read_bytes()


def test_other_formats_say_that_they_lose_it(tmp_path):
    (note,) = converted(ultra_hdr(tmp_path / "a.jpg"), format="png")[1]
    assert "JPEG keeps it" in note


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def heif_with_map(path, is_apple):
    """Picture 1 is the photo and 2 the map. Item 3 is EXIF for Apple, and `tmap` otherwise."""
    is_avif, properties, payloads = path.suffix == ".avif", [], []
    for pixels in GREY.repeat(2, 0).repeat(2, 1), LAMP.repeat(2, 0).repeat(2, 1):
        file = io.BytesIO()
        if is_avif:
            image_of(pixels).save(file, "AVIF", quality=100, speed=10)
        else:
            pillow_heif.from_pillow(image_of(pixels)).save(file, quality=95)
        data = file.getvalue()
        for kind in b"av1C" if is_avif else b"hvcC", b"ispe":
            at = data.index(kind) - 4
            properties.append(data[at : at + int.from_bytes(data[at : at + 4])])
        payloads.append(data[data.index(b"mdat") + 4 :])
    if is_apple:
        payloads.append(b"\0\0\0\6" + apple_exif().tobytes())
        links = box(b"auxl", struct.pack(">3H", 2, 1, 1)) + box(
            b"cdsc", struct.pack(">3H", 3, 1, 1)
        )
    else:
        payloads.append(struct.pack(">5xB14I", 0x40, 0, 1, 3, 1, 0, 1, 3, 1, 1, 1, 0, 1, 0, 1))
        links = box(b"dimg", struct.pack(">4H", 3, 2, 1, 2))
    properties.append(box(b"auxC", bytes(4), b"urn:com:apple:photo:2020:aux:hdrgainmap\0"))
    uses = (
        struct.pack(">4xIHB2BHB", 2, 1, 2, 0x81, 2, 2, 2 + is_apple) + b"\x83\4\5"[: 2 + is_apple]
    )
    kinds = [b"av01" if is_avif else b"hvc1"] * 2 + [b"Exif" if is_apple else b"tmap"]
    entries = [
        box(b"infe", struct.pack(">B2xBH2x4sx", 2, n == 2, n, kind))
        for n, kind in enumerate(kinds, 1)
    ]

    def head(start):
        places = b""
        for number, payload in enumerate(payloads, 1):
            places += struct.pack(">H2xHII", number, 1, start, len(payload))
            start += len(payload)
        brand = b"avif" if is_avif else b"heic"
        return box(b"ftyp", brand, bytes(4), b"mif1miaf", brand, b"tmap" * (not is_apple)) + box(
            b"meta",
            bytes(4),
            box(b"hdlr", bytes(8), b"pict", bytes(13)),
            box(b"pitm", b"\0\0\0\0\0\1"),
            box(b"iloc", b"\0\0\0\0\x44\0\0\3", places),
            box(b"iinf", b"\0\0\0\0\0\3", *entries),
            box(b"iref", bytes(4), links),
            box(b"iprp", box(b"ipco", *properties), box(b"ipma", uses)),
        )

    path.write_bytes(head(len(head(0)) + 8) + box(b"mdat", *payloads))
    return path


@pytest.mark.parametrize(
    ("name", "is_apple"), [("a.heic", True), ("a.heic", False), ("a.avif", False)]
)
def test_heic_and_avif_give_their_map_to_a_jpeg(tmp_path, name, is_apple):
    result, notes = converted(heif_with_map(tmp_path / name, is_apple), format="jpeg")
    assert (notes, quarters(hdr(result))) == ((), about(8, 1, 1, 1))


@pytest.mark.parametrize(
    ("name", "most"),
    [("camera_jpeg/seine_sdr_gainmap_srgb.jpg", 2.42), ("icc/apple_gainmap_old.jpg", 8)],
)
def test_real_photos_stay_hdr(tmp_path, reference_data, name, most):
    (tmp_path / "a.jpg").write_bytes((reference_data / "formats" / name).read_bytes())
    result, notes = converted(tmp_path / "a.jpg")
    shown = pyvips.Image.uhdrload_buffer(result.read_bytes())
    assert (notes, shown.get("gainmap-max-content-boost")[0]) == ((), pytest.approx(most, 0.01))
    assert shown.uhdr2scRGB().max() > 1.5
