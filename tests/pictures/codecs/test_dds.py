"""DDS files are made here byte by byte or by Pillow, and results are decoded by Pillow."""

import struct
from functools import partial

import numpy as np
import pytest
from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.formats import choose_format, estimate_bytes
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.settings import Settings
from tests.pictures.samples import converted, difference, noise, saved, smooth

CUBE, VOLUME = 0xFE00, 0x200000


def dds(path, kind, data, size=(48, 32), levels=1, shape=0, layers=1, depth=0, alpha=0):
    """`kind` is a DXGI format, a four-character code, or flags, bits and four masks."""
    extension = b""
    if isinstance(kind, int):
        dimension = 4 if shape == VOLUME else 3
        extension = struct.pack("<5I", kind, dimension, 4 * (shape == CUBE), layers, alpha)
        kind = b"DX10"
    if isinstance(kind, bytes):
        pixel_format = struct.pack("<II4s20x", 32, 4, kind)
    else:
        pixel_format = struct.pack("<II4x5I", 32, *kind)
    head = struct.pack("<4s7I44x", b"DDS ", 124, 0x1007, size[1], size[0], 0, depth, levels)
    path.write_bytes(head + pixel_format + struct.pack("<II12x", 0x1000, shape) + extension + data)
    return path


def body(path):
    data = path.read_bytes()
    return data[148 if data[84:88] == b"DX10" else 128 :]


def normals(size=(48, 32)):
    slopes = smooth(2, size) / 255 - 0.5
    vectors = np.dstack([slopes, np.sqrt(1 - (slopes**2).sum(axis=2))])
    return np.rint((vectors + 1) * 127.5).astype(np.uint8)


def twice(pixels):
    return pixels.repeat(2, 0).repeat(2, 1)


@pytest.mark.parametrize(
    ("kind", "channels", "block_bytes"),
    [
        *((kind, 3, 8) for kind in (b"DXT1", 71, 72)),
        *((kind, 4, 16) for kind in (b"DXT3", b"DXT5", 74, 77, 78, 98, 99)),
        *((kind, 1, 8) for kind in (b"ATI1", b"BC4U", 80)),
        *((kind, 2, 16) for kind in (b"ATI2", b"BC5S", 83, 84)),
        (95, 3, 16),
    ],
)
def test_a_texture_keeps_its_compression_and_gets_all_mipmaps(
    tmp_path, kind, channels, block_bytes
):
    source = dds(tmp_path / "a.dds", kind, bytes(4096), levels=3)
    make = normals if channels == 2 else partial(smooth, channels)
    pixels = make(size=(96, 64))
    result, _ = converted(source, frames=(pixels,))
    data = result.read_bytes()
    assert result.suffix == ".dds"
    assert data[76 : -len(body(result))] == source.read_bytes()[76:-4096]
    assert struct.unpack_from("<3I4xI", data, 12) == (64, 96, 24 * 16 * block_bytes, 7)
    assert len(body(result)) == (384 + 96 + 24 + 6 + 2 + 1 + 1) * block_bytes
    shown = np.atleast_3d(Image.open(result))
    assert difference(shown[..., :channels], pixels[..., :channels]) < 2.5
    assert difference(read_picture(result).frames[0][..., :channels], shown[..., :channels]) < 0.6
    second = dds(tmp_path / "b.dds", kind, body(result)[384 * block_bytes :])
    expected = make()[..., :channels]
    assert difference(np.atleast_3d(Image.open(second))[..., :channels], expected) < 4


def test_a_texture_without_mipmaps_gets_none(tmp_path):
    source = saved(tmp_path / "a.dds", smooth(4), pixel_format="DXT5")
    assert read_picture(source).damage > 0
    result, notes = converted(source)
    assert (len(body(result)), notes) == (96 * 64, ())
    assert difference(Image.open(result), twice(smooth(4))) < 4


@pytest.mark.parametrize(
    ("kind", "stored", "expected"),
    [
        (28, b"\x10\x20\x30\x40", [16, 32, 48, 64]),
        (29, b"\x10\x20\x30\x40", [16, 32, 48, 64]),
        (87, b"\x10\x20\x30\x40", [48, 32, 16, 64]),
        (91, b"\x10\x20\x30\x40", [48, 32, 16, 64]),
        (88, b"\x10\x20\x30\0", [48, 32, 16]),
        (61, b"\x10", [16]),
        (49, b"\x10\x20", [16, 32, 0]),
        (51, b"\x7f\xf0", [255, 112, 0]),
        (56, b"\x34\x12", [0x1234]),
        (11, struct.pack("<4H", 1, 2, 3, 4000), [1, 2, 3, 4000]),
        (24, struct.pack("<I", 1023 | 341 << 20 | 3 << 30), [65535, 0, 21845, 65535]),
        (85, struct.pack("<H", 31 << 11 | 21 << 5), [255, 85, 0]),
        (86, struct.pack("<H", 1 << 15 | 31), [0, 0, 255, 255]),
        (115, struct.pack("<H", 0x1234), [34, 51, 68, 17]),
        (10, np.array([0, 0.5, 1, 1], "<f2").tobytes(), [0, 32768, 65535, 65535]),
        (2, np.array([8, 0, 8, 1], "<f4").tobytes(), [65535, 0, 65535, 65535]),
        (34, np.array([1, 0], "<f2").tobytes(), [65535, 0, 0]),
        ((0x40, 24, 0xFF0000, 0xFF00, 0xFF, 0), b"\x10\x20\x30", [48, 32, 16]),
        ((0x41, 32, 0xFF, 0xFF00, 0xFF0000, 0xFF000000), b"\x10\x20\x30\x40", [16, 32, 48, 64]),
        ((0x20001, 16, 0xFF, 0, 0, 0xFF00), b"\x10\x20", [16, 32]),
        ((0x20000, 16, 0xFFFF, 0, 0, 0), b"\x34\x12", [0x1234]),
        ((0x2, 8, 0, 0, 0, 0xFF), b"\x10", [16]),
    ],
)
def test_uncompressed_pixels_are_read_and_written_exactly(tmp_path, kind, stored, expected):
    source = dds(tmp_path / "a.dds", kind, stored * 15, (3, 3), levels=2)
    picture = read_picture(source)
    assert picture.frames[0].tolist() == [[expected] * 3] * 3
    assert picture.header.bytes_per_pixel == picture.frames[0][0, 0].nbytes
    assert body(converted(source)[0]) == stored * (36 + 9 + 1)


@pytest.mark.parametrize(
    ("kind", "shape", "layers", "count"),
    [((0x20000, 8, 0xFF, 0, 0, 0), CUBE, 1, 6), (61, CUBE, 1, 6), (61, CUBE, 2, 12), (61, 0, 3, 3)],
)
def test_every_face_and_layer_is_kept_in_order(tmp_path, kind, shape, layers, count):
    faces = b"".join(bytes([n]) * (16 + 4 + 1) for n in range(count))
    source = dds(tmp_path / "a.dds", kind, faces, (4, 4), 3, shape, layers)
    result, notes = converted(source)
    assert body(result) == b"".join(bytes([n]) * (64 + 16 + 4 + 1) for n in range(count))
    assert (read_header(result).sizes, notes) == (((8, 8),) * count, ())
    assert f"first of {count}" in converted(source, format="png")[1][0]


def test_a_cube_map_must_stay_square(tmp_path):
    source = dds(tmp_path / "a.dds", 61, bytes(96), (4, 4), shape=CUBE)
    with pytest.raises(PictureError, match="square"):
        converted(source, frames=(smooth(1),) * 6)


def test_a_volumes_mipmaps_halve_its_depth(tmp_path):
    slices = bytes([10, 20, 30, 40, 0, 0, 0])
    result, _ = converted(dds(tmp_path / "a.dds", 61, slices, (1, 1), 3, VOLUME, depth=4))
    assert list(body(result)) == [10] * 4 + [20] * 4 + [30] * 4 + [40] * 4 + [15, 35, 25]


@pytest.mark.parametrize(("kind", "grey"), [(28, 128), (29, 188)])
def test_srgb_mipmaps_average_light_and_keep_colour_under_clear_pixels(tmp_path, kind, grey):
    checker = np.array([[255, 0], [0, 255]], np.uint8)[..., None].repeat(4, 2)
    result, _ = converted(dds(tmp_path / "a.dds", kind, bytes(8), (1, 1), 2), frames=(checker,))
    assert list(body(result)[16:]) == [grey, grey, grey, 128]


def test_bc1_keeps_its_cut_outs(tmp_path):
    pixels = smooth(4)
    pixels[..., 3] = 255 * (noise(1)[..., 0] > 100)
    result, _ = converted(dds(tmp_path / "a.dds", b"DXT1", bytes(768)), frames=(pixels,))
    shown, visible = np.asarray(Image.open(result)), pixels[..., 3] > 0
    assert np.array_equal(shown[..., 3], pixels[..., 3])
    assert difference(shown[visible], pixels[visible]) < 3
    assert np.array_equal(read_picture(result).frames[0], shown)


@pytest.mark.parametrize("kind", [71, 77, 98])
def test_what_is_opaque_stays_opaque(tmp_path, kind):
    for pixels in noise(), smooth(), noise(size=(12, 8)).repeat(4, 0).repeat(4, 1):
        result, _ = converted(dds(tmp_path / "a.dds", kind, bytes(1536)), frames=(pixels,))
        assert np.asarray(Image.open(result))[..., 3].min() == 255


def test_premultiplied_alpha_is_undone_and_redone(tmp_path):
    source = dds(tmp_path / "a.dds", 28, bytes([51, 0, 10, 51]), (1, 1), alpha=2)
    assert read_picture(source).frames[0].ravel().tolist() == [255, 0, 50, 51]
    assert body(converted(source)[0]) == body(source) * 4


def test_bc5_is_a_normal_map_whose_blue_is_computed(tmp_path):
    source = saved(tmp_path / "a.dds", smooth() // 2 + 64, pixel_format="BC5")
    assert read_header(source).normal_map
    vectors = np.asarray(Image.open(converted(source, format="png")[0])) / 127.5 - 1
    assert np.linalg.norm(vectors, axis=2) == pytest.approx(1, abs=0.01)


def test_a_normal_maps_mipmaps_are_unit_vectors(tmp_path):
    ridges = np.array([[[37, 128, 218], [218, 128, 218]]] * 2, np.uint8)
    source = dds(tmp_path / "a.dds", 28, bytes(8), (1, 1), 2)
    result, _ = converted(source, frames=(ridges,), normal_map=True)
    assert list(body(result)[16:]) == [128, 128, 255, 255]


@pytest.mark.parametrize(
    ("size", "options", "code"),
    [((48, 32), {}, 98), ((48, 32), {"normal_map": True}, 83), ((48, 32), {"quality": 100}, 87),
     ((47, 32), {}, 87)],
)  # fmt: skip
def test_other_pictures_become_textures_with_mipmaps(tmp_path, size, options, code):
    pixels = smooth(3, size)
    result, notes = converted(saved(tmp_path / "a.png", pixels), format="dds", **options)
    data = result.read_bytes()
    assert (data[128], data[28], notes) == (code, 7, ())
    assert difference(read_picture(result).frames[0][..., :2], twice(pixels)[..., :2]) < 1


def test_the_size_of_a_texture_is_foreseen(tmp_path):
    source = saved(tmp_path / "a.dds", smooth(4, (256, 256)), pixel_format="DXT1")
    header = read_header(source)
    estimate = estimate_bytes(header, [(512, 512)], choose_format(header, Settings()), Settings())
    assert estimate == pytest.approx(converted(source)[0].stat().st_size, rel=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"kind": 103}, "DXGI format 103"), ({"kind": 61, "shape": CUBE}, "truncated"),
     ({"kind": 61, "layers": 2**31}, "layers")],
)  # fmt: skip
def test_what_cannot_be_read_is_refused_from_the_header(tmp_path, options, cause):
    with pytest.raises(PictureError, match=cause):
        read_header(dds(tmp_path / "a.dds", data=bytes(1536), **options))


def test_a_large_texture_joins_up_across_bands(tmp_path, monkeypatch):
    source, pixels = dds(tmp_path / "a.dds", 71, bytes(768)), noise(size=(50, 70))
    whole = converted(source, frames=(pixels,))[0].read_bytes()
    monkeypatch.setattr("neural_enlarge.pictures.output.STRIP_BYTES", 1)
    assert converted(source, frames=(pixels,))[0].read_bytes() == whole
