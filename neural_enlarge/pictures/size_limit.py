"""Encoding a picture within a file size: the highest quality that fits, in a few tries."""

import io
import math
from collections.abc import Callable
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from neural_enlarge.errors import PictureError
from neural_enlarge.measures import byte_text
from neural_enlarge.pictures.formats import OutputFormat, as_lossy
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import size_of

MOST_ENCODINGS = 5


def encoded_within(limit: int, output: Output, write: Callable[[Output, BinaryIO], None]) -> bytes:
    """The file's bytes. A limit only ever lowers the quality that the picture would get."""
    format, settings = output.format, output.settings

    def encoded(attempt: Output) -> tuple[bytes, list[str]]:
        buffer, attempt = io.BytesIO(), replace(attempt, notes=[])
        write(attempt, buffer)
        return buffer.getvalue(), attempt.notes

    if format.quality:
        output = output.converted()  # once for all tries
    data, notes = encoded(output)
    if len(data) > limit:
        if not format.quality:
            raise _too_large(f"as {format.label}", len(data), limit, output, "save as JPEG or WebP")
        sizes = {} if format.lossless else {output.quality: len(data)}
        ceiling = (settings.quality or 100) if format.lossless else output.quality
        lossy = replace(output, format=as_lossy(format))
        best = 0
        for tries_left in range(MOST_ENCODINGS - 1, 0, -1):
            # Only the pixels' share follows the quality. Some formats compress the metadata.
            fixed = min(_metadata_bytes(output), min([limit, *sizes.values()]) * 9 // 10)
            shares = {quality: size - fixed for quality, size in sizes.items()}
            if not (quality := _next_quality(shares, limit - fixed, ceiling, tries_left, format)):
                break
            trial = encoded(replace(lossy, settings=replace(settings, quality=quality)))
            sizes[quality] = len(trial[0])
            if sizes[quality] <= limit:
                best, (data, notes) = quality, trial
        if not best:
            other = "save as WebP" if format.name == "jpeg" else ""
            raise _too_large("even at the lowest quality", sizes[1], limit, output, other)
        how = "with lossy compression, " * format.lossless
        notes.append(Note(f"saved {how}at quality {best}, to stay within {byte_text(limit)}"))
    output.notes.extend(notes)
    return data


def _next_quality(
    sizes: dict[int, int], limit: int, ceiling: int, tries_left: int, format: OutputFormat
) -> int | None:
    """The quality to try next, given the sizes so far. None once the best one is known."""
    if not sizes:
        return min(format.quality, ceiling)
    fits = max((quality for quality, size in sizes.items() if size <= limit), default=0)
    too_large = min((quality for quality, size in sizes.items() if size > limit), default=101)
    candidates = np.arange(fits + 1, min(too_large, ceiling + 1))
    if not candidates.size:
        return None
    if not fits and tries_left == 1:
        return 1  # a poor file, or proof that there is none
    # A line through the two nearest tries, against a typical photograph's sizes, in logarithms.
    nearest = sorted(sizes, key=lambda quality: abs(math.log(sizes[quality] / limit)))[:2]
    typical = np.log([format.bits_per_pixel(quality) for quality in range(101)])
    x = typical[nearest]
    y = np.log([sizes[quality] for quality in nearest])
    slope = max((y[0] - y[1]) / (x[0] - x[1]), 0.02) if len(nearest) == 2 else 1
    expected = y[0] + slope * (typical[candidates] - x[0])
    # While nothing fits, aim ever lower, so that the last try is free to improve.
    margin = 0 if fits else {2: 0.15, 3: 0.02}.get(tries_left, 0) * min(slope, 1)
    return int(candidates[expected <= math.log(limit) - margin].max(initial=candidates[0]))


def _metadata_bytes(output: Output) -> int:
    about = output.picture.metadata
    blocks = about.icc, about.exif, about.xmp, about.extended_xmp, about.iptc
    return sum(len(block or b"") for block in blocks)


def _too_large(how: str, size: int, limit: int, output: Output, other: str) -> PictureError:
    width, height = size_of(output.picture.frames[0])
    unit = 10 ** max(len(str(size)) - 2, 0)
    enough = byte_text(math.ceil(size / unit) * unit)
    can_strip = output.settings.metadata != "none" and _metadata_bytes(output) > size - limit
    remedies = other, "keep no metadata" * can_strip, "choose a smaller size"
    return PictureError(
        f"it does not fit in {byte_text(limit)}: {how}, {width:,}×{height:,} needs {enough}; "
        f"raise the limit to {enough}, or {', or '.join(filter(None, remedies))}"
    )
