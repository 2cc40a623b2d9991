"""A DDS header: how the pixels are stored, and how many faces and mipmaps follow."""

import struct
from dataclasses import dataclass, replace

from neural_enlarge.measures import Size

MOST_HEADER_BYTES = 148
BC5, BC7, BGRA = 83, 98, 87  # of Direct3D's DXGI_FORMAT

_HEADER_BYTES = 128
_HAS_PITCH, _HAS_LINEAR_SIZE, _HAS_MIPMAPS = 0x8, 0x80000, 0x20000
_HAS_ALPHA, _ONLY_ALPHA, _FOUR_CC, _PALETTE, _SIGNED = 0x1, 0x2, 0x4, 0x20, 0x80000
_CUBE, _CUBE_FACES, _VOLUME = 0x200, 0xFC00, 0x200000


@dataclass(frozen=True)
class Encoding:
    """Pixels are compressed in blocks, or packed under bit masks, or are floats."""

    bits: int  # of a pixel
    channels: int  # as stored
    block: int = 0  # n of BCn
    masks: tuple[int, ...] = ()  # in the order of our channels
    float_type: str = ""
    signed: bool = False
    srgb: bool = False
    premultiplied: bool = False

    @property
    def deep(self) -> bool:
        return bool(self.float_type) or any(mask.bit_count() > 8 for mask in self.masks)

    def bytes_for(self, size: Size) -> int:
        width, height = (-(-side // 4) * 4 for side in size) if self.block else size
        return width * height * self.bits // 8


def _packed(bits: int, *masks: int) -> Encoding:
    return Encoding(bits, len(masks), masks=masks)


def _floats(channels: int, size: int) -> Encoding:
    return Encoding(channels * size * 8, channels, float_type=f"<f{size}")


_BC = {1: (4, 4), 2: (8, 4), 3: (8, 4), 4: (4, 1), 5: (8, 3), 6: (8, 3), 7: (8, 4)}
# fmt: off
# Two channels are red and green, so they get an empty blue.
_DXGI = {
    2: _floats(4, 4), 6: _floats(3, 4), 10: _floats(4, 2), 16: _floats(2, 4), 34: _floats(2, 2),
    41: _floats(1, 4), 54: _floats(1, 2),
    11: _packed(64, 0xFFFF, 0xFFFF << 16, 0xFFFF << 32, 0xFFFF << 48),
    24: _packed(32, 0x3FF, 0x3FF << 10, 0x3FF << 20, 3 << 30),
    28: _packed(32, 0xFF, 0xFF00, 0xFF0000, 0xFF000000),
    35: _packed(32, 0xFFFF, 0xFFFF0000, 0), 49: _packed(16, 0xFF, 0xFF00, 0),
    56: _packed(16, 0xFFFF), 61: _packed(8, 0xFF), 65: _packed(8, 0xFF),
    85: _packed(16, 0xF800, 0x7E0, 0x1F), 86: _packed(16, 0x7C00, 0x3E0, 0x1F, 0x8000),
    87: _packed(32, 0xFF0000, 0xFF00, 0xFF, 0xFF000000), 88: _packed(32, 0xFF0000, 0xFF00, 0xFF),
    115: _packed(16, 0xF00, 0xF0, 0xF, 0xF000),
    **{code: Encoding(*_BC[n], n) for n, code in enumerate((71, 74, 77, 80, 83, 95, 98), 1)},
}
# Variants, each with the format that it is stored like.
_TYPELESS = {9: 11, 23: 24, 27: 28, 48: 49, 53: 56, 60: 61, 70: 71, 73: 74, 76: 77, 79: 80,
             82: 83, 90: 87, 92: 88, 94: 95, 97: 98}
_SRGB = {29: 28, 72: 71, 75: 74, 78: 77, 91: 87, 93: 88, 99: 98}
_SNORM = {13: 11, 31: 28, 37: 35, 51: 49, 58: 56, 63: 61, 81: 80, 84: 83, 96: 95}
_DXGI |= {code: _DXGI[like] for code, like in _TYPELESS.items()}
_DXGI |= {code: replace(_DXGI[like], srgb=True) for code, like in _SRGB.items()}
_DXGI |= {code: replace(_DXGI[like], signed=True) for code, like in _SNORM.items()}
_FOUR_CCS = {
    b"DXT1": 71, b"DXT2": 74, b"DXT3": 74, b"DXT4": 77, b"DXT5": 77,
    b"ATI1": 80, b"BC4U": 80, b"BC4S": 81, b"ATI2": 83, b"BC5U": 83, b"BC5S": 84,
    **{number.to_bytes(4, "little"): code for number, code in
       {36: 11, 110: 13, 111: 54, 112: 34, 113: 10, 114: 41, 115: 16, 116: 2}.items()},
}
# fmt: on


@dataclass(frozen=True)
class Layout:
    header: bytes
    size: Size
    encoding: Encoding
    levels: int  # the full size and its mipmaps
    surfaces: int  # faces, layers or slices
    is_cube: bool
    is_volume: bool  # its slices are stored level by level; other surfaces one after another
    has_palette: bool

    def starts(self) -> range:
        """Where each surface's full size starts in the file."""
        sizes = level_sizes(self.size)[: 1 if self.is_volume else self.levels]
        step = sum(map(self.encoding.bytes_for, sizes))
        first = len(self.header) + 1024 * self.has_palette
        return range(first, first + step * self.surfaces, step)

    def resized(self, size: Size) -> Layout:
        """The same kind of texture at this size, with all mipmaps if it has any."""
        encoding, header = self.encoding, bytearray(self.header)
        longest = max(*size, self.surfaces if self.is_volume else 1)
        levels = longest.bit_length() if self.levels > 1 else 1
        flags = int.from_bytes(header[8:12], "little") & ~(_HAS_PITCH | _HAS_LINEAR_SIZE)
        flags |= (_HAS_LINEAR_SIZE if encoding.block else _HAS_PITCH) | _HAS_MIPMAPS * (levels > 1)
        pitch = encoding.bytes_for(size if encoding.block else (size[0], 1))
        struct.pack_into("<4I", header, 8, flags, size[1], size[0], pitch)
        struct.pack_into("<I", header, 28, levels)
        return replace(self, header=bytes(header), size=size, levels=levels)


def level_sizes(size: Size) -> list[Size]:
    width, height = size
    return [(max(width >> n, 1), max(height >> n, 1)) for n in range(max(size).bit_length())]


def parse(start: bytes) -> Layout:
    height, width, depth, levels = struct.unpack_from("<II4xII", start, 12)
    flags, four_cc, bits, *masks, shape = struct.unpack_from("<I4sI4I4xI", start, 80)
    if not (width and height):
        raise ValueError("it has no pixels")
    is_cube, is_volume, length = bool(shape & _CUBE), bool(shape & _VOLUME), _HEADER_BYTES
    surfaces = (shape & _CUBE_FACES).bit_count() if is_cube else 1
    if not flags & _FOUR_CC:
        encoding = _masked(flags, bits, masks)
    elif four_cc == b"DX10":
        code, dimension, options, layers, alpha = struct.unpack_from("<5I", start, length)
        if code not in _DXGI:
            raise NotImplementedError(f"DDS (DXGI format {code})")
        encoding = replace(_DXGI[code], premultiplied=alpha & 7 == 2 and _DXGI[code].channels == 4)
        is_cube, is_volume, length = bool(options & 4), dimension == 4, MOST_HEADER_BYTES
        surfaces = max(layers, 1) * (6 if is_cube else 1)
    elif four_cc in _FOUR_CCS:
        encoding = replace(_DXGI[_FOUR_CCS[four_cc]], premultiplied=four_cc in (b"DXT2", b"DXT4"))
    else:
        raise NotImplementedError(f"DDS ({str(four_cc)[2:-1]})")
    surfaces = max(depth if is_volume else surfaces, 1)
    kinds = is_cube, is_volume, flags & (_PALETTE | _FOUR_CC) == _PALETTE
    return Layout(start[:length], (width, height), encoding, max(levels, 1), surfaces, *kinds)


def new(code: int, size: Size) -> Layout:
    """A plain texture of this DXGI format, with mipmaps."""
    start = struct.pack("<4s7I44x", b"DDS ", 124, 0x1007, size[1], size[0], 0, 0, 2)
    pixel_format = struct.pack("<II4s20xI16x", 32, _FOUR_CC, b"DX10", 0x401008)
    return parse(start + pixel_format + struct.pack("<5I", code, 3, 0, 1, 0)).resized(size)


def _masked(flags: int, bits: int, masks: list[int]) -> Encoding:
    if bits not in (8, 16, 24, 32):
        raise NotImplementedError(f"{bits}-bit DDS")
    *colours, alpha = masks
    if flags & (_PALETTE | _ONLY_ALPHA) and bits == 8:
        return _packed(8, 0xFF)
    if bits == 8 and not any(mask & 0xFF for mask in masks):  # Pillow's grey, up to version 12
        colours = [0xFF, 0, 0]
    if not any(colours[1:]) or len(set(colours)) == 1:
        colours = colours[:1]
    used = [*colours, alpha] if alpha and flags & (_HAS_ALPHA | _SIGNED) else colours
    if any(
        mask >> bits or mask & (mask + (mask & -mask)) or mask.bit_count() > 16 for mask in used
    ):
        raise NotImplementedError("DDS with such channel masks")
    return replace(_packed(bits, *used), signed=bool(flags & _SIGNED))
