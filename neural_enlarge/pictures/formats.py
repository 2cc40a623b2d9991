"""The formats that we write: what each can hold, and which one a picture gets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.picture import Header, Size
from neural_enlarge.settings import Settings

ANY_SIDE = 2**31 - 1
# Above this the prediction modes overflow the first partition of a lossy WebP.
LOSSY_WEBP_PIXELS = 128_000_000


@dataclass(frozen=True)
class OutputFormat:
    name: str
    label: str
    extensions: tuple[str, ...]  # the first is the one to use
    max_side: int = ANY_SIDE
    max_pixels: int = ANY_SIDE**2
    lossless: bool = True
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


_WEB_BLOCKS = ("icc", "density", "exif", "xmp")

# fmt: off
FORMATS = {format.name: format for format in (
    OutputFormat("png", "PNG", (".png", ".apng"), deep=True, animation=True,
                 blocks=(*_WEB_BLOCKS, "iptc", "text")),
    OutputFormat("jpeg", "JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), 65_500, lossless=False,
                 alpha=False, blocks=(*_WEB_BLOCKS, "iptc")),
    OutputFormat("webp", "WebP", (".webp",), 16_383, grey=False, animation=True,
                 blocks=_WEB_BLOCKS, working_bytes=24),
    OutputFormat("tiff", "TIFF", (".tif", ".tiff"), deep=True, pages=True,
                 blocks=(*_WEB_BLOCKS, "iptc")),
    # The largest that libavif, and so most viewers, will open.
    OutputFormat("avif", "AVIF", (".avif", ".avifs"), 32_768, 16_384**2, deep=True, animation=True,
                 blocks=_WEB_BLOCKS, working_bytes=40),
    OutputFormat("tga", "TGA", (".tga",), 65_535),
    OutputFormat("bmp", "BMP", (".bmp", ".dib"), max_pixels=2**30 - 2**20, blocks=("density",)),
    OutputFormat("gif", "GIF", (".gif",), 65_535, grey=False, animation=True,
                 blocks=("xmp", "text"), working_bytes=16),
)}
# fmt: on


def choose_format(header: Header, settings: Settings) -> OutputFormat:
    """The format, compression and extension that a picture is written with."""
    name = header.format if settings.format == "same" else settings.format
    if name not in FORMATS:
        is_plain_photo = header.channels in (1, 3) and header.bits == 8 and not header.lossless
        name = "jpeg" if name == "heic" and is_plain_photo else "png"
    format = FORMATS[name]
    if name in ("webp", "avif"):
        keeps_lossless = settings.format == "same" or (name == "webp" and settings.quality is None)
        format = replace(format, lossless=header.lossless and keeps_lossless)
    if name == "webp" and not format.lossless:
        format = replace(format, max_pixels=LOSSY_WEBP_PIXELS)
    if name == header.format and header.extension.lower() in format.extensions:
        format = replace(format, extensions=(header.extension, *format.extensions))
    return format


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


def estimate_bytes(header: Header, sizes: Sequence[Size], format: OutputFormat) -> int:
    """The likely size of the file for these output sizes, if the picture is a photograph."""
    pixels = sum(width * height for width, height in sizes[: frames_kept(header, format)])
    if format.name in ("bmp", "tga"):
        share = 1.0
    elif format.lossless:
        share = 0.4 if header.bits == 8 or not format.deep else 1.6
    else:
        share = 0.1 if format.name == "jpeg" else 0.04
    return 1000 + round(pixels * header.channels * share)


def can_copy(header: Header, format: OutputFormat, settings: Settings) -> bool:
    """Whether the source's own bytes are the result, for a picture that keeps its size."""
    return (
        format.name == header.format
        and settings.metadata == "all"
        and settings.output_dpi is None
        and (settings.quality is None or format.lossless)
    )
