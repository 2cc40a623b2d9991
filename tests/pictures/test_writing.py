import io
import threading
import tracemalloc
import zlib
from dataclasses import replace

import numpy as np
import pytest
import pyvips
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.codecs.png import chunks as png_chunks
from neural_enlarge.pictures.codecs.png import writer as png_writer
from neural_enlarge.pictures.codecs.tiff import writer as tiff_writer
from neural_enlarge.pictures.formats import FORMATS, can_copy, check_fits, choose_format
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import Header, Picture
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.pictures.writing import write_picture
from neural_enlarge.settings import Settings
from tests.pictures.samples import converted, difference, image_of, noise, saved, smooth


def written(folder, pixels, format, **options):
    path = folder / "result.part"
    return path, write_picture(Picture((pixels,)), path, FORMATS[format], Settings(**options))


def by_libvips(path):
    return np.atleast_3d(pyvips.Image.new_from_buffer(path.read_bytes(), "").numpy())


@pytest.mark.parametrize("format", ["png", "tiff"])
@given(
    channels=st.integers(1, 4),
    size=st.sampled_from([(1, 1), (1, 20_000), (20_000, 1), (70_000, 3), (33, 17), (431, 299)]),
    dtype=st.sampled_from([np.uint8, np.uint16]),
    make=st.sampled_from([noise, smooth]),
)
def test_png_and_tiff_keep_every_bit(tmp_path_factory, format, channels, size, dtype, make):
    pixels = make(channels, size, dtype)
    path, notes = written(tmp_path_factory.getbasetemp(), pixels, format)
    assert notes == ()
    assert np.array_equal(by_libvips(path), pixels)
    assert np.array_equal(read_picture(path).frames[0], pixels)


@pytest.mark.parametrize("format", ["png", "tiff"])
@pytest.mark.parametrize("height", [64, 65, 200])
def test_bands_join_into_one_file_whatever_the_number_of_cores(
    tmp_path, monkeypatch, format, height
):
    monkeypatch.setattr("neural_enlarge.pictures.output.STRIP_BYTES", 1)
    pixels, files = noise(3, (300, height), np.uint16), set()
    for at_once in 1, 3:
        monkeypatch.setattr("neural_enlarge.pictures.output._BANDS_AT_ONCE", at_once)
        path, _ = written(tmp_path, pixels, format)
        files.add(path.read_bytes())
    assert len(files) == 1
    assert np.array_equal(by_libvips(path), pixels)
    if format == "png":  # zlib insists on the checksum
        chunks = png_chunks.read_chunks(io.BytesIO(files.pop()))
        stream = b"".join(data for kind, data in chunks if kind == b"IDAT")
        assert len(zlib.decompress(stream)) == pixels.nbytes + height


def test_png_filters_may_change_down_a_picture(tmp_path):
    across, down = noise(3, (1400, 1)).repeat(2100, 0), noise(3, (1, 2100)).repeat(1400, 1)
    pixels = np.vstack([across, down])
    path, _ = written(tmp_path, pixels, "png")
    assert np.array_equal(by_libvips(path), pixels)
    assert path.stat().st_size < pixels.nbytes / 50


def test_the_paeth_filter_follows_the_standard_for_all_neighbours():
    left, upper = (grid.ravel() for grid in np.mgrid[:256, :256].astype(np.int16))
    for corner in range(256):
        choices = np.stack([left, upper, np.full_like(left, corner)])
        nearest = np.abs(left + upper - corner - choices).argmin(0)  # ties go to the first
        guess = np.empty(left.shape, np.uint8)
        png_writer._paeth(*choices.astype(np.uint8), out=guess)
        assert np.array_equal(guess, nearest.choose(choices))


@pytest.mark.parametrize("kind", [1, 2, 3, 4])
@pytest.mark.parametrize("channels", [1, 4])
@pytest.mark.parametrize("runs_only", [False, True])
def test_every_png_coding_reads_back(tmp_path, monkeypatch, kind, channels, runs_only):
    monkeypatch.setattr(png_writer, "_best_coding", lambda *_: (kind, runs_only))
    pixels = noise(channels, (900, 700))
    path, _ = written(tmp_path, pixels, "png")
    assert np.array_equal(by_libvips(path), pixels)


@pytest.mark.parametrize("repeats", [(1, 8), (8, 8), (30, 30), (1 / 32, 4000)], ids=str)
def test_a_png_of_repeated_tiles_is_small(tmp_path, repeats):
    down, across = repeats
    pixels = np.tile(noise(3, (32, 32)) >> 6, (30, across, 1))[: int(32 * down)]
    path, _ = written(tmp_path, pixels, "png")
    assert np.array_equal(by_libvips(path), pixels)
    assert path.stat().st_size < pixels.nbytes / 8  # without repeats, 2 bits of 8 remain


@pytest.mark.parametrize("side", [16, 64, 600])
def test_png_is_no_larger_than_opencv_makes_it(tmp_path, side):
    cv2 = pytest.importorskip("cv2")
    pixels = np.asarray(image_of(noise(3, (side // 4,) * 2)).resize((side, side), Image.BICUBIC))
    path, _ = written(tmp_path, pixels, "png")
    assert path.stat().st_size <= len(cv2.imencode(".png", pixels[..., ::-1])[1])


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("format", ["bmp", "tga", "webp"])
def test_8_bit_lossless_formats_keep_every_bit(tmp_path, format, channels):
    pixels = noise(channels, (47, 31))
    path, notes = written(tmp_path, pixels, format)
    assert notes == ()
    assert difference(Image.open(path).convert("RGBA"), image_of(pixels).convert("RGBA")) == 0


def test_a_tiff_past_4_gb_is_a_bigtiff(tmp_path, monkeypatch):
    monkeypatch.setattr(tiff_writer, "CLASSIC_BYTES", 1000)
    pixels = noise(3, (500, 400))
    path, _ = written(tmp_path, pixels, "tiff")
    assert path.read_bytes().startswith(b"II+\0")
    assert np.array_equal(by_libvips(path), pixels)


@pytest.mark.parametrize(
    ("channels", "size"), [(3, (1, 1)), (3, (2001, 1103)), (1, (65_500, 171)), (1, (9, 65_500))]
)
def test_jpeg_has_the_pixels_of_one_encode_at_95_without_subsampling(tmp_path, channels, size):
    pixels = noise(channels, size)
    expected = io.BytesIO()
    image_of(pixels).save(expected, "JPEG", quality=95, subsampling="4:4:4")
    path, _ = written(tmp_path, pixels, "jpeg")
    assert np.array_equal(Image.open(path), Image.open(expected))


@pytest.mark.parametrize("format", ["jpeg", "webp", "avif"])
def test_quality_is_applied(tmp_path, format):
    source = saved(tmp_path / "a.png", noise())
    low, high = (converted(source, format=format, quality=q)[0].stat().st_size for q in (20, 90))
    assert low < high * 0.7


@pytest.mark.parametrize(
    ("alpha", "expected"), [("transparency", (255, 191, 191)), ("data", (255, 0, 0))]
)
def test_jpeg_is_flattened_on_white_unless_alpha_is_data(tmp_path, alpha, expected):
    path, notes = written(
        tmp_path, np.full((8, 8, 4), (255, 0, 0, 64), np.uint8), "jpeg", alpha=alpha
    )
    assert Image.open(path).getpixel((4, 4)) == pytest.approx(expected, abs=1)
    assert ("alpha" if alpha == "data" else "filled with white") in notes[0]


@pytest.mark.parametrize("channels", [2, 4])
def test_transparent_areas_take_the_background_colour(tmp_path, channels):
    path, _ = written(tmp_path, np.zeros((8, 8, channels), np.uint8), "jpeg", background="#2060c0")
    assert Image.open(path).getpixel((4, 4)) == pytest.approx((0x20, 0x60, 0xC0), abs=1)


def test_lossy_webp_keeps_hidden_colour_that_is_data(tmp_path):
    pixels = smooth(4)
    pixels[:, :32, 3] = 0
    result, _ = converted(
        saved(tmp_path / "a.png", pixels), format="webp", quality=90, alpha="data"
    )
    assert difference(np.asarray(Image.open(result))[::2, ::2], pixels) < 2


@pytest.mark.parametrize("format", ["png", "jpeg", "tiff", "avif", "tga"])
def test_grey_stays_grey(tmp_path, format):
    result, _ = converted(saved(tmp_path / "a.png", smooth(1)), format=format)
    assert Image.open(result).mode == "L"


def test_16_bits_are_rounded_with_a_note(tmp_path):
    path, notes = written(tmp_path, np.array([[[128], [129], [65535]]], np.uint16), "tga")
    assert np.asarray(Image.open(path)).tolist() == [[0, 1, 255]]
    assert notes == ("16 bits were reduced to 8 for TGA",)


def test_avif_keeps_12_of_16_bits(tmp_path):
    pixels = noise(4, dtype=np.uint16)
    path, _ = written(tmp_path, pixels, "avif")
    assert difference(read_picture(path).frames[0], pixels) < 16


def test_lossless_webp_and_avif_stay_lossless(tmp_path):
    saved(tmp_path / "a.webp", noise(), lossless=True)
    pyvips.Image.new_from_array(noise()).heifsave(
        str(tmp_path / "a.avif"), lossless=True, bitdepth=8, effort=0
    )
    for name in ("a.webp", "a.avif"):
        assert read_picture(tmp_path / name).damage == 0
        result, _ = converted(tmp_path / name, quality=50)
        assert difference(np.asarray(Image.open(result))[::2, ::2], noise()) == 0


@pytest.mark.parametrize("format", ["png", "jpeg", "tiff", "tga"])
def test_writing_needs_no_second_copy(tmp_path, format):
    pixels = np.tile(smooth(3 if format == "jpeg" else 4, (1000, 100)), (40, 4, 1))
    tracemalloc.start()
    written(tmp_path, pixels, format)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < pixels.nbytes / 3


@pytest.mark.parametrize("format", ["png", "tiff", "tga", "bmp"])
def test_a_write_can_be_cancelled_midway(tmp_path, format):
    calls = iter(range(2))
    picture = Picture((noise(3, (2000, 2000)),))

    def check():
        if next(calls, None) is None:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_picture(picture, tmp_path / "a", FORMATS[format], Settings(), check)
    assert (tmp_path / "a").stat().st_size < picture.frames[0].nbytes / 2


def test_a_large_jpeg_is_cancelled_while_it_is_encoded(tmp_path, monkeypatch):
    began, finish = threading.Event(), threading.Event()
    monkeypatch.setattr(
        "neural_enlarge.pictures.codecs.jpeg.writer._encoded_by_libvips",
        lambda *_: began.set() or finish.wait(60),
    )

    def check():
        if began.is_set():
            raise KeyboardInterrupt

    picture = Picture((noise(3, (700, 700)),))
    with pytest.raises(KeyboardInterrupt):
        write_picture(picture, tmp_path / "a", FORMATS["jpeg"], Settings(), check)
    finish.set()
    assert (tmp_path / "a").stat().st_size == 0


def test_an_encoder_that_cannot_be_stopped_is_left_behind():
    def stop():
        raise KeyboardInterrupt

    finish = threading.Event()
    output = Output(Picture((smooth(),)), FORMATS["webp"], Settings(), stop, [])
    with pytest.raises(KeyboardInterrupt):
        output.interruptibly(finish.wait)
    finish.set()


def test_a_disk_error_passes_through(tmp_path):
    with pytest.raises(FileNotFoundError):
        written(tmp_path / "gone", smooth(), "png")


@pytest.mark.parametrize(
    ("header", "format", "extension"),
    [
        (Header("jpeg", ((1, 1),), 3, extension=".JPEG"), "same", ".JPEG"),
        (Header("png", ((1, 1),), 3, extension=".jpg"), "same", ".png"),
        (Header("png", ((1, 1),), 3, extension=".png"), "jpeg", ".jpg"),
        (Header("heic", ((1, 1),), 3, lossless=False), "same", ".jpg"),
        (Header("heic", ((1, 1),), 4, lossless=False), "same", ".png"),
        (Header("heic", ((1, 1),), 3, 16, lossless=False), "same", ".png"),
    ],
)
def test_the_extension_matches_the_content(header, format, extension):
    assert choose_format(header, Settings(format=format)).extension == extension


@pytest.mark.parametrize(("format", "side"), [("webp", 16_383), ("jpeg", 65_500)])
def test_a_size_past_the_format_is_refused_naming_one_that_fits(format, side):
    check_fits([(10, side)], FORMATS[format])
    with pytest.raises(PictureError, match="PNG or TIFF"):
        check_fits([(10, side + 1)], FORMATS[format])


@pytest.mark.parametrize(
    "options", [{}, {"format": "png"}, {"quality": 80}, {"dpi": 300}, {"metadata": "no-location"}]
)
def test_a_file_is_copied_only_when_nothing_is_asked_of_it(options):
    header, settings = Header("jpeg", ((1, 1),), 3, lossless=False), Settings(**options)
    assert can_copy(header, choose_format(header, settings), settings) == (not options)


@pytest.mark.parametrize("options", [{}, {"progressive": True}])
def test_a_jpeg_that_keeps_its_pixels_is_not_compressed_again(tmp_path, options):
    source = saved(tmp_path / "a.jpg", noise(), quality=60, comment="secret", **options)
    source.write_bytes(source.read_bytes() + b"secret trailer")
    picture, result = read_picture(source), tmp_path / "b.jpg"
    write_picture(picture, result, FORMATS["jpeg"], Settings(metadata="none"))
    assert np.array_equal(Image.open(result), Image.open(source))
    assert b"secret" not in result.read_bytes()
    white = np.full_like(picture.frames[0], 255)
    write_picture(replace(picture, frames=(white,)), result, FORMATS["jpeg"], Settings())
    assert np.array_equal(Image.open(result), white)
