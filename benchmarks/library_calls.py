"""Reading and writing a file through our code, and through the bare calls of the same libraries."""

import io
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image


def ours(source: Path, output: Path) -> None:
    from neural_enlarge.pictures.formats import choose_format
    from neural_enlarge.pictures.reading import read_picture
    from neural_enlarge.pictures.writing import write_picture_to
    from neural_enlarge.settings import Settings

    picture, settings = read_picture(min(source.iterdir())), Settings()
    write_picture_to(picture, io.BytesIO(), choose_format(picture.header, settings), settings)


def _jxl(source: Path, output: Path) -> None:
    import pyjpegxl as jxl

    _, pixels = jxl.decode_to_numpy(min(source.iterdir()).read_bytes())
    jxl.encode_from_numpy(pixels, lossless=False, quality=1.0, speed=jxl.EncoderSpeed.Falcon)


def _gain_map(source: Path, output: Path) -> None:
    import pyvips

    pyvips.Image.uhdrload_buffer(min(source.iterdir()).read_bytes()).uhdrsave_buffer(Q=95)


def _bc1(source: Path, output: Path) -> None:
    import ispc_texcomp as ispc

    image = Image.open(min(source.iterdir()))
    ispc.compress_blocks_bc1(ispc.RGBASurface(image.tobytes(), *image.size, image.width * 4))


def _bc5(source: Path, output: Path) -> None:
    import ispc_texcomp as ispc

    image = Image.open(min(source.iterdir()))
    red_green = np.asarray(image)[..., :2].tobytes()
    ispc.compress_blocks_bc5(ispc.RGBASurface(red_green, *image.size, image.width * 2))


def loose_pages(source: Path, output: Path, model: str) -> None:
    """A comic unpacked, enlarged as a folder and packed again."""
    import fronts

    with zipfile.ZipFile(min(source.iterdir())) as comic:
        comic.extractall(output / "pages")
    fronts.python(output / "pages", output / "larger", model)
    with zipfile.ZipFile(output / "comic.cbz", "w") as comic:
        for page in (output / "larger").iterdir():
            comic.write(page, page.name)


# By their names in `FEATURES`.
BARE = {"JPEG XL": _jxl, "JPEG with a gain map": _gain_map, "DDS, BC1": _bc1, "DDS, BC5": _bc5}
