import numpy as np
import pytest
from PIL import Image, ImageSequence

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.header import read_header
from neural_enlarge.pictures.reading import read_picture
from tests.pictures.samples import converted, difference, image_of, saved

DURATIONS = [100, 30, 250]


def moving_square():
    frames = np.zeros((3, 16, 48, 4), np.uint8)
    for index, frame in enumerate(frames):
        frame[3:13, 15 * index + 1 : 15 * index + 11] = (200, 40, 90 * index, 255)
    return frames


def animation(path, loop=0):
    first, *later = moving_square()
    disposal = 2 if path.suffix == ".gif" else 0
    options = {"duration": DURATIONS, "disposal": disposal, "lossless": True, "quality": 100}
    if loop is not None:
        options["loop"] = loop
    return saved(path, first, append_images=[image_of(frame) for frame in later], **options)


def visible(pixels):
    return pixels * (pixels[..., 3:] / 255)


@pytest.mark.parametrize("format", ["same", "png", "webp", "avif"])
@pytest.mark.parametrize("source_format", ["gif", "png", "webp", "avif"])
def test_timing_and_transparency_survive_and_frames_do_not_pile_up(tmp_path, source_format, format):
    source = animation(tmp_path / f"a.{source_format}")
    assert read_header(source).sizes == ((48, 16),) * 3
    result = Image.open(converted(source, format=format)[0])
    assert result.n_frames == 3
    frames = zip(ImageSequence.Iterator(result), moving_square(), DURATIONS, strict=True)
    for frame, expected, duration in frames:
        pixels = np.asarray(frame.convert("RGBA"))[::2, ::2]
        assert difference(visible(pixels), visible(expected)) < 2
        assert frame.info["duration"] == duration


@pytest.mark.parametrize(
    ("format", "loop"),
    [("gif", None), ("gif", 0), ("gif", 3), ("png", 2), ("webp", 3), ("webp", 0)],
)
def test_loops_survive(tmp_path, format, loop):
    result, _ = converted(animation(tmp_path / f"a.{format}", loop))
    assert Image.open(result).info.get("loop") == loop


@pytest.mark.parametrize(("repeats", "plays"), [(None, 1), (0, 0), (3, 4)])
def test_a_gif_counts_repeats_and_the_others_count_plays(tmp_path, repeats, plays):
    result, _ = converted(animation(tmp_path / "a.gif", repeats), format="webp")
    assert Image.open(result).info["loop"] == plays


@pytest.mark.parametrize("plays", [0, 1, 3])
def test_an_avif_keeps_the_number_of_plays(tmp_path, plays):
    avif, _ = converted(animation(tmp_path / "a.webp", plays), format="avif")
    assert Image.open(converted(avif, format="webp")[0]).info["loop"] == plays


@pytest.mark.parametrize("format", ["gif", "png", "webp"])
def test_equal_frames_are_not_merged(tmp_path, format):
    result, _ = converted(animation(tmp_path / f"a.{format}"), frames=(moving_square()[0],) * 3)
    assert read_picture(result).durations == tuple(DURATIONS)


def test_frames_and_pages_that_do_not_fit_are_told(tmp_path):
    source = animation(tmp_path / "a.png")
    assert "first of 3 frames" in converted(source, format="jpeg")[1][0]
    pages, notes = converted(source, format="tiff")
    assert Image.open(pages).n_frames == 3
    assert "timing" in notes[0]
    still, notes = converted(pages, format="png")
    assert Image.open(still).n_frames == 1
    assert "first of 3 pages" in notes[0]


def test_apng_frames_blend_as_the_standard_says(tmp_path):
    poster, red, veil = (Image.new("RGBA", (4, 4), c) for c in ("#0f0", "#f00", "#0000ff80"))
    poster.save(tmp_path / "a.png", append_images=[red, veil], default_image=True, blend=1)
    picture = read_picture(tmp_path / "a.png")
    frames = picture.frames
    assert "still picture" in picture.notes[0]
    assert [frame[0, 0].tolist() for frame in frames] == [[255, 0, 0, 255], [127, 0, 128, 255]]


def test_a_gif_cut_between_frames_fails(tmp_path):
    source = animation(tmp_path / "a.gif")
    source.write_bytes(source.read_bytes()[:-12])
    with pytest.raises(PictureError, match="truncated"):
        read_picture(source)
