import struct
import zlib

import numpy as np
import pillow_heif
import pytest
import pyvips
from PIL import Image, ImageOps

from neural_enlarge.errors import PictureError
from neural_enlarge.models.damage import level_of_jpeg_quality
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.reading import read_picture
from tests.pictures.samples import (
    converted,
    difference,
    image_of,
    noise,
    png_chunk,
    png_file,
    saved,
    smooth,
    tiff_file,
)


def pixels_of(path):
    return read_picture(path).frames[0]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["jpeg", "png", "webp", "tiff", "avif"])
def test_orientation_is_applied_once(tmp_path, format, orientation):
    tags = Image.Exif()
    tags[274] = orientation
    source = saved(tmp_path / f"a.{format}", exif=tags.tobytes(), compression="tiff_lzw")
    expected = np.asarray(ImageOps.exif_transpose(Image.open(source)))
    assert read_header(source).size == ((32, 48) if orientation > 4 else (48, 32))
    assert difference(pixels_of(source), expected) == 0
    result = ImageOps.exif_transpose(Image.open(converted(source)[0]))
    assert difference(np.asarray(result)[::2, ::2], expected) < 2


def test_heic_is_not_turned_twice(tmp_path):
    tags = Image.Exif()
    tags[274] = 6
    pillow_heif.from_pillow(image_of(smooth())).save(tmp_path / "a.heic", exif=tags.tobytes())
    assert read_header(tmp_path / "a.heic").size == (32, 48)
    result, _ = converted(tmp_path / "a.heic")
    shown = np.asarray(ImageOps.exif_transpose(Image.open(result)))
    assert result.suffix == ".jpg"
    assert difference(shown[::2, ::2], np.rot90(smooth(), -1)) < 4


@pytest.mark.parametrize("bits", [10, 12])
def test_deep_heic_keeps_its_depth_and_its_white(tmp_path, bits):
    white = np.full((32, 48, 3), 65535, np.uint16)
    pillow_heif.options.SAVE_HDR_TO_12_BIT = bits == 12
    pillow_heif.from_bytes("RGB;16", (48, 32), white.tobytes()).save(
        tmp_path / "a.heic", quality=-1
    )
    pillow_heif.options.SAVE_HDR_TO_12_BIT = False
    result, _ = converted(tmp_path / "a.heic")
    assert result.suffix == ".png"
    assert pixels_of(result).min() == 65535


@pytest.mark.parametrize("quality", [20, 50, 75, 90, 95, 100])
def test_damage_follows_the_jpeg_quality(tmp_path, quality):
    picture = read_picture(saved(tmp_path / "a.jpg", quality=quality))
    assert picture.damage == (level_of_jpeg_quality(quality) if quality < 95 else 0)


def test_photoshop_tables_get_levels_in_their_order(tmp_path):
    presets = ["web_low", "web_medium", "web_high", "web_very_high", "web_maximum"]
    levels = [read_picture(saved(tmp_path / "a.jpg", quality=name)).damage for name in presets]
    assert levels == sorted(set(levels), reverse=True)
    assert levels[0] > 0.8
    assert levels[-1] < 0.2


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "key", "expected"),
    [
        (4, 0, b"\x3f", b"\0\x0f", [[51, 255], [255, 0]]),
        (8, 0, b"\7\x09", b"\0\7", [[7, 0], [9, 255]]),
        (8, 2, b"\1\2\3\1\2\4", b"\0\1\0\2\0\3", [[1, 2, 3, 0], [1, 2, 4, 255]]),
        (16, 0, b"\1\2\1\3", b"\1\2", [[258, 0], [259, 65535]]),
    ],
)
def test_a_colour_key_becomes_alpha(tmp_path, depth, colour_type, row, key, expected):
    path = tmp_path / "a.png"
    path.write_bytes(png_file((2, 1), depth, colour_type, [row], png_chunk(b"tRNS", key)))
    assert pixels_of(path).tolist() == [expected]


def test_palette_transparency_becomes_alpha(tmp_path):
    image_of(smooth(4)).quantize(40).save(tmp_path / "a.png")
    expected = Image.open(tmp_path / "a.png").convert("RGBA")
    assert difference(pixels_of(tmp_path / "a.png"), expected) == 0


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
@pytest.mark.parametrize("interlace", [False, True])
def test_a_png_needs_all_of_its_rows_and_no_more(tmp_path, depth, interlace):
    path, random = tmp_path / "a.png", np.random.default_rng(depth)

    def write(head, stream):
        path.write_bytes(head + png_chunk(b"IDAT", stream) + png_chunk(b"IEND", b""))

    for height, width in random.integers(1, 12, (12, 2)):
        levels = random.integers(0, 2**depth, (height, width, 1))
        pixels = (
            levels.astype("u2") if depth == 16 else (levels * 255 / (2**depth - 1)).astype("u1")
        )
        image = pyvips.Image.new_from_array(pixels, interpretation="auto")
        file = image.pngsave_buffer(bitdepth=depth, interlace=interlace)
        head, _, rest = file.partition(b"IDAT")
        lines = zlib.decompressobj().decompress(rest)
        for stream in zlib.compress(lines), zlib.compress(lines * 2), zlib.compress(lines)[:-4]:
            write(head[:-4], stream)
            assert np.array_equal(pixels_of(path), pixels)
        for short in lines[:-1], lines[: len(lines) // height * (height - 1)]:
            write(head[:-4], zlib.compress(short))
            with pytest.raises(PictureError, match="truncated"):
                pixels_of(path)
        write(head[:-4], zlib.compress(lines)[:-4] + bytes(4))
        with pytest.raises(PictureError, match="damaged"):
            pixels_of(path)


def test_a_damaged_text_chunk_does_not_stop_a_png(tmp_path):
    bad = png_chunk(b"tEXt", b"Title\0x")[:-1] + b"?" + png_chunk(b"zTXt", b"Author\0\0junk")
    (tmp_path / "a.png").write_bytes(png_file((1, 1), 8, 0, [b"\7"], bad))
    assert pixels_of(tmp_path / "a.png").tolist() == [[[7]]]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_white_is_zero_tiff(tmp_path, dtype):
    grey = smooth(1, dtype=dtype)
    assert difference(pixels_of(tiff_file(tmp_path / "a.tif", ~grey, 0)), grey) == 0


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(("dtype", "white"), [("f4", 1), ("f4", 255), ("f2", 1)])
def test_floating_point_tiff(tmp_path, channels, dtype, white):
    expected = smooth(channels, dtype=np.uint16)
    samples = (expected / 65535 * white).astype(dtype)
    picture = read_picture(tiff_file(tmp_path / "a.tif", samples, 1 if channels == 1 else 2))
    assert difference(picture.frames[0], expected) < (16 if dtype == "f2" else 1)
    assert "floating-point" in picture.notes[0]


def test_measurements_are_stretched_rather_than_clipped(tmp_path):
    heights = np.array([[[-400], [0], [1600]]], np.int16)
    picture = read_picture(tiff_file(tmp_path / "a.tif", heights, 1))
    assert picture.frames[0].ravel().tolist() == [0, 13107, 65535]
    assert "-400 as black" in picture.notes[0]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_premultiplied_tiff_alpha_is_undone(tmp_path, dtype):
    straight, top = smooth(4, dtype=dtype), np.iinfo(dtype).max
    stored = straight.copy()
    stored[..., :3] = np.rint(straight[..., :3] * (straight[..., 3:] / top))
    assert difference(pixels_of(tiff_file(tmp_path / "a.tif", stored, 2, {338: [1]})), straight) < 1


def test_a_saved_selection_is_not_transparency(tmp_path):
    picture = read_picture(tiff_file(tmp_path / "a.tif", smooth(4), 2, {338: [0]}))
    assert difference(picture.frames[0], smooth(3)) == 0
    assert "extra channels" in picture.notes[0]


@pytest.mark.parametrize("compression", ["packbits", "tiff_lzw", "lzma", "zstd", "jpeg"])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_tiff_compressions(tmp_path, compression, mode):
    image = image_of(smooth()).convert(mode)
    image.save(tmp_path / "a.tif", compression=compression)
    picture = read_picture(tmp_path / "a.tif")
    assert difference(picture.frames[0], image) <= 2 * (compression == "jpeg")
    assert (picture.damage > 0) == (compression == "jpeg")


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "jpeg"])
def test_ycbcr_tiff(tmp_path, compression):
    image_of(smooth()).convert("YCbCr").save(tmp_path / "a.tif", compression=compression)
    assert difference(pixels_of(tmp_path / "a.tif"), smooth()) < 2


def test_tiff_pages_keep_their_own_sizes_modes_and_resolutions(tmp_path):
    palette = image_of(smooth()).quantize(9)
    scan = image_of(noise(1, (20, 30))).convert("1")
    thumbnail = image_of(smooth(3, (6, 4)))
    deep = image_of(smooth(1, (9, 7), np.uint16))
    scan.encoderinfo, thumbnail.encoderinfo = {"dpi": (204, 98)}, {"tiffinfo": {254: 1}}
    palette.save(tmp_path / "a.tif", append_images=[thumbnail, scan, deep], dpi=(300, 300))
    assert read_header(tmp_path / "a.tif").sizes == ((48, 32), (20, 30), (9, 7))
    result = Image.open(converted(tmp_path / "a.tif")[0])
    assert result.n_frames == 3
    for index, page in enumerate([palette.convert("RGB"), scan.convert("L"), deep]):
        result.seek(index)
        assert difference(np.asarray(result)[::2, ::2], page) == 0
        assert result.info["dpi"] == ((204, 98) if index == 1 else (300, 300))


@pytest.mark.parametrize("options", [{"bigtiff": True}, {"tile": True, "pyramid": True}])
def test_big_and_pyramid_tiffs_are_one_picture(tmp_path, options):
    pixels = noise(3, (300, 200))
    pyvips.Image.new_from_array(pixels).tiffsave(str(tmp_path / "a.tif"), **options)
    (frame,) = read_picture(tmp_path / "a.tif").frames
    assert difference(frame, pixels) == 0


def test_a_multi_picture_jpeg_is_one_picture(tmp_path):
    gain_map = image_of(noise())
    source = saved(tmp_path / "a.jpg", format="MPO", save_all=True, append_images=[gain_map])
    result, notes = converted(source)
    assert Image.open(result).format == "JPEG"
    assert difference(pixels_of(result)[::2, ::2], smooth()) < 3
    assert "attached pictures" in notes[0]


@pytest.mark.parametrize("format", ["bmp", "tga"])
def test_unused_alpha_does_not_hide_the_picture(tmp_path, format):
    clear = np.dstack([smooth(), np.zeros((32, 48), np.uint8)])
    path, _ = converted(saved(tmp_path / f"a.{format}"), frames=(clear,))
    if format == "tga":
        data = path.read_bytes()
        path.write_bytes(data[:17] + struct.pack("B", 0) + data[18:])
    assert difference(pixels_of(path), smooth()) == 0
