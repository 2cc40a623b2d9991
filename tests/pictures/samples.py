"""Pictures and files for the tests, made without the code under test where that is possible."""

import io
import struct
import zlib
from dataclasses import replace

import numpy as np
import pyvips
from PIL import Image, ImageCms

from neural_enlarge.pictures.formats import choose_format
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import write_picture
from neural_enlarge.settings import Settings


def smooth(channels=3, size=(48, 32), dtype=np.uint8):
    """Slopes that differ in each channel and direction, which lossy formats keep well."""
    y, x = np.mgrid[0 : 1 : size[1] * 1j, 0 : 1 : size[0] * 1j]
    planes = [0.1 + 0.5 * x + 0.3 * y, 0.8 - 0.6 * y, 0.7 - 0.4 * x, 0.3 + 0.7 * x * y]
    return np.rint(np.dstack(planes[:channels]) * np.iinfo(dtype).max).astype(dtype)


def noise(channels=3, size=(48, 32), dtype=np.uint8, seed=0):
    random = np.random.default_rng(seed)
    return random.integers(0, np.iinfo(dtype).max, (size[1], size[0], channels), dtype, True)


def image_of(pixels):
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def saved(path, pixels=None, **options):
    image_of(smooth() if pixels is None else pixels).save(path, **options)
    return path


def converted(source, frames=None, **options):
    """Read a file and write it again, at twice the size. Returns the result and its notes."""
    settings, header = Settings(**options), read_header(source)
    picture = read_picture(source, header)
    doubled = tuple(frame.repeat(2, 0).repeat(2, 1) for frame in picture.frames)
    format = choose_format(header, settings)
    target = source.with_name(f"{source.name}-{settings.format}-out{format.extension}")
    return target, write_picture(
        replace(picture, frames=frames or doubled), target, format, settings
    )


def difference(first, second):
    first, second = np.atleast_3d(first), np.atleast_3d(second)
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()


def shown(path):
    """A file's first frame as a colour-managed viewer shows it, by Pillow and LittleCMS alone."""
    image = Image.open(path)
    if profile := image.info.get("icc_profile"):
        srgb = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
    return np.asarray(image.convert("RGB"))


def stock_profile(name):
    """One of the profiles that libvips ships."""
    return bytes(pyvips.Image.black(1, 1, bands=3).icc_transform(name).get("icc-profile-data"))


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png_file(size, depth, colour_type, rows, *chunks):
    head = png_chunk(b"IHDR", struct.pack(">IIBBxxx", *size, depth, colour_type))
    pixels = png_chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + head + b"".join(chunks) + pixels + png_chunk(b"IEND", b"")


def jpeg_with(path, *segments):
    """A JPEG with more segments, each a marker and its content."""
    data = saved(path).read_bytes()
    extra = b"".join(struct.pack(">BBH", 255, m, len(d) + 2) + d for m, d in segments)
    path.write_bytes(data[:2] + extra + data[2:])
    return path


def packet(attributes="", elements=""):
    prefixes = ["exif", "tiff", "dc", "xmp", "photoshop", "Iptc4xmpExt", "hdrgm", "xmpNote", "crs"]
    namespaces = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in prefixes)
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f"<rdf:Description {namespaces} {attributes}>{elements}</rdf:Description>"
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def tiff_file(path, samples, photometric, tags=None):
    """An uncompressed little-endian TIFF. `tags` adds or replaces tags whose values are shorts."""
    height, width, channels = samples.shape
    kind = {"u": 1, "i": 2, "f": 3}[samples.dtype.kind]
    values = {
        256: [width], 257: [height], 258: [8 * samples.itemsize] * channels, 259: [1],
        262: [photometric], 273: [8], 277: [channels], 278: [height], 279: [samples.nbytes],
        339: [kind] * channels,
    } | (tags or {})  # fmt: skip
    body, table = samples.tobytes(), b""
    for tag, numbers in sorted(values.items()):
        field = struct.pack(f"<{len(numbers)}H", *numbers)
        if len(field) > 4:
            field, body = struct.pack("<I", 8 + len(body)), body + field
        table += struct.pack("<HHI4s", tag, 3, len(numbers), field)
    head = b"II*\0" + struct.pack("<I", 8 + len(body))
    path.write_bytes(head + body + struct.pack("<H", len(values)) + table + bytes(4))
    return path
