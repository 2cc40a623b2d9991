import io
import re

import numpy as np
import pytest
from PIL import Image

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.codecs.table import WRITERS
from neural_enlarge.pictures.formats import FORMATS, can_copy, choose_format, estimate_bytes
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.picture import Header, Metadata, Picture
from neural_enlarge.pictures.writing import write_picture_to
from neural_enlarge.settings import Settings
from tests.pictures.samples import image_of, noise, packet, saved, smooth

SIZE = (192, 128)
DETAIL = np.asarray(image_of(noise(size=(48, 32))).resize(SIZE, Image.BICUBIC))
PHOTO = smooth(size=SIZE) // 2 + DETAIL // 3 + noise(size=SIZE) // 32
LOSSY = ["jpeg", "webp", "avif"]


def written(lossless=False, pixels=PHOTO, **options):
    settings, file = Settings(**options), io.BytesIO()
    format = choose_format(Header("png", (SIZE,), 3, lossless=lossless), settings)
    notes = write_picture_to(Picture((pixels,)), file, format, settings)
    return file.getvalue(), notes


@pytest.mark.parametrize("quality", [8, 35, 62, 77, 88])
@pytest.mark.parametrize("format", LOSSY)
def test_the_highest_quality_that_fits_is_found_in_five_encodings(monkeypatch, format, quality):
    limit = len(written(format=format, quality=quality)[0])
    calls, write = [], WRITERS[format]
    monkeypatch.setitem(WRITERS, format, lambda *given: calls.append(write(*given)))
    data, (note,) = written(format=format, max_file_size=limit)
    assert len(calls) <= 5
    assert 0.97 * limit <= len(data) <= limit
    assert data == written(format=format, quality=int(re.search(r"quality (\d+)", note)[1]))[0]


@pytest.mark.parametrize("format", ["png", *LOSSY])
def test_a_file_that_fits_is_the_same_as_without_a_limit(format):
    assert written(format=format, max_file_size="1MB") == written(format=format)


def test_lossless_webp_becomes_lossy_only_when_it_must():
    lossless, _ = written(True, format="webp")
    assert written(True, format="webp", max_file_size=len(lossless)) == (lossless, ())
    data, (note,) = written(True, format="webp", max_file_size=len(lossless) - 1)
    assert data == written(format="webp", quality=100)[0]
    assert "lossy" in note
    data, _ = written(True, format="webp", max_file_size=4000)
    assert 3600 < len(data) <= 4000
    assert Image.open(io.BytesIO(data)).size == SIZE


@pytest.mark.parametrize("format", ["png", "tga", "jpeg", "webp"])
def test_a_file_that_cannot_fit_names_a_limit_that_would(format):
    pixels = noise(size=(400, 300))
    with pytest.raises(PictureError, match="does not fit in 1KB") as refusal:
        written(pixels=pixels, format=format, max_file_size="1KB")
    enough = re.search(r"raise the limit to (\S+),", str(refusal.value))[1]
    data, _ = written(pixels=pixels, format=format, max_file_size=enough)
    assert len(data) > 0.8 * Settings(max_file_size=enough).max_file_size


def test_a_source_over_the_limit_is_not_copied(tmp_path):
    path = saved(tmp_path / "a.jpg", PHOTO)
    header = read_header(path)
    for spare in 0, -1:
        settings = Settings(max_file_size=path.stat().st_size + spare)
        assert can_copy(header, choose_format(header, settings), settings) == (spare == 0)


@pytest.mark.parametrize("format", LOSSY)
def test_the_estimate_heeds_the_quality_and_the_limit(format):
    def estimate(**options):
        header, settings = Header("jpeg", (SIZE,), 3, lossless=False), Settings(format=format)
        settings = settings.updated(**options)
        return estimate_bytes(header, [(2000, 2000)], choose_format(header, settings), settings)

    assert estimate(quality=50) < estimate() / 2 < estimate(quality=100) / 4
    assert estimate(max_file_size="100KB") == 100_000


def test_bulky_metadata_does_not_mislead_the_search_and_is_named_as_a_remedy():
    picture = Picture((PHOTO,), metadata=Metadata(xmp=packet(f'dc:title="{"a" * 50_000}"')))

    def encoded(**options):
        file = io.BytesIO()
        write_picture_to(picture, file, FORMATS["jpeg"], Settings(**options))
        return file.getvalue()

    assert encoded(max_file_size=len(encoded(quality=60))) == encoded(quality=60)
    with pytest.raises(PictureError, match="keep no metadata"):
        encoded(max_file_size="20KB")
