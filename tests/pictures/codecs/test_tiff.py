import numpy as np
import pytest
import pyvips
from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.colour.conversion import from_wide_samples
from neural_enlarge.pictures.notes import CREDENTIALS_DROPPED
from neural_enlarge.pictures.pillow_images import from_pillow
from neural_enlarge.pictures.reading import read_picture
from tests.pictures.samples import converted, difference, image_of, noise, saved, smooth, tiff_file


def strip_of(path):
    tags = Image.open(path).tag_v2
    return (tags.get(273) or tags[324])[0], (tags.get(279) or tags[325])[0]


@pytest.mark.parametrize(
    "compression", ["tiff_adobe_deflate", "tiff_lzw", "packbits", "jpeg", "group4"]
)
def test_a_strip_that_ends_in_zeros_fails(tmp_path, compression):
    source = tmp_path / "a.tif"
    mode = "1" if compression == "group4" else "RGB"
    image_of(noise() >> 4 << 4).convert(mode).save(source, compression=compression)
    assert read_picture(source).notes == ()
    (offset, size), data = strip_of(source), bytearray(source.read_bytes())
    data[offset + size // 2 : offset + size] = bytes(size - size // 2)
    source.write_bytes(data)
    with pytest.raises(PictureError, match=r"damaged|truncated"):
        read_picture(source)


@pytest.mark.parametrize("tile", [False, True])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9, 1])
def test_a_strip_that_zlib_rejects_fails(tmp_path, tile, share):
    source = tmp_path / "a.tif"
    pyvips.Image.new_from_array(noise() >> 4).tiffsave(
        str(source), compression="deflate", tile=tile
    )
    assert difference(read_picture(source).frames[0], noise() >> 4) == 0
    (offset, size), data = strip_of(source), bytearray(source.read_bytes())
    data[offset + int(size * share) - 1] ^= 0x10
    source.write_bytes(data)
    with pytest.raises(PictureError, match="damaged"):
        read_picture(source)


def test_a_fault_that_the_decoder_passes_over_is_told(tmp_path):
    source = saved(tmp_path / "a.tif", noise(), compression="jpeg")
    (offset, size), data = strip_of(source), bytearray(source.read_bytes())
    data[offset + size // 2 : offset + size // 2 + 2] = b"\xff\xd9"
    source.write_bytes(data)
    assert "may be wrong" in read_picture(source).notes[0]


@pytest.mark.parametrize("fill", [False, True], ids=["cut", "zeros"])
def test_a_file_that_ends_between_pages_fails(tmp_path, fill):
    source = saved(tmp_path / "a.tif", append_images=[image_of(noise())] * 2)
    image, data = Image.open(source), source.read_bytes()
    image.seek(2)
    source.write_bytes(data[: image.tag_v2.offset].ljust(len(data) * fill, b"\0"))
    with pytest.raises(PictureError, match="truncated"):
        read_picture(source)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "zstd"])
def test_each_of_many_pages_is_its_own(tmp_path, compression):
    first, *later = pages = [noise(3, (5, 4), seed=seed) for seed in range(30)]
    source = saved(
        tmp_path / "a.tif", first, append_images=[*map(image_of, later)], compression=compression
    )
    assert np.array_equal(read_picture(source).frames, pages)


@pytest.mark.parametrize(
    ("dtype", "missing", "declared"),
    [
        ("f4", -9999, "-9999"),
        ("f4", -9999.9, "-9999.9"),
        ("f4", 1e20, "1e+20"),
        ("f4", -3.4028235e38, "-3.4028234663852886e+38"),
        ("f4", -3.4028235e38, None),
        ("f4", np.nan, "nan"),
        ("i4", -32768, "-32768"),
    ],
)
def test_no_data_is_black_and_leaves_the_range_alone(tmp_path, dtype, missing, declared):
    heights = np.array([[missing, -100, 0, 400]], dtype)
    source = saved(
        tmp_path / "a.tif", heights[..., None], tiffinfo={42113: declared} if declared else {}
    )
    for picture in read_picture(source), from_pillow(Image.open(source)):
        assert picture.frames[0].ravel().tolist() == [0, 0, 13107, 65535]
        assert "no data" in picture.notes[0]
    assert Image.open(converted(source)[0]).tag_v2.get(42113) == (declared and "0")


def test_no_data_is_rounded_like_the_half_floats_that_hold_it():
    pixels, _ = from_wide_samples(np.array([[[-9999], [0], [1]]], np.float16), -9999)
    assert pixels.ravel().tolist() == [0, 0, 65535]


def test_credentials_are_left_out_with_a_note(tmp_path):
    result, notes = converted(saved(tmp_path / "a.tif", smooth(), tiffinfo={52545: b"jumb c2pa"}))
    assert notes == (CREDENTIALS_DROPPED,)
    assert b"c2pa" not in result.read_bytes()


@pytest.mark.parametrize(("dtype", "tiled"), [("u1", True), ("u2", True), ("f2", False)])
def test_channels_that_are_stored_apart(tmp_path, dtype, tiled):
    expected = smooth(dtype=np.uint8 if dtype == "u1" else np.uint16)
    samples = (expected / 65535 if dtype == "f2" else expected).astype(dtype)
    stored, size = samples.transpose(2, 0, 1).reshape(samples.shape), samples.nbytes // 3
    offsets, sizes = [8, 8 + size, 8 + 2 * size], [size] * 3
    layout = {322: [48], 323: [32], 324: offsets, 325: sizes, 273: [], 278: [], 279: []}
    layout = layout if tiled else {273: offsets, 279: sizes}
    picture = read_picture(tiff_file(tmp_path / "a.tif", stored, 2, {284: [2]} | layout))
    assert difference(picture.frames[0], expected) <= 16 * (dtype == "f2")
