"""The metadata of a result: the source's, corrected, less what the user wants removed."""

import re
from dataclasses import replace

from neural_enlarge.pictures.formats import OutputFormat
from neural_enlarge.pictures.metadata import captions, exif, iptc, upright, xmp, xmp_geometry
from neural_enlarge.pictures.metadata.tiff_tags import Directory
from neural_enlarge.pictures.picture import Density, Metadata, Size
from neural_enlarge.settings import Settings

# ImageMagick repeats EXIF tags and its thumbnail's details as PNG text.
_STALE_TEXT = re.compile(
    r"thumbnail|^Thumb::|^(exif|tiff):(Orientation|Pixel.Dimension|(Exif)?Image(Width|Length))",
    re.IGNORECASE,
)
_BINARY_TEXT = re.compile(r"raw profile type|exif$", re.IGNORECASE)
_COORDINATES = re.compile(r"GPS\W?(Lat|Long|Position|Coord)", re.IGNORECASE)


def for_result(metadata: Metadata, size: Size, settings: Settings) -> tuple[Metadata, list[str]]:
    """The metadata to write with upright pixels of this size, and notes on what was lost."""
    density = _density(metadata.density, settings.output_dpi)
    if settings.metadata == "none":
        return Metadata(metadata.icc, metadata.png_colour, density), []
    keep_location = settings.metadata == "all"
    notes = []
    if tags := exif.parse(metadata.exif):
        exif.correct(tags, size)
        if density and exif.X_RESOLUTION in tags:
            exif.set_density(tags, density)
        if not keep_location:
            exif.remove_location(tags)
    elif metadata.exif:
        notes.append("damaged EXIF was dropped")

    packets = []
    for packet in (metadata.xmp, metadata.extended_xmp):
        cleaned = packet and _cleaned_xmp(packet, keep_location)
        if packet and not cleaned:
            notes.append("damaged XMP was dropped")
        dpi = density[:2] if density and density.per_inch else None
        packets.append(
            cleaned and xmp_geometry.correct(cleaned, size, dpi, upright.orientation_of(metadata))
        )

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
    )
    return result, notes


def for_format(metadata: Metadata, format: OutputFormat) -> tuple[Metadata, list[str]]:
    """Move each block to where the format has a place for it, and note what has none."""
    if "xmp" not in format.blocks:
        lost = {
            "EXIF": metadata.exif,
            "XMP": metadata.xmp,
            "IPTC": metadata.iptc,
            "text": metadata.text,
            "resolution": "density" not in format.blocks and metadata.density,
        }
        names = ", ".join(name for name, value in lost.items() if value)
        return metadata, [f"{names} not kept in {format.label}"] if names else []

    packet, extension, block = metadata.xmp, metadata.extended_xmp, metadata.exif
    if extension and format.name != "jpeg":
        packet, extension = xmp.merged(packet, extension), None
    records = None if "iptc" in format.blocks else metadata.iptc
    text = () if "text" in format.blocks else metadata.text
    if format.name == "jpeg":
        text = tuple(item for item in text if item[0] != "Comment")
    packet = captions.added_to_xmp(packet, records, text)
    if metadata.density and format.name in ("webp", "avif"):
        tags = exif.parse(block) or Directory()
        exif.set_density(tags, metadata.density)
        block = exif.to_bytes(tags)
    notes = []
    if records and not captions.fits_xmp(records):
        notes.append(f"only the common IPTC fields were kept in {format.label}")
    return replace(metadata, exif=block, xmp=packet, extended_xmp=extension), notes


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
