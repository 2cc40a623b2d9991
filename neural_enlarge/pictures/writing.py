"""A picture to a file."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from neural_enlarge.pictures import size_limit
from neural_enlarge.pictures.codecs import jxl
from neural_enlarge.pictures.codecs.table import WRITERS
from neural_enlarge.pictures.colour import png_gamma, profiles
from neural_enlarge.pictures.formats import OutputFormat, check_fits, first_frame_note, format_notes
from neural_enlarge.pictures.metadata import carrying, gain_maps
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import Picture, has_alpha, size_of
from neural_enlarge.settings import Settings


def drop_extra_frames(picture: Picture, format: OutputFormat) -> Picture:
    """Without the frames that the format cannot hold. Call it first, to save enlarging them."""
    if len(picture.frames) == 1 or format.pages or (picture.durations and format.animation):
        return picture
    notes = (*picture.notes, first_frame_note(len(picture.frames), bool(picture.durations)))
    return replace(picture, frames=picture.frames[:1], later_pages=(), durations=(), notes=notes)


def write_picture(
    picture: Picture,
    path: Path,
    format: OutputFormat,
    settings: Settings,
    check: Callable[[], object] = lambda: None,
) -> tuple[str, ...]:
    """As `write_picture_to`, to exactly `path`."""
    with path.open("wb") as file:
        return write_picture_to(picture, file, format, settings, check)


def write_picture_to(
    picture: Picture,
    file: BinaryIO,
    format: OutputFormat,
    settings: Settings,
    check: Callable[[], object] = lambda: None,
) -> tuple[str, ...]:
    """Write to an empty, seekable file. Returns all notes: the picture's, then those of writing.

    `check` is called several times a second, and may raise to cancel.
    """
    check()
    picture = drop_extra_frames(picture, format)
    check_fits([size_of(frame) for frame in picture.frames], format)
    needs_profile = format.name == "jxl" and jxl.needs_profile(picture.metadata.icc)
    if needs_profile or (format.name == "avif" and picture.durations):
        format = replace(format, deep=False)
    gamma = None
    if format.name not in ("png", "tiff"):
        gamma, described = png_gamma.to_bake(picture.metadata, picture.frames[0].shape[2] < 3)
        picture = replace(picture, metadata=described)
    notes = [*picture.notes, *map(Note, _changes(picture, format, settings))]
    if gamma:
        notes.append(Note(f"its gamma of {gamma:.2g} was converted to sRGB's for {format.label}"))
    if picture.gain_map and format.name == "jpeg":
        size = size_of(picture.frames[0])
        picture = replace(
            picture, gain_map=gain_maps.fitted(picture.gain_map, picture.metadata, size)
        )
    pages = []
    is_tinted = has_alpha(picture.frames[0]) and len(set(settings.background_rgb)) > 1
    if is_tinted and not format.alpha and settings.alpha != "data":
        format = replace(format, grey=False)
    for source, frame in zip(
        (picture.metadata, *picture.later_pages), picture.frames, strict=False
    ):
        corrected, dropped = carrying.for_result(source, size_of(frame), settings)
        fitted, unplaced = carrying.for_format(corrected, format)
        pages.append(fitted if format.grey else replace(fitted, icc=profiles.for_rgb(fitted.icc)))
        notes += dropped + unplaced
    picture = replace(picture, metadata=pages[0], later_pages=tuple(pages[1:]))
    output = Output(picture, format, settings, check, notes, gamma)
    if settings.max_file_size:
        file.write(size_limit.encoded_within(settings.max_file_size, output, WRITERS[format.name]))
    else:
        WRITERS[format.name](output, file)
    return tuple(dict.fromkeys(notes))


def _changes(picture: Picture, format: OutputFormat, settings: Settings) -> Iterator[str]:
    first, label = picture.frames[0], format.label
    if picture.header:
        yield from format_notes(picture.header, format, settings)
    if first.dtype == np.uint16 and not format.deep:
        yield f"16 bits were reduced to 8 for {label}"
    elif first.dtype == np.uint16 and format.name == "avif":
        yield "saved with 12 bits, the most that AVIF holds"
    is_flattened = has_alpha(first) and not format.alpha
    if is_flattened and first[..., -1].min() < np.iinfo(first.dtype).max:
        if settings.alpha == "data":
            yield f"its alpha channel was left out: {label} has none"
        else:
            filling = settings.background
            yield f"transparent areas were filled with {filling}: {label} has no transparency"
    if picture.metadata.icc not in (None, profiles.srgb()) and "icc" not in format.blocks:
        yield f"colours were converted to sRGB: {label} holds no colour profile"
    points = dict(picture.metadata.png_colour).get(b"cICP", b"")
    is_hdr = any(code in (profiles.PQ, profiles.HLG) for code in points[1:2])
    if is_hdr and format.name != "png":
        yield "it is no longer HDR, and shows at ordinary brightness; PNG keeps it as HDR"
    if picture.gain_map and format.name != "jpeg":
        yield "its HDR gain map was left out, so it shows at ordinary brightness; JPEG keeps it"
    if picture.durations and not format.animation:
        yield f"the frames became pages, without their timing: {label} has no animation"
