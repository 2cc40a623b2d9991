"""Whatever counts in pixels still means the same spot, after turning, enlarging and cropping."""

import re
import struct
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from neural_enlarge.pictures.formats import FORMATS
from neural_enlarge.pictures.metadata import carrying, exif
from neural_enlarge.pictures.metadata.tiff_tags import EXIF, Directory, Entry
from neural_enlarge.pictures.picture import Metadata
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import write_picture
from neural_enlarge.settings import Settings
from tests.pictures.samples import converted, packet, saved

MARK = np.zeros((32, 48, 3), np.uint8)
MARK[8:16, 18:24] = 255  # 6×8 around (21, 12)
MARGINS = {"whole": (0, 0), "cropped": (-4, -2), "padded": (6, 0)}


def reframed(source, margins, format="png"):
    """Twice the size, with margins added or cut off. Gives the result, and where the mark is."""
    picture, (across, down) = read_picture(source), margins
    height, width = picture.frames[0].shape[:2]
    box = -across, -down, width + across, height + down
    frame = np.asarray(Image.fromarray(picture.frames[0]).crop(box)).repeat(2, 0).repeat(2, 1)
    picture = replace(picture, frames=(frame,)).showing([np.divide(box, (width, height) * 2)])
    write_picture(picture, source.with_name("result"), FORMATS[format], Settings())
    result = Image.open(source.with_name("result"))
    left, top, right, bottom = result.getbbox() or (0, 0, 0, 0)
    return result, ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)


def tagged(path, orientation, details, **options):
    tags = Image.Exif()
    tags.update({274: orientation, 34665: details} if details else {274: orientation})
    return saved(path, MARK, exif=tags, **options)


def with_xmp(path, orientation, attributes="", elements=""):
    text = PngInfo()
    text.add_itxt("XML:com.adobe.xmp", packet(attributes, elements).decode())
    return tagged(path, orientation, None, pnginfo=text)


def values(image, name):
    found = re.findall(rf'{name}(?:="|>)([-\d./, ]+)', image.info["xmp"].decode())
    return [float(Fraction(number)) for text in found for number in text.split(",")]


@pytest.mark.parametrize("margins", MARGINS.values(), ids=MARGINS)
@pytest.mark.parametrize("orientation", [1, 2, 6, 7])
class TestEveryPlacement:
    def test_exif(self, tmp_path, orientation, margins):
        details = {37396: (21, 12, 6, 8), 41492: (21, 12), 41486: 1000.5, 41487: 3000.0}
        result, mark = reframed(tagged(tmp_path / "a.png", orientation, details), margins)
        details = result.getexif().get_ifd(34665)
        assert (details[37396], details[41492]) == (mark, mark[:2])
        assert (details[41486], details[41487]) == (
            (6000, 2001) if orientation > 4 else (2001, 6000)
        )

    def test_xmp_regions(self, tmp_path, orientation, margins):
        regions = (
            f'<mwg-rs:Area stArea:x="{21 / 48}" stArea:y="0.375" stArea:w="0.125" stArea:h="0.25"/>'
            '<MPRI:Regions><rdf:Bag><rdf:li MPReg:Rectangle="0.375, 0.25, 0.125, 0.25"/>'
            "</rdf:Bag></MPRI:Regions>"
            '<Iptc4xmpExt:RegionBoundary Iptc4xmpExt:rbUnit="pixel" Iptc4xmpExt:rbX="18" '
            'Iptc4xmpExt:rbY="8" Iptc4xmpExt:rbW="6" Iptc4xmpExt:rbH="8"/>'
            "<exif:SubjectLocation><rdf:Seq><rdf:li>21</rdf:li><rdf:li>12</rdf:li></rdf:Seq>"
            "</exif:SubjectLocation>"
        )
        result, mark = reframed(with_xmp(tmp_path / "a.png", orientation, "", regions), margins)
        (x, y, width, height), sides = mark, result.size * 2
        corner = x - width / 2, y - height / 2, width, height
        assert np.multiply(values(result, "stArea:."), sides) == pytest.approx(mark, abs=0.01)
        assert np.multiply(values(result, "Rectangle"), sides) == pytest.approx(corner, abs=0.01)
        assert values(result, "rb[XYWH]") == pytest.approx(corner)
        assert values(result, "<rdf:li") == [x, y]

    def test_a_clipping_path(self, tmp_path, orientation, margins):
        knot = struct.pack(">H6i", 1, *[12 * 2**24 // 32, 21 * 2**24 // 48] * 3)
        path = b"8BIM\x07\xd0\x06Path 1\0" + struct.pack(">I", 26) + knot
        source = saved(tmp_path / "a.tif", MARK, tiffinfo={34377: path, 274: orientation})
        result, mark = reframed(source, margins, "tiff")
        y, x = struct.unpack(">2i", result.tag_v2[34377][-8:])
        assert np.multiply((x, y), result.size) / 2**24 == pytest.approx(mark[:2], abs=0.01)


def test_the_sensor_keeps_its_size_even_after_another_editors_resize(tmp_path):
    details = {40962: 4800, 40963: 3200, 41486: 4800.0, 41487: 4800.0}
    described = packet('exif:FocalPlaneXResolution="48/1" exif:FocalPlaneYResolution="48/1"')
    result = Image.open(converted(tagged(tmp_path / "a.jpg", 1, details, xmp=described))[0])
    details = result.getexif().get_ifd(34665)
    assert (details[40962], details[41486]) == (96, 96)
    assert values(result, "FocalPlane.Resolution") == [96, 96]


def test_a_lone_focal_plane_resolution_is_corrected_too(tmp_path):
    source = with_xmp(tmp_path / "a.png", 1, 'exif:FocalPlaneXResolution="48/1"', "")
    assert values(Image.open(converted(source)[0]), "FocalPlane.Resolution") == [96]


def test_a_face_that_is_cropped_away_loses_its_tag(tmp_path):
    area = '<mwg-rs:Area stArea:x="{}" stArea:y="0.5" stArea:w="0.05" stArea:h="0.1"/>'
    items = (
        f"<rdf:li><mwg-rs:Name>{n}</mwg-rs:Name>{area.format(x)}</rdf:li>"
        for n, x in (("Out", 0.1), ("In", 0.5))
    )
    result, _ = reframed(with_xmp(tmp_path / "a.png", 1, "", "".join(items)), (-12, 0))
    assert re.findall(rb"Name>(\w+)", result.info["xmp"]) == [b"In"]


def test_a_cropped_photo_sphere_and_a_drones_lens(tmp_path):
    attributes = (
        'GPano:CroppedAreaImageWidthPixels="48" GPano:FullPanoWidthPixels="100" '
        'GPano:CroppedAreaLeftPixels="7" drone-dji:CalibratedFocalLength="36.5" '
        'drone-dji:CalibratedOpticalCenterX="21" drone-dji:CalibratedOpticalCenterY="12" '
        'drone-dji:DewarpData="2020-01-02;36.5,36,-3,-4,0.25"'
    )
    result, mark = reframed(with_xmp(tmp_path / "a.png", 1, attributes), (-4, 0))
    assert values(result, r"GPano:\w+") == [80, 200, 22]
    assert values(result, r"Calibrated\w+") == [73, *mark[:2]]
    lens = re.search(rb'02;([^"]+)', result.info["xmp"])[1]
    assert [float(number) for number in lens.split(b",")] == [73, 72, -6, -8, 0.25]


@pytest.mark.parametrize("margins", MARGINS.values(), ids=MARGINS)
@pytest.mark.parametrize("from_centre", [False, True])
def test_a_map_stays_where_it_is_on_the_ground(tmp_path, margins, from_centre):
    def ground(tags, x, y):
        x, y = x - from_centre / 2, y - from_centre / 2
        (across, down, _), (column, row, _, east, north, _) = tags[33550], tags[33922]
        by_matrix = np.reshape(tags[34264], (4, 4))[:2] @ (x, y, 0, 1)
        return [east + (x - column) * across, north - (y - row) * down, *by_matrix]

    tags = {
        33550: (30.0, 20.0, 0.0),
        33922: (0.0, 0.0, 0.0, 5000.0, 7000.0, 0.0),
        34264: tuple(map(float, (3, 1, 0, 50, 2, -4, 0, 70, *[0] * 7, 1))),
        34735: (1, 1, 0, 1, 1025, 0, 1, 1 + from_centre),
    }
    result, mark = reframed(saved(tmp_path / "a.tif", MARK, tiffinfo=tags), margins, "tiff")
    assert ground(result.tag_v2, *mark[:2]) == pytest.approx(ground(tags, 21, 12))
    assert result.tag_v2[34735] == tags[34735]


def test_a_map_is_a_location_and_only_tiff_holds_it(tmp_path):
    source = saved(tmp_path / "a.tif", tiffinfo={33922: (0.0, 0.0, 0.0, 5000.0, 7000.0, 0.0)})
    assert 33922 not in Image.open(converted(source, metadata="no-location")[0]).getexif()
    result, notes = converted(source, format="png")
    assert 33922 not in Image.open(result).getexif()
    assert "map coordinates" in notes[0]


@pytest.mark.parametrize("unit", [1, 3])
def test_a_microscopes_scale_stays_true(tmp_path, unit):
    tags = {270: "ImageJ=1.54\nunit=micron\n", 282: 2.5, 283: 2.5, 296: unit}
    result = Image.open(converted(saved(tmp_path / "a.tif", tiffinfo=tags))[0]).tag_v2
    assert (result[282], result[296]) == (5, unit)
    described = '<OME><Pixels SizeX="{}" SizeY="{}" PhysicalSizeX="{}"/></OME>'
    source = saved(tmp_path / "a.tif", description=described.format(48, 32, 0.5))
    assert Image.open(converted(source)[0]).tag_v2[270] == described.format(96, 64, 0.25)


any_tags = st.dictionaries(
    st.sampled_from([274, 282, 283, 37396, 40962, 40963, 41486, 41487, 41492, *exif.GEOTIFF]),
    st.builds(
        Entry,
        st.integers(1, 12),
        st.lists(st.floats(), min_size=1, max_size=17).map(lambda v: np.array(v).tobytes()),
    ),
)
any_number = st.sampled_from(["", "0", "-1", "1/0", "1e999", "nan", "0.5", "x", "1,2", "9" * 400])


@given(any_tags, any_tags, st.lists(any_number, min_size=4, max_size=4))
def test_nonsense_in_any_of_them_stops_nothing(main, details, numbers):
    calibrated = {270: Entry(2, b"ImageJ=1\nunit=m\0")}
    tags = Directory("<", main | calibrated | {EXIF: Directory("<", details)})
    attributes = (
        'GPano:CroppedAreaImageWidthPixels="{0}" GPano:FullPanoWidthPixels="{1}" '
        'exif:FocalPlaneXResolution="{0}" exif:FocalPlaneYResolution="{1}" '
        'exif:PixelXDimension="{2}" exif:PixelYDimension="{3}" drone-dji:DewarpData=";{0},{1}"'
    )
    elements = (
        '<mwg-rs:Area stArea:x="{0}" stArea:y="{1}" stArea:w="{2}" stArea:h="{3}"/>'
        '<rdf:li MPReg:Rectangle="{0},{1},{2},{3}"/>'
        "<exif:SubjectArea><rdf:li>{0}</rdf:li><rdf:li>{1}</rdf:li></exif:SubjectArea>"
    )
    described = packet(attributes.format(*numbers), elements.format(*numbers))
    source = Metadata(exif=exif.to_bytes(tags), xmp=described, source_size=(48, 32))
    result, _ = carrying.for_result(source, (96, 64), Settings())
    assert exif.parse(result.exif) is not None
    assert result.xmp.endswith(b"</x:xmpmeta>")
