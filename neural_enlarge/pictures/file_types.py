"""What kind of file this is. Its content decides; its name only where the content cannot."""

import re
import struct

from neural_enlarge.pictures.formats import FORMATS

START_BYTES = 512
RAW = "camera RAW"

_READABLE = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "webp": rb"RIFF....WEBP",
    "gif": rb"GIF8[79]a",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "bmp": rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "jxl": rb"\0\0\0\x0cJXL ",
    "dds": rb"DDS \x7c\0\0\0",
}
_UNREADABLE = {
    RAW: rb"II\*\0....(?:CR\x02|IIII)|II(?:RO|RS|U\0)|MMOR|FUJIFILMCCD|II....HEAPCCDR|\0MRM|FOVb"
    rb"|....ftypcrx ",
    "Photoshop (PSD)": rb"8BPS\0",
    "PDF": rb"%PDF-",
    "PostScript (EPS)": rb"%!PS-Adobe|\xc5\xd0\xd3\xc6",
    "SVG": rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^<]*)*<svg[\s>]",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "JPEG XR": rb"II\xbc\x01",
    "OpenEXR": rb"v/1\x01",
    "Radiance HDR": rb"#\?(?:RADIANCE|RGBE)",
    "GIMP (XCF)": rb"gimp xcf ",
    "QOI": rb"qoif\0",
    "KTX": rb"\xabKTX ",
}
_SIGNATURES = [
    (name, re.compile(pattern, re.DOTALL))
    for name, pattern in ((RAW, _UNREADABLE[RAW]), *_READABLE.items(), *_UNREADABLE.items())
]
_UNREADABLE_EXTENSIONS = {
    RAW: "3fr ari arw cr2 cr3 crw dcr dng erf fff gpr iiq k25 kdc mef mos mrw nef nrw orf pef raf "
    "raw rw2 rwl sr2 srf srw x3f",
    "SVG": "svg svgz",
    "PDF": "pdf",
    "Photoshop (PSD)": "psd psb",
    "icon": "ico icns cur",
    "Netpbm": "pbm pgm ppm pnm pam pfm",
    "PCX": "pcx",
    "Krita": "kra",
    "OpenRaster": "ora",
    "Windows metafile": "emf wmf",
}
_BY_EXTENSION = {
    f".{extension}": name
    for name, extensions in _UNREADABLE_EXTENSIONS.items()
    for extension in extensions.split()
}
PICTURE_EXTENSIONS = frozenset(
    [extension for format in FORMATS.values() for extension in format.extensions]
    + [".heic", ".heif", ".hif", ".mpo"]
)
_HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}


def identify(start: bytes, extension: str) -> str | None:
    """A format's key if we read it, else the name of a type of picture, else None."""
    extension = extension.lower()
    for name, signature in _SIGNATURES:
        if signature.match(start):
            # Some makers' RAW files differ from TIFF only in their private tags.
            return RAW if name == "tiff" and _BY_EXTENSION.get(extension) == RAW else name
    if start[4:8] == b"ftyp":
        brands = set(re.findall(rb"....", start[8 : int.from_bytes(start[:4])], re.DOTALL))
        if brands & {b"avif", b"avis"}:
            return "avif"
        if brands & _HEIC_BRANDS:
            return "heic"
    if extension in PICTURE_EXTENSIONS or not extension:
        if start.startswith(b"\xff\x0a"):  # too short a signature to trust in other files
            return "jxl"
        if _could_be_tga(start):
            return "tga"
    return _BY_EXTENSION.get(extension)


def _could_be_tga(start: bytes) -> bool:
    """TGA has no signature, only a header whose fields take few values."""
    if len(start) < 18:
        return False
    has_palette, kind, width, height, bits, flags = struct.unpack_from("<xBB9xHHBB", start)
    is_known = has_palette < 2 and kind in (1, 2, 3, 9, 10, 11) and bits in (1, 8, 15, 16, 24, 32)
    return is_known and width > 0 and height > 0 and flags < 0x40
