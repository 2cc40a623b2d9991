import hashlib
import io
import struct
from xml.dom import minidom

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, IptcImagePlugin, PngImagePlugin

from neural_enlarge.pictures.formats import FORMATS
from neural_enlarge.pictures.metadata import carrying, exif, tiff_tags
from neural_enlarge.pictures.picture import Metadata
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.settings import Settings
from tests.pictures.samples import converted, difference, jpeg_with, packet, saved, smooth

HOLDERS = ["png", "jpeg", "webp", "tiff", "avif"]
XMP = b"http://ns.adobe.com/xap/1.0/\0"
MAKER_NOTE = b"Nikon\0 taken in Atlantis"


def camera_exif():
    tags = Image.Exif()
    tags.update({271: "Acme", 274: 6, 282: 300, 283: 300, 296: 2})
    tags[34665] = {36867: "2020:01:02 03:04:05", 40962: 48, 40963: 32, 37500: MAKER_NOTE}
    tags[34853] = {1: "N", 2: (48.0, 51.0, 24.0), 18: "Atlantis datum"}
    return tags.tobytes()


def iptc_resources():
    records = {25: b"harbour", 90: b"Atlantis", 116: "© Ann".encode()}
    data = b"".join(struct.pack(">BBBH", 28, 2, n, len(v)) + v for n, v in records.items())
    thumbnail = b"8BIM\x04\x0c\0\0\0\0\0\x09STALE ONE\0"
    return thumbnail + b"8BIM\4\4\0\0" + struct.pack(">I", len(data)) + data + bytes(len(data) % 2)


@pytest.fixture
def photo(tmp_path):
    """A JPEG that tells its place in every block, and has stale previews in three."""
    extension = packet(
        'exif:GPSAreaInformation="Atlantis"', f"<crs:Look>{'edit' * 30_000}</crs:Look>"
    )
    name = hashlib.md5(extension).hexdigest().upper()
    main = packet(
        f'tiff:Orientation="6" exif:GPSLatitude="Atlantis" hdrgm:Version="STALE" '
        f'xmpNote:HasExtendedXMP="{name}" xmp:Rating="4"',
        "<exif:PixelXDimension>48</exif:PixelXDimension><photoshop:City>Atlantis</photoshop:City>"
        "<xmp:Thumbnails><rdf:Alt><rdf:li>STALE</rdf:li></rdf:Alt></xmp:Thumbnails>"
        "<Iptc4xmpExt:LocationShown><rdf:Bag><rdf:li>Atlantis</rdf:li></rdf:Bag>"
        "</Iptc4xmpExt:LocationShown>",
    )
    head = (
        b"http://ns.adobe.com/xmp/extension/\0" + name.encode() + struct.pack(">I", len(extension))
    )
    parts = [
        (0xE1, head + struct.pack(">I", at) + extension[at : at + 60_000])
        for at in range(0, len(extension), 60_000)
    ]
    return jpeg_with(
        tmp_path / "photo.jpg",
        (0xE1, camera_exif() + b"STALE thumbnail"),
        (0xE1, XMP + main),
        *parts,
        (0xED, b"Photoshop 3.0\0" + iptc_resources()),
        (0xFE, b"a comment"),
    )


@pytest.mark.parametrize("format", HOLDERS)
def test_metadata_survives_corrected(photo, format):
    result, notes = converted(photo, format=format)
    image, data = Image.open(result), result.read_bytes()
    tags = image.getexif()
    details = tags.get_ifd(34665)
    assert notes == ()
    assert (image.size, tags.get(274, 1), tags[271], tags[282]) == ((64, 96), 1, "Acme", 300)
    assert (details[40962], details[40963], details[36867]) == (64, 96, "2020:01:02 03:04:05")
    assert tags.get_ifd(34853)[2] == (48, 51, 24)
    minidom.parseString(image.info["xmp"])
    for kept in (b'xmp:Rating="4"', b'tiff:Orientation="1"', b"PixelXDimension>64<"):
        assert kept in image.info["xmp"]
    described = read_picture(result).metadata
    assert b"edit" * 30_000 in described.xmp + (described.extended_xmp or b"")
    assert "© Ann".encode() in (described.iptc or described.xmp)
    assert b"a comment" in data
    assert b"STALE" not in data
    assert b"hdrgm" not in image.info["xmp"].partition(b"Rating")[0]


def test_iptc_is_where_other_programs_look(photo):
    assert IptcImagePlugin.getiptcinfo(Image.open(converted(photo)[0]))[2, 25] == b"harbour"


@pytest.mark.parametrize("format", HOLDERS)
@pytest.mark.parametrize("via", ["jpeg", "png", "tiff", "webp"])
def test_no_location_cleans_every_block(photo, via, format):
    source = converted(photo, format=via)[0]
    assert b"Atlantis" in source.read_bytes()
    result, _ = converted(source, format=format, metadata="no-location")
    described = read_picture(result).metadata
    assert b"Atlantis" not in result.read_bytes() + (described.iptc or b"")
    tags = Image.open(result).getexif()
    assert (tags[271], 34853 in tags) == ("Acme", False)
    assert b"Rating" in described.xmp + (described.extended_xmp or b"")
    assert b"harbour" in (described.iptc or described.xmp + (described.extended_xmp or b""))


@pytest.mark.parametrize("format", HOLDERS)
def test_none_keeps_only_the_resolution(photo, format):
    result, _ = converted(photo, format=format, metadata="none")
    described = read_picture(result).metadata
    assert described.density == (300, 300, True)
    assert (described.xmp, described.iptc, described.text) == (None, None, ())
    assert b"Acme" not in result.read_bytes()


@pytest.mark.parametrize("metadata", ["all", "no-location"])
def test_deep_avif_has_the_same_metadata(photo, metadata):
    deep = (smooth(dtype=np.uint16),)
    result, _ = converted(photo, frames=deep, format="avif", metadata=metadata)
    tags = Image.open(result).getexif()
    assert (tags[271], tags[282], tags.get(274, 1)) == ("Acme", 300, 1)
    assert (b"Atlantis" in result.read_bytes()) == (metadata == "all")


@pytest.mark.parametrize("format", ["jpeg", "tiff"])
def test_a_maker_note_stays_at_the_offset_that_its_contents_assume(photo, format):
    data = converted(photo, format=format)[0].read_bytes()
    block = data[data.index(b"MM\0*") :]
    assert block.index(MAKER_NOTE) == camera_exif()[6:].index(MAKER_NOTE)


def test_png_text_and_raw_profiles(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("parameters", "a café, 東京 <b>", zip=True)
    text.add_text("exif:GPSLatitude", "Atlantis")
    text.add_text("exif:PixelXDimension", "48")
    for name, block in {"exif": camera_exif(), "8bim": iptc_resources(), "app9": b"x"}.items():
        text.add_text(f"Raw profile type {name}", f"\n{name}\n{len(block)}\n{block.hex()}\n", True)
    source = saved(tmp_path / "a.png", pnginfo=text)
    kept = Image.open(converted(source)[0])
    assert (kept.size, kept.text["parameters"]) == ((64, 96), "a café, 東京 <b>")
    assert (kept.text["exif:GPSLatitude"], kept.getexif()[274]) == ("Atlantis", 1)
    assert "exif:PixelXDimension" not in kept.text
    result, _ = converted(source, metadata="no-location")
    assert set(Image.open(result).text) == {"parameters", "Raw profile type iptc"}
    assert b"Atlantis" not in result.read_bytes() + read_picture(result).metadata.iptc
    moved = minidom.parseString(Image.open(converted(source, format="webp")[0]).info["xmp"])
    assert moved.getElementsByTagName("png:parameters")[0].firstChild.data == "a café, 東京 <b>"


@pytest.mark.parametrize("format", HOLDERS)
def test_pixels_that_are_not_square_keep_their_shape(tmp_path, format):
    tags = Image.Exif()
    tags[274] = 6
    source = saved(tmp_path / "fax.png", dpi=(200, 100), exif=tags)
    assert read_picture(converted(source, format=format)[0]).metadata.density[:2] == (100, 200)
    result, _ = converted(source, format=format, dpi=300)
    assert read_picture(result).metadata.density[:2] == (300, 600)


def test_the_resolution_asked_for_is_in_every_block(photo):
    image = Image.open(converted(photo, print="10x15cm", dpi=240)[0])
    assert (image.info["dpi"], image.getexif()[282]) == ((240, 240), 240)


def test_damaged_blocks_cost_only_themselves(tmp_path):
    broken = (
        (0xE1, b"Exif\0\0MM\0*\xff\xff\xff\xff"),
        (0xE1, XMP + b"<a exif:GPSLatitude='Atlantis'"),
    )
    result, notes = converted(jpeg_with(tmp_path / "a.jpg", *broken), metadata="no-location")
    assert difference(np.asarray(Image.open(result))[::2, ::2], smooth()) < 3
    assert notes == (carrying.DAMAGED_EXIF, carrying.DAMAGED_XMP)
    assert b"Atlantis" not in result.read_bytes()


def test_exif_too_long_for_jpeg_loses_only_its_longest_tags(tmp_path):
    tags = Image.Exif()
    tags.update({271: "Acme", 270: "x" * 70_000})
    result, notes = converted(saved(tmp_path / "a.png", exif=tags), format="jpeg")
    assert dict(Image.open(result).getexif()) == {271: "Acme"}
    assert "64 KB" in notes[0]


def test_a_format_without_metadata_says_so(photo):
    (note,) = converted(photo, format="tga")[1]
    assert note.endswith("camera details; captions and keywords; print resolution")


entries = st.dictionaries(
    st.integers(0, 30_000),
    st.builds(
        lambda kind, data: tiff_tags.Entry(kind, data * 8),
        st.integers(1, 12),
        st.binary(min_size=1, max_size=9),
    ),
    max_size=8,
)


@given(entries, entries, st.sampled_from("<>"), st.integers(16, 600), st.booleans())
def test_tag_directories_round_trip(main, details, order, note_offset, big):
    note = tiff_tags.Entry(7, MAKER_NOTE, note_offset)
    child = tiff_tags.Directory(order, details | {tiff_tags.MAKER_NOTE: note})
    packed, first = tiff_tags.pack(tiff_tags.Directory(order, main | {34665: child}), 16, big=big)
    data = tiff_tags.file_start(order, first, big).ljust(16, b"\0") + packed
    read = tiff_tags.TagReader(io.BytesIO(data)).read(first)[0]
    assert all(read.entries[tag][:2] == entry[:2] for tag, entry in main.items())
    assert all(read.child(34665).entries[tag][:2] == entry[:2] for tag, entry in details.items())
    assert read.child(34665).entries[tiff_tags.MAKER_NOTE] == note


@given(st.integers(0, 400), st.integers(0, 255), st.integers(0, 400), st.sampled_from(HOLDERS))
def test_damaged_metadata_never_raises_or_keeps_gps(at, value, cut, format):
    def damaged(block):
        return (block[:at] + bytes([value]) + block[at + 1 :])[: 100 + cut]

    source = Metadata(
        exif=damaged(camera_exif()[6:]),
        xmp=damaged(packet('tiff:Orientation="6"')),
        iptc=damaged(iptc_resources()[34:]),
    )
    cleaned, _ = carrying.for_result(source, (9, 9), Settings(metadata="no-location"))
    fitted, _ = carrying.for_format(cleaned, FORMATS[format])
    assert tiff_tags.GPS not in (exif.parse(fitted.exif) or ())
