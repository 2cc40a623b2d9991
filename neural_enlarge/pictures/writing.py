"""A picture to a file."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from neural_enlarge.pictures.codecs import table as codecs
from neural_enlarge.pictures.colour import png_gamma, profiles
from neural_enlarge.pictures.formats import OutputFormat, check_fits
from neural_enlarge.pictures.metadata import carrying as metadata
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import Picture, has_alpha, size_of
from neural_enlarge.settings import Settings


def drop_extra_frames(picture: Picture, format: OutputFormat) -> Picture:
    """Without the frames that the format cannot hold. Call it first, to save enlarging them."""
    if len(picture.frames) == 1 or format.pages or (picture.durations and format.animation):
        return picture
    kind, holder = ("frames", "PNG or WebP") if picture.durations else ("pages", "TIFF")
    note = f"only the first of {len(picture.frames)} {kind} was kept; {holder} can hold them all"
    notes = (*picture.notes, note)
    return replace(picture, frames=picture.frames[:1], later_pages=(), durations=(), notes=notes)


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
    picture = drop_extra_frames(picture, format)
    check_fits([size_of(frame) for frame in picture.frames], format)
    if format.name == "avif" and picture.durations:
        format = replace(format, deep=False)
    gamma = None
    if format.name not in ("png", "tiff"):
        gamma, described = png_gamma.to_bake(picture.metadata, picture.frames[0].shape[2] < 3)
        picture = replace(picture, metadata=described)
    notes = [*picture.notes, *_changes(picture, format, settings)]
    if gamma:
        notes.append(f"gamma {gamma:.2g} was converted to sRGB's curve for {format.label}")
    pages = []
    for source, frame in zip(
        (picture.metadata, *picture.later_pages), picture.frames, strict=False
    ):
        corrected, dropped = metadata.for_result(source, size_of(frame), settings)
        fitted, unplaced = metadata.for_format(corrected, format)
        pages.append(fitted if format.grey else replace(fitted, icc=profiles.for_rgb(fitted.icc)))
        notes += dropped + unplaced
    picture = replace(picture, metadata=pages[0], later_pages=tuple(pages[1:]))
    with path.open("wb") as file:
        codecs.WRITERS[format.name](Output(picture, format, settings, check, notes, gamma), file)
    return tuple(dict.fromkeys(notes))


def _changes(picture: Picture, format: OutputFormat, settings: Settings) -> Iterator[str]:
    first, label = picture.frames[0], format.label
    if (source := picture.header) and settings.format == "same":
        if source.format != format.name:
            yield f"saved as {label}: {source.format.upper()} is read, but not written"
        elif source.extension not in ("", format.extension):
            yield f"named {format.extension}, not {source.extension}: the file is {label}"
    if first.dtype == np.uint16 and not format.deep:
        yield f"16 bits were reduced to 8 for {label}"
    elif first.dtype == np.uint16 and format.name == "avif":
        yield "saved with 12 bits, the most that AVIF holds"
    is_flattened = has_alpha(first) and not format.alpha
    if is_flattened and first[..., -1].min() < np.iinfo(first.dtype).max:
        fate = "dropped" if settings.alpha == "data" else "flattened on white"
        yield f"alpha was {fate}: {label} has no transparency"
    if picture.metadata.icc not in (None, profiles.srgb()) and "icc" not in format.blocks:
        yield f"colours were converted to sRGB: {label} holds no profile"
    points = dict(picture.metadata.png_colour).get(b"cICP", b"")
    if any(code in (profiles.PQ, profiles.HLG) for code in points[1:2]) and format.name != "png":
        yield "HDR is shown as standard range, through a profile; PNG keeps it as HDR"
    if picture.durations and not format.animation:
        yield f"the frames became pages, without their timing: {label} has no animation"
