"""The one reader and the one writer of each format, and their failures in plain words."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.codecs import bitmaps, jxl
from neural_enlarge.pictures.codecs.dds import reader as dds_reader
from neural_enlarge.pictures.codecs.dds import writer as dds_writer
from neural_enlarge.pictures.codecs.gif import reader as gif_reader
from neural_enlarge.pictures.codecs.gif import writer as gif_writer
from neural_enlarge.pictures.codecs.heif import avif, heic
from neural_enlarge.pictures.codecs.jpeg import reader as jpeg_reader
from neural_enlarge.pictures.codecs.jpeg import writer as jpeg_writer
from neural_enlarge.pictures.codecs.png import reader as png_reader
from neural_enlarge.pictures.codecs.png import writer as png_writer
from neural_enlarge.pictures.codecs.tiff import reader as tiff_reader
from neural_enlarge.pictures.codecs.tiff import writer as tiff_writer
from neural_enlarge.pictures.codecs.webp import reader as webp_reader
from neural_enlarge.pictures.codecs.webp import writer as webp_writer
from neural_enlarge.pictures.formats import label_of

# Each has `read_header(file)` and `read(file)`.
READERS = {
    "png": png_reader,
    "jpeg": jpeg_reader,
    "webp": webp_reader,
    "tiff": tiff_reader,
    "avif": avif,
    "heic": heic,
    "jxl": jxl,
    "gif": gif_reader,
    "bmp": bitmaps,
    "tga": bitmaps,
    "dds": dds_reader,
}
WRITERS = {
    "png": png_writer.write,
    "jpeg": jpeg_writer.write,
    "webp": webp_writer.write,
    "tiff": tiff_writer.write,
    "avif": avif.write,
    "jxl": jxl.write,
    "gif": gif_writer.write,
    "bmp": bitmaps.write_bmp,
    "tga": bitmaps.write_tga,
    "dds": dds_writer.write,
}

_CUT_OFF = ("truncated", "not enough", "unexpected end")


def unsupported(kind: object) -> PictureError:
    return PictureError(f"{kind} files cannot be read; export it as PNG, JPEG or a plain TIFF")


@contextmanager
def reading_errors(format: str = "picture") -> Iterator[None]:
    label = format if format == "picture" else label_of(format)
    try:
        yield
    except NotImplementedError as error:
        raise unsupported(error) from error
    except Image.DecompressionBombError as error:
        raise PictureError(f"the {label} file has more pixels than its decoder allows") from error
    except (
        OSError, EOFError, ValueError, SyntaxError, RuntimeError, LookupError, TypeError,
        OverflowError, struct.error,
    ) as error:  # fmt: skip
        if isinstance(error, OSError) and error.strerror:
            raise PictureError(f"the file cannot be read: {error.strerror}") from error
        cause = " ".join(str(error).split())
        if isinstance(error, EOFError | struct.error) or any(w in cause.lower() for w in _CUT_OFF):
            raise PictureError(f"the {label} file is truncated") from error
        if isinstance(error, LookupError | TypeError):
            cause = "a part of it is missing"
        raise PictureError(f"the {label} file is damaged: {cause}") from error
