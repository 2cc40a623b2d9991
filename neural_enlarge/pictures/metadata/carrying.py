"""The metadata of a result: the source's, corrected, less what the user wants removed."""

import re
from dataclasses import replace

from neural_enlarge.measures import Size
from neural_enlarge.pictures.formats import OutputFormat
from neural_enlarge.pictures.metadata import (
    captions,
    exif,
    exif_geometry,
    iptc,
    photoshop,
    upright,
    xmp,
    xmp_geometry,
)
from neural_enlarge.pictures.metadata.placement import Placement
from neural_enlarge.pictures.metadata.tiff_tags import Directory
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.picture import Density, Metadata
from neural_enlarge.settings import Settings

DAMAGED_EXIF = Note("its camera details (EXIF) are damaged, so they were left out")
DAMAGED_XMP = Note("its captions and keywords (XMP) are damaged, so they were left out")

# ImageMagick repeats EXIF tags and its thumbnail's details as PNG text.
_STALE_TEXT = re.compile(
    r"thumbnail|^Thumb::|^(exif|tiff):(Orientation|Pixel.Dimension|(Exif)?Image(Width|Length)"
    r"|FocalPlane.Resolution|Subject(Area|Location))",
    re.IGNORECASE,
)
_BINARY_TEXT = re.compile(r"raw profile type|exif$", re.IGNORECASE)
_COORDINATES = re.compile(r"GPS\W?(Lat|Long|Position|Coord)", re.IGNORECASE)


def for_result(metadata: Metadata, size: Size, settings: Settings) -> tuple[Metadata, list[str]]:
    """The metadata to write with upright pixels of this size, and notes on what was lost."""
    density = _density(metadata.density, settings.output_dpi)
    if settings.metadata == "none":
        return Metadata(metadata.icc, metadata.png_colour, density), []
    if density == metadata.density and not _has_blocks(metadata):  # most icons: spare them the rest
        return metadata, []
    keep_location = settings.metadata == "all"
    notes: list[str] = []
    orientation = upright.orientation_of(metadata)
    placement = Placement(metadata.source_size or size, orientation, metadata.view, size)
    if tags := exif.parse(metadata.exif and exif.without_previews(metadata.exif)):
        tags.remove(*exif.STORAGE)
        if orientation in range(2, 9) and exif.has_map(tags):  # map programs do not turn pictures
            tags.remove(*exif.GEOTIFF)
            notes.append(Note("its map coordinates were left out: the picture was turned upright"))
        exif_geometry.correct(tags, placement)
        if exif_geometry.is_calibrated(tags) and settings.output_dpi is None:
            density = exif.density(tags)
        if density and exif.X_RESOLUTION in tags:
            exif.set_density(tags, density)
        if not keep_location:
            exif.remove_location(tags)
    elif metadata.exif:
        notes.append(DAMAGED_EXIF)

    packets = []
    for packet in (metadata.xmp, metadata.extended_xmp):
        cleaned = packet and _cleaned_xmp(packet, keep_location)
        if packet and not cleaned:
            notes.append(DAMAGED_XMP)
        dpi = density[:2] if density and density.per_inch else None
        packets.append(cleaned and xmp_geometry.correct(cleaned, placement, dpi))

    text = tuple(
        (key, value)
        for key, value in metadata.text
        if not _STALE_TEXT.search(key) and (keep_location or not _may_tell_place(key, value))
    )
    result = replace(
        metadata,
        density=density,
        exif=exif.to_bytes(tags) if tags and tags.entries else None,
        xmp=packets[0],
        extended_xmp=packets[1],
        iptc=iptc.cleaned(metadata.iptc or b"", keep_location),
        text=text,
        paths=photoshop.moved_paths(metadata.paths, placement),
    )
    return result, notes


def for_format(metadata: Metadata, format: OutputFormat) -> tuple[Metadata, list[str]]:
    """Move each block to where the format has a place for it, and note what has none."""
    if not (_has_blocks(metadata) or metadata.density):
        return metadata, []
    notes: list[str] = []
    lost = []
    if metadata.paths and "iptc" not in format.blocks:
        lost.append("Photoshop paths, such as a clipping path")
    if format.name != "tiff" and (tags := exif.parse(metadata.exif)) and exif.has_map(tags):
        tags.remove(*exif.GEOTIFF)
        metadata = replace(metadata, exif=exif.to_bytes(tags) if tags.entries else None)
        lost.append("map coordinates")
    if "xmp" not in format.blocks:
        blocks = {
            "camera details": metadata.exif,
            "captions and keywords": metadata.xmp or metadata.iptc or metadata.text,
            "print resolution": "density" not in format.blocks and metadata.density,
        }
        lost += [name for name, value in blocks.items() if value]
    if lost:
        notes.append(Note(f"left out, as {format.label} has no place for them: {'; '.join(lost)}"))
    if "xmp" not in format.blocks:
        return metadata, notes

    packet, extension, block = metadata.xmp, metadata.extended_xmp, metadata.exif
    if extension and format.name != "jpeg":
        packet, extension = xmp.merged(packet, extension), None
    records = None if "iptc" in format.blocks else metadata.iptc
    text = () if "text" in format.blocks else metadata.text
    if format.name == "jpeg":
        text = tuple(item for item in text if item[0] != "Comment")
    packet = captions.added_to_xmp(packet, records, text)
    if metadata.density and format.name in ("webp", "avif", "jxl"):
        tags = exif.parse(block) or Directory()
        exif.set_density(tags, metadata.density)
        block = exif.to_bytes(tags)
    if records and not captions.fits_xmp(records):
        notes.append(Note(f"its rarer caption fields (IPTC) were left out of the {format.label}"))
    return replace(metadata, exif=block, xmp=packet, extended_xmp=extension), notes


def _has_blocks(metadata: Metadata) -> bool:
    blocks = metadata.exif, metadata.xmp, metadata.extended_xmp, metadata.iptc, metadata.paths
    return any(blocks) or bool(metadata.text)


def _may_tell_place(key: str, value: str) -> bool:
    return bool(xmp.PLACE.search(key) or _BINARY_TEXT.match(key) or _COORDINATES.search(value))


def _density(density: Density | None, dpi: int | None) -> Density | None:
    if dpi is None:
        return density
    # A fax's pixels are not square, and must keep their shape.
    shape = density.y / density.x if density else 1
    return Density(dpi, dpi * shape if 1 / 16 <= shape <= 16 else dpi)


def _cleaned_xmp(packet: bytes, keep_location: bool) -> bytes | None:
    cleaned: bytes | None = packet
    if xmp.STALE.search(packet.decode("latin-1")):
        cleaned = xmp.without(packet, xmp.STALE)
    return cleaned if keep_location or not cleaned else xmp.without(cleaned, xmp.PLACE)
