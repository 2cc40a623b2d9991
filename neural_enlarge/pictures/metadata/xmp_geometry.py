"""What XMP says of the pixels' size and orientation, and its correction after enlarging."""

import re
from contextlib import suppress
from fractions import Fraction
from functools import partial
from xml.dom.minidom import Document, Element

from neural_enlarge.pictures.metadata import xmp
from neural_enlarge.pictures.metadata.placement import Pair, Placement


def _property(name: bytes, value: bytes = rb"[0-9]+(?:\.[0-9]+)?") -> re.Pattern[bytes]:
    """As an attribute or an element. The groups are what leads up to the value, and the value."""
    return re.compile(rb"((?:%b)(?:\s*=\s*[\"']|>)\s*)(%b)" % (name, value))


_ORIENTATION = _property(b"tiff:Orientation", b"[0-9]+")
_SIDES = (
    _property(rb"(?:tiff|exif):(?:ImageWidth|PixelXDimension)"),
    _property(rb"(?:tiff|exif):(?:Image(?:Length|Height)|PixelYDimension)"),
)
_RESOLUTIONS = tuple(_property(b"tiff:%cResolution" % axis, b"[0-9./]+") for axis in b"XY")
_RESOLUTION_UNIT = _property(b"tiff:ResolutionUnit")
# Parsing is slow, and few packets hold anything that needs it.
_POSITIONS = re.compile(
    rb"GPano:|mwg-rs:|MPReg:|RegionBoundary|exif:FocalPlane|exif:Subject[AL]|dji:(?:Calib|Dewarp)"
)


def orientation(packet: bytes | None) -> int:
    match = _ORIENTATION.search(packet or b"")
    return int(match[2][:2]) if match else 1


def correct(packet: bytes, placement: Placement, dpi: Pair | None) -> bytes:
    """Make the packet true of the result."""
    if _POSITIONS.search(packet):
        packet = xmp.edited(packet, partial(_correct_positions, placement))
    values = [(_ORIENTATION, b"1"), *zip(_SIDES, (b"%d" % n for n in placement.size), strict=True)]
    if dpi:
        values += zip(_RESOLUTIONS, (b"%d/100" % round(n * 100) for n in dpi), strict=True)
        values.append((_RESOLUTION_UNIT, b"2"))
    for pattern, value in values:
        packet = pattern.sub(rb"\g<1>" + value, packet)
    return packet


def _correct_positions(placement: Placement, document: Document) -> None:
    for element in document.getElementsByTagName("*"):
        for correction in _CORRECTIONS.get(element.tagName, ()):
            with suppress(KeyError, ValueError, TypeError, ArithmeticError):  # absent or damaged
                correction(element, xmp.Fields(element), placement)


def _focal_plane(element: Element, fields: xmp.Fields, placement: Placement) -> None:
    with suppress(KeyError):
        size = fields.numbers("exif:PixelXDimension", "exif:PixelYDimension")
        placement = placement.as_declared(*size)
    names = "exif:FocalPlaneXResolution", "exif:FocalPlaneYResolution"
    given = fields.numbers(*(name for name in names if name in fields)) * 2  # one stands for both
    for name, value in zip(names, placement.lengths(*given[:2]), strict=True):
        fields[name] = "{}/{}".format(*Fraction(value).limit_denominator(1000).as_integer_ratio())


def _subject(element: Element, fields: xmp.Fields, placement: Placement) -> None:
    items = [xmp.Fields(item) for item in element.getElementsByTagName("rdf:li")]
    if not (area := placement.subject([item.numbers("rdf:li")[0] for item in items])):
        xmp.remove(element)
    for item, value in zip(items, area, strict=False):
        item["rdf:li"] = value


def _photo_sphere(element: Element, fields: xmp.Fields, placement: Placement) -> None:
    """It gives its place in the whole view in pixels."""
    for axis, (side, edge) in enumerate((("Width", "Left"), ("Height", "Top"))):
        own = f"GPano:CroppedAreaImage{side}Pixels"
        start, end = placement.view[axis::2]
        length = fields.numbers(own)[0]
        scale = placement.size[axis] / (length * (end - start))
        fields[own] = placement.size[axis]
        for name, cut in ((f"FullPano{side}", 0), (f"CroppedArea{edge}", start * length)):
            if (name := f"GPano:{name}Pixels") in fields:
                fields[name] = round((fields.numbers(name)[0] + cut) * scale)


def _drone_lens(element: Element, fields: xmp.Fields, placement: Placement) -> None:
    """Mapping programs take a drone's lens, which is measured in pixels, from here."""
    length, *centre = (
        f"drone-dji:Calibrated{name}"
        for name in ("FocalLength", "OpticalCenterX", "OpticalCenterY")
    )
    fields[length] = fields.numbers(length)[0] * placement.scale[0]
    fields.update(centre, placement.point(*fields.numbers(*centre)))


def _drone_distortion(element: Element, fields: xmp.Fields, placement: Placement) -> None:
    """A date, then two focal lengths, the optical centre from the middle, and pure numbers."""
    date, numbers = fields["drone-dji:DewarpData"].split(";")
    across, down, x, y, *rest = map(float, numbers.split(","))
    x, y = placement.point(placement.stored[0] / 2 + x, placement.stored[1] / 2 + y)
    centre = x - placement.size[0] / 2, y - placement.size[1] / 2
    values = (*placement.lengths(across, down), *centre, *rest)
    fields["drone-dji:DewarpData"] = f"{date};" + ",".join(f"{value:.12f}" for value in values)


def _region_canvas(element: Element, fields: xmp.Fields, placement: Placement) -> None:
    fields.update(("stDim:w", "stDim:h"), placement.size)


def _centred_region(element: Element, fields: xmp.Fields, placement: Placement) -> None:
    """A face, as most programs tag it: its centre and size, in fractions of the picture."""
    names = [f"stArea:{letter}" for letter in "xywh"]
    x, y = fields.numbers(*names[:2])
    width, height = fields.numbers(*names[2:]) if names[2] in fields else (0, 0)
    x, y, width, height = _box(element, placement, x - width / 2, y - height / 2, width, height)
    fields.update(names, (x + width / 2, y + height / 2, width, height))


def _windows_region(element: Element, fields: xmp.Fields, placement: Placement) -> None:
    if element.getElementsByTagName("rdf:li"):  # a list around the regions
        return
    box = _box(element, placement, *map(float, fields["MPReg:Rectangle"].split(",")))
    fields["MPReg:Rectangle"] = ", ".join(f"{value:.6f}" for value in box)


def _iptc_region(element: Element, fields: xmp.Fields, placement: Placement) -> None:
    """A rectangle, a circle or a polygon, in pixels or in fractions."""
    names = [f"Iptc4xmpExt:rb{name}" for name in ("X", "Y", "W", "H")]
    in_pixels = fields["Iptc4xmpExt:rbUnit"] == "pixel"
    before, after = (placement.stored, placement.size) if in_pixels else ((1, 1), (1, 1))
    if names[2] in fields:
        box = (value / side for value, side in zip(fields.numbers(*names), before * 2, strict=True))
        moved = zip(_box(element, placement, *box), after * 2, strict=True)
        fields.update(names, [value * side for value, side in moved])
        return
    for point in map(xmp.Fields, element.getElementsByTagName("rdf:li") or [element]):
        move = placement.point if in_pixels else placement.fractions
        point.update(names[:2], move(*point.numbers(*names[:2])))
    radius = fields.numbers("Iptc4xmpExt:rbRx")[0] * placement.stored[0] / before[0]
    fields["Iptc4xmpExt:rbRx"] = radius * placement.scale[0] * after[0] / placement.size[0]


def _box(
    element: Element, placement: Placement, x: float, y: float, width: float, height: float
) -> tuple[float, ...]:
    """What the result shows of a box, in fractions. A region that was cropped away is removed."""
    corners = placement.fractions(x, y), placement.fractions(x + width, y + height)
    (left, right), (top, bottom) = map(sorted, zip(*corners, strict=True))
    left, top, right, bottom = max(left, 0), max(top, 0), min(right, 1), min(bottom, 1)
    if left > right or top > bottom:
        xmp.remove_item(element)
    return left, top, right - left, bottom - top


_CORRECTIONS = {
    "rdf:RDF": (_focal_plane, _photo_sphere, _drone_lens, _drone_distortion),
    "exif:SubjectArea": (_subject,),
    "exif:SubjectLocation": (_subject,),
    "mwg-rs:AppliedToDimensions": (_region_canvas,),
    "mwg-rs:Area": (_centred_region,),
    "rdf:li": (_windows_region,),
    "Iptc4xmpExt:RegionBoundary": (_iptc_region,),
}
