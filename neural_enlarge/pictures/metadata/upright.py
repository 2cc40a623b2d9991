"""The last step of every reader: turn the pixels upright, and check the colour profile."""

from dataclasses import replace

import numpy as np

from neural_enlarge.measures import Size
from neural_enlarge.pictures.colour import conversion, profiles
from neural_enlarge.pictures.metadata import exif, xmp_geometry
from neural_enlarge.pictures.notes import PROFILE_DROPPED
from neural_enlarge.pictures.picture import Density, Metadata, Picture, size_of


def orientation_of(metadata: Metadata) -> int:
    tags = exif.parse(metadata.exif)
    if tags and exif.ORIENTATION in tags:
        return tags.number(exif.ORIENTATION)
    return xmp_geometry.orientation(metadata.xmp)


def upright_size(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if orientation in (5, 6, 7, 8) else size


def finished(picture: Picture, orientation: int | None = None, dcf: bool = False) -> Picture:
    """The picture as a viewer shows it. The orientation is the metadata's, unless it is given.

    `dcf` is for JPEG and TIFF, where EXIF may say Adobe RGB. Elsewhere that is only a leftover.
    """
    metadata, notes = picture.metadata, picture.notes
    if orientation is None:
        orientation = orientation_of(metadata)
    channels = picture.frames[0].shape[2]
    if metadata.icc and not conversion.suits(metadata.icc, channels):
        metadata = replace(metadata, icc=None, png_colour=())
        notes += (PROFILE_DROPPED,)
    if tags := exif.parse(metadata.exif):
        if dcf and not metadata.icc and channels >= 3 and exif.says_adobe_rgb(tags):
            metadata = replace(metadata, icc=profiles.adobe_rgb())
        metadata = replace(metadata, density=_best(metadata.density, exif.density(tags)))
    if (density := metadata.density) and orientation in (5, 6, 7, 8):
        metadata = replace(metadata, density=Density(density.y, density.x, density.per_inch))
    frames = tuple(_turned(frame, orientation) for frame in picture.frames)
    metadata = replace(metadata, source_size=size_of(frames[0]))
    return replace(picture, frames=frames, metadata=metadata, notes=notes)


def _best(container: Density | None, tagged: Density | None) -> Density | None:
    """Where the two disagree, a screen's 72 or 96 dpi is the one that nobody chose."""
    if container and tagged and round(container.x) == round(container.y) in (72, 96):
        return container if round(tagged.x) == 72 else tagged
    return container or tagged


def _turned(frame: np.ndarray, orientation: int) -> np.ndarray:
    if orientation not in range(2, 9):
        return np.ascontiguousarray(frame)
    # NumPy moves whole pixels much faster than it moves their samples one by one.
    pixels = np.ascontiguousarray(frame).view(f"V{frame.shape[2] * frame.itemsize}")
    if orientation >= 5:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels.copy().view(frame.dtype)
