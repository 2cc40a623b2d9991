"""The formats that we write: what each can hold, and which one a picture gets."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from neural_enlarge.errors import PictureError
from neural_enlarge.measures import Size
from neural_enlarge.pictures.notes import Note
from neural_enlarge.settings import Settings

if TYPE_CHECKING:  # the window imports this before its first paint, which NumPy would delay
    from neural_enlarge.pictures.picture import Header

ANY_SIDE = 2**31 - 1
# Above this the prediction modes overflow the first partition of a lossy WebP.
LOSSY_WEBP_PIXELS = 128_000_000

# The bits that a pixel of an enlarged photograph takes, at these qualities.
_QUALITIES = (1, 10, 30, 50, 70, 80, 90, 95, 98, 100)
_BITS_PER_PIXEL = {
    "jpeg": (0.29, 0.46, 0.76, 0.99, 1.29, 1.58, 2.27, 3.21, 4.49, 7.47),
    "webp": (0.17, 0.27, 0.42, 0.55, 0.68, 0.86, 1.38, 1.94, 2.54, 3.58),
    "avif": (0.11, 0.15, 0.28, 0.57, 1.00, 1.27, 1.79, 2.52, 3.28, 7.43),
    "jxl": (0.29, 0.34, 0.42, 0.51, 0.71, 0.87, 1.33, 1.90, 2.55, 4.26),
}


@dataclass(frozen=True)
class OutputFormat:
    name: str
    label: str
    extensions: tuple[str, ...]  # the first is the one to use
    max_side: int = ANY_SIDE
    max_pixels: int = ANY_SIDE**2
    lossless: bool = True
    quality: int = 0  # the default when it is lossy; 0 if it has no such setting
    alpha: bool = True
    grey: bool = True
    deep: bool = False  # more than 8 bits
    animation: bool = False
    pages: bool = False
    blocks: tuple[str, ...] = ()  # the fields of Metadata that it has a place for
    working_bytes: int = 0  # what its encoder needs for each pixel of a frame

    @property
    def extension(self) -> str:
        return self.extensions[0]

    def bits_per_pixel(self, quality: int) -> float:
        """What a typical photograph takes when it is lossy."""
        at = bisect_left(_QUALITIES, quality, lo=1)
        low, high = _BITS_PER_PIXEL[self.name][at - 1 : at + 1]
        share = (quality - _QUALITIES[at - 1]) / (_QUALITIES[at] - _QUALITIES[at - 1])
        return low * (high / low) ** share


_WEB_BLOCKS = ("icc", "density", "exif", "xmp")

# fmt: off
FORMATS = {format.name: format for format in (
    OutputFormat("png", "PNG", (".png", ".apng"), deep=True, animation=True,
                 blocks=(*_WEB_BLOCKS, "iptc", "text")),
    OutputFormat("jpeg", "JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), 65_500, lossless=False,
                 quality=95, alpha=False, blocks=(*_WEB_BLOCKS, "iptc"), working_bytes=1),
    OutputFormat("webp", "WebP", (".webp",), 16_383, quality=90, grey=False, animation=True,
                 blocks=_WEB_BLOCKS, working_bytes=24),
    OutputFormat("tiff", "TIFF", (".tif", ".tiff"), deep=True, pages=True,
                 blocks=(*_WEB_BLOCKS, "iptc")),
    # The largest that libavif, and so most viewers, will open.
    OutputFormat("avif", "AVIF", (".avif", ".avifs"), 32_768, 16_384**2, quality=90, deep=True,
                 animation=True, blocks=_WEB_BLOCKS, working_bytes=40),
    OutputFormat("jxl", "JPEG XL", (".jxl",), 2**30, quality=90, deep=True, blocks=_WEB_BLOCKS,
                 working_bytes=24),
    OutputFormat("tga", "TGA", (".tga",), 65_535),
    # The largest that Direct3D takes.
    OutputFormat("dds", "DDS", (".dds",), 16_384, working_bytes=3),
    OutputFormat("bmp", "BMP", (".bmp", ".dib"), max_pixels=2**30 - 2**20, blocks=("density",)),
    OutputFormat("gif", "GIF", (".gif",), 65_535, grey=False, animation=True,
                 blocks=("xmp", "text"), working_bytes=16),
)}
# fmt: on


def label_of(name: str) -> str:
    """The name that people know a format by, also one that we only read."""
    return FORMATS[name].label if name in FORMATS else name.upper()


def choose_format(header: Header, settings: Settings) -> OutputFormat:
    """The format, compression and extension that a picture is written with."""
    name = header.format if settings.format == "same" else settings.format
    if name not in FORMATS or (settings.format == "same" and not header.writable):
        is_plain_photo = header.channels in (1, 3) and header.bits == 8 and not header.lossless
        name = "jpeg" if name == "heic" and is_plain_photo else "png"
    format = FORMATS[name]
    if format.lossless and format.quality:  # it can be either
        keeps_lossless = settings.format == "same" or (name != "avif" and settings.quality is None)
        if not (header.lossless and keeps_lossless):
            format = as_lossy(format)
    if name == header.format == "dds":
        format = replace(format, pages=True, deep=header.bits == 16)
    if header.channels in (2, 4) and not format.alpha:  # the flattened copy
        format = replace(format, working_bytes=format.working_bytes + 3)
    if name == header.format and header.extension.lower() in format.extensions:
        format = replace(format, extensions=(header.extension, *format.extensions))
    return format


def as_lossy(format: OutputFormat) -> OutputFormat:
    most = LOSSY_WEBP_PIXELS if format.name == "webp" else format.max_pixels
    return replace(format, lossless=False, max_pixels=most)


def format_notes(header: Header, format: OutputFormat, settings: Settings) -> tuple[Note, ...]:
    """What the result's notes will say about its format, known before any work."""
    notes = []
    if settings.format == "same" and header.format != format.name:
        source = label_of(header.format) + " with its depth and colours" * (not header.writable)
        notes.append(f"saved as {format.label}: {source} can be read, but not written")
    elif settings.format == "same" and header.extension not in ("", ".", format.extension):
        notes.append(
            f"named {format.extension}, not {header.extension}: the file is really {format.label}"
        )
    if frames_kept(header, format) < len(header.sizes):
        notes.append(first_frame_note(len(header.sizes), header.animated))
    return tuple(map(Note, notes))


def first_frame_note(count: int, animated: bool) -> Note:
    kind, holder = ("frames", "PNG or WebP") if animated else ("pages", "TIFF")
    return Note(f"only the first of {count} {kind} was kept; {holder} can hold them all")


def check_fits(sizes: Sequence[Size], format: OutputFormat) -> None:
    """Refuse output sizes that the format cannot hold."""
    for width, height in set(sizes):
        if max(width, height) > format.max_side:
            limit = f"{format.max_side:,} px a side"
        elif width * height > format.max_pixels:
            limit = f"{format.max_pixels // 10**6:,} megapixels"
        else:
            continue
        raise PictureError(
            f"{width:,}×{height:,} is too large for {format.label}, which ends at {limit}; "
            "PNG or TIFF can hold it"
        )


def frames_kept(header: Header, format: OutputFormat) -> int:
    """How many of a picture's frames or pages the format takes."""
    return len(header.sizes) if format.pages or (header.animated and format.animation) else 1


def estimate_bytes(
    header: Header, sizes: Sequence[Size], format: OutputFormat, settings: Settings
) -> int:
    """The likely size of the file for these output sizes, if the picture is a photograph."""
    pixels = sum(width * height for width, height in sizes[: frames_kept(header, format)])
    if format.name in ("bmp", "tga"):
        per_pixel = float(header.channels)
    elif format.name == "dds":
        source_pixels = sum(width * height for width, height in header.sizes)
        per_pixel = header.file_bytes / source_pixels if header.texture else 4 / 3
    elif format.lossless:
        per_pixel = header.channels * (0.4 if header.bits == 8 or not format.deep else 1.6)
    else:
        per_pixel = format.bits_per_pixel(settings.quality or format.quality) / 8
    size = 1000 + round(pixels * per_pixel)
    return min(size, settings.max_file_size or size)


def can_copy(header: Header, format: OutputFormat, settings: Settings) -> bool:
    """Whether the source's own bytes are the result, for a picture that keeps its size."""
    return (
        format.name == header.format
        and settings.metadata == "all"
        and settings.output_dpi is None
        and (settings.quality is None or format.lossless)
        and header.file_bytes <= (settings.max_file_size or header.file_bytes)
    )
