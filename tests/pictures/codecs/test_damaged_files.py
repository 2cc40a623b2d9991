"""Broken copies are refused, and sound files that look like them are not."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.header import read_header_from
from neural_enlarge.pictures.notes import CREDENTIALS_DROPPED
from neural_enlarge.pictures.reading import read_picture_from
from tests.pictures.samples import image_of, noise, smooth

PHOTO = (smooth(size=(160, 120)) // 2 + noise(size=(160, 120)) // 4).astype(np.uint8)
FLAT_BELOW = np.vstack([PHOTO[:16], np.full((1000, 160, 3), 255, np.uint8)])
JPEGS = {
    "baseline": {},
    "best": {"quality": 100, "subsampling": 0},
    "optimised": {"optimize": True},
    "progressive": {"progressive": True},
    "restarts": {"restart_marker_rows": 1},
}
SECOND_FRAME = {"save_all": True, "append_images": [image_of(PHOTO[::-1])]}
KINDS = {f"jpeg {name}": ("JPEG", options) for name, options in JPEGS.items()} | {
    "webp": ("WEBP", {}),
    "webp best": ("WEBP", {"quality": 100}),
    "webp lossless": ("WEBP", {"lossless": True, "method": 0, "quality": 25}),
    "webp animated": ("WEBP", SECOND_FRAME),
    "avif": ("AVIF", {"speed": 10}),
    "avif animated": ("AVIF", {"speed": 10, **SECOND_FRAME}),
    "heic": ("HEIF", {}),
}


def encoded(pixels, format, **options):
    buffer = io.BytesIO()
    if format == "HEIF":
        pillow_heif.from_pillow(image_of(pixels)).save(buffer, enc_params={"preset": "ultrafast"})
    else:
        image_of(pixels).save(buffer, format, **options)
    return buffer.getvalue()


def read(data):
    file = io.BytesIO(data) if isinstance(data, bytes) else data
    return read_picture_from(file, read_header_from(file, ""))


@pytest.mark.parametrize("kind", KINDS)
def test_an_end_of_zeros_is_refused(kind):
    data = encoded(PHOTO, KINDS[kind][0], **KINDS[kind][1])
    for share in 0.3, 0.5, 0.7, 0.9:
        with pytest.raises(PictureError, match=r"damaged|truncated"):
            read(data[: int(len(data) * share)].ljust(len(data), b"\0"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_hole_of_zeros_is_refused(kind):
    data = encoded(PHOTO, KINDS[kind][0], **KINDS[kind][1])
    third = len(data) // 3
    with pytest.raises(PictureError, match=r"damaged|truncated"):
        read(data[:third] + bytes(third) + data[2 * third :])


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "animated" not in kind])
def test_a_flat_area_and_zeros_after_the_file_are_no_damage(kind):
    data = encoded(FLAT_BELOW, KINDS[kind][0], **KINDS[kind][1])
    assert read(data + bytes(4096)).frames[0][100:].min() > 250


@pytest.mark.parametrize("options", JPEGS.values(), ids=JPEGS)
@pytest.mark.parametrize("ending", [b"", b"\xff", bytes(500), bytes(500) + b"\xff\xd9"], ids=len)
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_jpeg_with_every_pixel_needs_no_end_marker(options, ending, mode):
    data = encoded(PHOTO[..., : len(mode)], "JPEG", **options)
    expected = np.atleast_3d(Image.open(io.BytesIO(data)))
    assert np.array_equal(read(data[:-2] + ending).frames[0], expected)


@pytest.mark.parametrize("rows", range(960, 1016, 8))
def test_a_jpeg_without_an_end_marker_may_end_in_a_flat_area(rows):
    data = encoded(FLAT_BELOW[:rows, :152, :1], "JPEG", optimize=True)
    assert np.array_equal(read(data[:-2]).frames[0], read(data).frames[0])


@pytest.mark.parametrize("options", JPEGS.values(), ids=JPEGS)
@given(share=st.floats(0.2, 0.995))
def test_a_jpeg_cut_anywhere_is_refused(options, share):
    data = encoded(PHOTO, "JPEG", **options)
    with pytest.raises(PictureError, match="truncated"):
        read(data[: int(len(data) * share)])


@pytest.mark.parametrize("ending", [b"", b"\xff", bytes(500)], ids=len)
def test_a_jpeg_without_an_end_marker_may_end_in_a_byte_of_ones(ending):
    files = (encoded(noise(1, (16, 16), seed=n), "JPEG", quality=100) for n in range(5000))
    data = next(data for data in files if data.endswith(b"\xff\0\xff\xd9"))
    assert np.array_equal(read(data[:-2] + ending).frames[0], read(data).frames[0])


@pytest.mark.parametrize("method", [0, 4])
def test_zeros_in_a_lossy_webps_alpha_are_told_from_a_flat_area(method):
    alpha = FLAT_BELOW[..., :1]
    flat = read(encoded(np.dstack([FLAT_BELOW, alpha]), "WEBP", method=method))
    assert np.array_equal(flat.frames[0][..., 3:], alpha)
    data = encoded(np.dstack([PHOTO, PHOTO[..., 0]]), "WEBP", method=method)
    at = data.index(b"ALPH") + 4000
    with pytest.raises(PictureError, match="damaged"):
        read(data[:at] + bytes(3000) + data[at + 3000 :])


def test_a_progressive_jpeg_cut_between_scans_is_refused():
    data = encoded(PHOTO, "JPEG", progressive=True)
    with pytest.raises(PictureError, match="truncated"):
        read(data[: data.rindex(b"\xff\xc4")])


def test_an_end_marker_does_not_make_half_a_jpeg_whole():
    data = encoded(PHOTO, "JPEG")
    with pytest.raises(PictureError, match="pixels are missing"):
        read(data[: len(data) // 2] + b"\xff\xd9")


def test_a_jpeg_with_a_harmless_fault_is_read_only_if_it_is_whole():
    data = encoded(PHOTO, "JPEG")
    odd = data.replace(b"\x03\x11\x00\x3f\x00", b"\x03\x11\x00\x00\x00")  # as some phones write
    assert odd != data
    for whole in odd, odd[:-2]:
        assert np.array_equal(read(whole).frames[0], read(data).frames[0])
    with pytest.raises(PictureError, match="truncated"):
        read(odd[:-200])


@pytest.mark.parametrize(
    "start",
    [
        b"\xff\xd8\xff\xe0\0\x10JFIF\0",
        encoded(PHOTO, "JPEG")[:900],
        b"RIFF\0\0\0\x70WEBPVP8X\x0a\0\0\0",
        encoded(PHOTO, "AVIF", speed=10)[:600],
        encoded(PHOTO, "HEIF")[:900],
    ],
    ids=["jpeg header", "jpeg scan", "webp", "avif", "heic"],
)
def test_gigabytes_of_zeros_are_refused_unread(tmp_path, start):
    class Counted(io.FileIO):
        total = 0

        def readinto(self, buffer):
            self.total += (count := super().readinto(buffer))
            return count

        def readall(self):
            raise AssertionError("the whole file was read")

    with (tmp_path / "a").open("wb") as file:
        file.write(start)
        file.truncate(2**31)
    with io.BufferedReader(Counted(tmp_path / "a")) as file:
        with pytest.raises(PictureError, match=r"damaged|truncated"):
            read(file)
        assert file.raw.total < 2**22
    (tmp_path / "a").unlink()


def test_content_credentials_get_their_note():
    jpeg, webp, avif = (encoded(smooth(), format) for format in ("JPEG", "WEBP", "AVIF"))
    claim = b"JP\0\1\0\0\0\1\0\0\0\x30jumb\0\0\0\x1ejumdc2pa"
    box = b"\0\0\0\x20uuid" + bytes.fromhex("d8fec3d61b0e483c92975828877ec481") + bytes(8)
    for data in (
        jpeg[:2] + b"\xff\xeb" + struct.pack(">H", len(claim) + 2) + claim + jpeg[2:],
        b"RIFF" + struct.pack("<I", len(webp) + 2) + webp[8:] + b"C2PA\2\0\0\0ab",
        avif + box,
    ):
        assert read(data).notes == (CREDENTIALS_DROPPED,)
