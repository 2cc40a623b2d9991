"""A picture to a file."""

from collections.abc import Callable
from pathlib import Path

from neural_enlarge.pictures.formats import (
    OutputFormat,
    can_copy,
    check_fits,
    choose_format,
    estimate_bytes,
)
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.pictures.pillow_images import to_pillow
from neural_enlarge.settings import Settings

__all__ = [
    "OutputFormat",
    "can_copy",
    "check_fits",
    "choose_format",
    "drop_extra_frames",
    "estimate_bytes",
    "write_picture",
]


def drop_extra_frames(picture: Picture, format: OutputFormat) -> Picture:
    """Without the frames that the format cannot hold. Call it first, to save enlarging them."""
    from dataclasses import replace

    if len(picture.frames) == 1 or format.pages or (picture.durations and format.animation):
        return picture
    kind = "frames" if picture.durations else "pages"
    note = f"only the first of {len(picture.frames)} {kind} was kept: {format.label} holds one"
    return replace(picture, frames=picture.frames[:1], durations=(), notes=(*picture.notes, note))


def write_picture(
    picture: Picture,
    path: Path,
    format: OutputFormat,
    settings: Settings,
    check: Callable[[], object] = lambda: None,
) -> tuple[str, ...]:
    """Write to exactly `path`. Returns all notes: the picture's own, then those of writing.

    `check` is called several times a second, and may raise to cancel.
    """
    check()
    image = to_pillow(picture)
    (image if format.alpha else image.convert("RGB")).save(path, format.name)
    return picture.notes
