import io

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageSequence

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.notes import CREDENTIALS_DROPPED
from neural_enlarge.pictures.reading import read_picture
from tests.pictures.samples import (
    converted,
    difference,
    image_of,
    noise,
    saved,
    shown,
    smooth,
    stock_profile,
)

CONTROL = b"!\xf9\x04"


def animation(path):
    later = [image_of(noise(seed=seed) >> 6 << 6) for seed in (1, 2)]
    return saved(path, append_images=later, duration=50, loop=0)


def as_gif(folder, *frames):
    source = animation(folder / "a.gif") if len(frames) > 1 else saved(folder / "a.gif")
    return converted(source, frames=frames)


@pytest.mark.parametrize("rest", [b"", bytes(500)], ids=["cut", "zeros"])
@pytest.mark.parametrize("frames", [1, 2])
def test_an_animation_that_ends_between_frames_fails(tmp_path, frames, rest):
    source = animation(tmp_path / "a.gif")
    source.write_bytes(CONTROL.join(source.read_bytes().split(CONTROL)[: frames + 1]) + rest)
    with pytest.raises(PictureError, match="truncated"):
        read_picture(source)


def test_a_still_needs_every_pixel_but_no_end_marker(tmp_path):
    source = saved(tmp_path / "a.gif", noise())
    data, expected = source.read_bytes(), Image.open(source).convert("RGB")
    source.write_bytes(data[:-1])
    assert difference(read_picture(source).frames[0], expected) == 0
    source.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    with pytest.raises(PictureError, match="truncated"):
        read_picture(source)


def test_a_cut_after_a_first_frame_that_looks_like_a_still_is_told(tmp_path):
    source = saved(tmp_path / "a.gif", noise())
    assert read_picture(source).notes == ()
    source.write_bytes(source.read_bytes()[:-1])
    assert "no end marker" in read_picture(source).notes[0]


def test_stray_zeros_between_frames_lose_none(tmp_path):
    source = animation(tmp_path / "a.gif")
    source.write_bytes(source.read_bytes().replace(CONTROL, b"\0\0" + CONTROL))
    assert len(read_picture(source).frames) == 3


def test_a_profile_is_honoured_and_credentials_are_told(tmp_path):
    profile, source = stock_profile("p3"), saved(tmp_path / "a.gif")
    expected = shown(saved(tmp_path / "b.png", shown(source), icc_profile=profile))
    parts = (profile[at : at + 255] for at in range(0, len(profile), 255))
    blocks = b"!\xff\x0bICCRGBG1012" + b"".join(bytes([len(part)]) + part for part in parts)
    source.write_bytes(source.read_bytes()[:-1] + blocks + b"\0!\xff\x0bC2PA_GIF\1\0\0\1x\0;")
    result, notes = converted(source)
    assert difference(shown(result)[::2, ::2], expected) < 0.5
    assert CREDENTIALS_DROPPED in notes


@pytest.mark.parametrize("pixels", [noise(1), noise(3, (16, 16)), noise(3, (1, 1))])
def test_up_to_256_colours_are_kept_exactly(tmp_path, pixels):
    result, notes = as_gif(tmp_path, pixels)
    assert difference(shown(result), image_of(pixels).convert("RGB")) == 0
    assert notes == ()


def test_more_colours_come_out_as_true_as_libvips_makes_them(tmp_path):
    pixels = np.array(image_of(noise(3, (6, 4)) // 2).resize((300, 200), Image.BICUBIC))
    pixels[:20], pixels[100:103, 100:103] = (254, 255, 253), (255, 0, 255)
    result, notes = as_gif(tmp_path, pixels)
    theirs = io.BytesIO(pyvips.Image.new_from_array(pixels).gifsave_buffer(dither=0))
    assert difference(shown(result), pixels) < 1.1 * difference(shown(theirs), pixels)
    assert difference(shown(result)[:20], pixels[:20]) == 0
    assert difference(shown(result)[101, 101], pixels[101, 101]) < 4
    assert "256" in notes[0]


def test_what_stands_still_does_not_shimmer(tmp_path):
    frames = np.stack([smooth()] * 3)
    frames[1, 2:6, 2:6], frames[1:, 20:24, 30:34] = 0, 255
    result, _ = as_gif(tmp_path, *frames)
    seen = [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(Image.open(result))]
    assert difference(np.vstack(seen), np.vstack(frames)) < 3
    assert np.array_equal(seen[0][8:18], seen[2][8:18])
    assert np.array_equal(seen, read_picture(result).frames)


def test_a_frame_may_be_wholly_clear(tmp_path):
    frames = np.stack([smooth(4)] * 3)
    frames[1, ..., 3] = 0
    result, notes = as_gif(tmp_path, *frames)
    assert np.array_equal(np.array(read_picture(result).frames)[..., 3] > 0, frames[..., 3] > 127)
    assert any("soft edges" in note for note in notes)
