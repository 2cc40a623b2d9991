"""A picture in memory: its pixels, and what must survive enlarging."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from neural_enlarge.measures import Size

# What a result shows, as left, top, right and bottom in fractions of the upright source.
View = tuple[float, float, float, float]  # beyond 0 to 1 is padding
INCH = 0.0254  # metres


class Density(NamedTuple):
    """Pixels per inch or, where `per_inch` is false, only the shape of a pixel."""

    x: float
    y: float
    per_inch: bool = True

    @classmethod
    def of_metres(cls, x: float, y: float) -> Density:
        """Whole pixels per metre cannot say 300 dpi exactly, so the nearest count stands for it."""
        x, y = (
            round(dpi) if dpi >= 1 and abs(dpi - round(dpi)) < INCH else dpi
            for dpi in (x * INCH, y * INCH)
        )
        return cls(x, y)


@dataclass(frozen=True)
class Metadata:
    """What a file says beside its pixels, in a form that every format can take."""

    icc: bytes | None = None  # None means sRGB; PNG gamma and nclx colour get a profile too
    png_colour: tuple[tuple[bytes, bytes], ...] = ()  # chunks that say the same in a PNG
    density: Density | None = None
    exif: bytes | None = None  # starts at the byte order mark
    xmp: bytes | None = None
    extended_xmp: bytes | None = None  # the part that overflows one JPEG segment
    iptc: bytes | None = None
    text: tuple[tuple[str, str], ...] = ()  # PNG text, and comments under the key "Comment"
    paths: bytes = b""  # Photoshop's, such as a clipping path
    png_geometry: tuple[tuple[bytes, bytes], ...] = ()  # the offset, and the size of a pixel
    has_preview: bool = False  # the file hides another picture, outside its EXIF and XMP
    source_size: Size | None = None  # upright; what the blocks' positions and lengths count in
    view: View = (0, 0, 1, 1)


class GainCurve(NamedTuple):
    """What a gain map's levels mean: level 0 is `low` stops brighter, and level 255 `high`."""

    low: float
    high: float
    gamma: float
    base_offset: float
    hdr_offset: float


@dataclass(frozen=True)
class GainMap:
    """How much brighter a photo is on an HDR screen. It covers the source, at any resolution."""

    pixels: np.ndarray  # upright, 8-bit grey or RGB
    curves: tuple[GainCurve, ...]  # one, or one for each of red, green and blue
    headrooms: tuple[float, float]  # stops: the screens on which none and all of it applies
    in_base_colours: bool = True  # else it applies in those of `icc`
    icc: bytes | None = None


@dataclass(frozen=True)
class Picture:
    """Upright pixels, one array for each frame or page.

    A frame is H×W×C, uint8 or uint16. C is 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA), and
    alpha is not premultiplied. The frames of an animation are whole and alike; pages may differ.
    """

    frames: tuple[np.ndarray, ...]
    damage: float = 0.0  # 0 (clean) to 1 (heavily compressed), for `denoise="auto"`
    notes: tuple[str, ...] = ()  # changes that the user did not ask for
    metadata: Metadata = field(default_factory=Metadata)
    later_pages: tuple[Metadata, ...] = ()  # of the second page onwards
    durations: tuple[float, ...] = ()  # milliseconds for each frame; empty unless animated
    plays: int = 0  # how often an animation plays; 0 is for ever
    header: Header | None = None  # of the file that it was read from
    gain_map: GainMap | None = None
    sample_range: tuple[float, float] = (0, 1)  # what a float texture's black and white are
    # A JPEG's compressed pixels, and the frame they decode to. If that very frame is written as
    # JPEG again, they are reused, and it loses nothing.
    compressed: tuple[weakref.ref[np.ndarray], bytes] | None = field(default=None, repr=False)

    def showing(self, views: Sequence[View]) -> Picture:
        """The picture after its frames were cropped or padded, so that its metadata follows."""
        pages = zip((self.metadata, *self.later_pages), views, strict=False)
        first, *later = (replace(metadata, view=view) for metadata, view in pages)
        return replace(self, metadata=first, later_pages=tuple(later))

    @property
    def whole_durations(self) -> list[int]:
        """In whole milliseconds, rounded so that the error does not add up."""
        return np.diff(np.rint(np.cumsum([0, *self.durations]))).astype(int).tolist()


@dataclass(frozen=True)
class Header:
    """What is known of a picture without decoding it."""

    format: str  # png, jpeg, webp, tiff, avif, bmp, tga, gif, heic, jxl or dds
    sizes: tuple[Size, ...]  # of every frame or page, upright
    channels: int  # the most that a frame can have
    bits: int = 8  # 8 or 16, as the frames will be
    lossless: bool = True
    animated: bool = False
    extension: str = ""  # of the file's name, which may be wrong
    file_bytes: int = 0
    writable: bool = True  # whether our writer of its format can keep its depth and colour
    normal_map: bool = False  # the file says so
    texture: bytes = b""  # a DDS file's own header, which its result follows

    @property
    def size(self) -> Size:
        return self.sizes[0]

    @property
    def bytes_per_pixel(self) -> int:
        return self.channels * self.bits // 8


def size_of(frame: np.ndarray) -> Size:
    return frame.shape[1], frame.shape[0]


def has_alpha(frame: np.ndarray) -> bool:
    return frame.shape[2] in (2, 4)
