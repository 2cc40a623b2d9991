"""What the formats that Pillow decodes or encodes whole have in common."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageSequence

from neural_enlarge.pictures.metadata import captions, exif
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import INCH, Density, Metadata, Picture


def to_array(image: Image.Image) -> np.ndarray:
    """The pixels of an 8-bit image that is grey, RGB or has a palette, with its transparency."""
    is_grey = image.mode in ("1", "L", "LA", "La")
    if image.mode in ("P", "PA") and not image.info.get("icc_profile"):
        palette = image.getpalette() or []
        is_grey = palette[0::3] == palette[1::3] == palette[2::3]
    mode = ("L" if is_grey else "RGB") + ("A" if image.has_transparency_data else "")
    if image.mode in ("1", "P", "PA") and image.has_transparency_data:
        image = image.convert("RGBA")
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))


def samples_of(image: Image.Image) -> np.ndarray:
    """H×W×C samples. CMYK stays ink, Lab comes as its real values, wide samples stay wide."""
    if image.mode == "LAB":
        stored = np.asarray(image)
        return np.dstack([stored[..., 0] * np.float32(100 / 255), stored[..., 1:].view(np.int8)])
    if image.mode.startswith("I;16"):
        grey = np.atleast_3d(np.asarray(image).astype(np.uint16))
        if (clear := image.info.get("transparency")) is None:
            return grey
        return np.dstack([grey, (grey != clear) * np.uint16(65535)])
    if image.mode in ("CMYK", "I", "F"):
        return np.atleast_3d(np.asarray(image))
    return to_array(image)


def to_image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def metadata_of(info: dict) -> Metadata:
    """The blocks that Pillow and pillow-heif keep in an image's `info`."""
    x, y = (float(value) for value in info.get("dpi") or (0, 0))
    packet, comment = info.get("xmp"), info.get("comment")
    has_dpi = 1 < x < 1e6 and 1 < y < 1e6
    return Metadata(
        icc=info.get("icc_profile") or None,
        density=Density.of_metres(x / INCH, y / INCH) if has_dpi else None,
        exif=exif.without_prefix(info.get("exif") or b"") or None,
        xmp=packet.encode() if isinstance(packet, str) else packet or None,
        text=(("Comment", captions.decoded(comment)),) if isinstance(comment, bytes) else (),
    )


def decoded(image: Image.Image, damage: float) -> Picture:
    """Every frame of an opened file, as it is stored."""
    frames, durations = [], []
    for frame in ImageSequence.Iterator(image):
        frames.append(to_array(frame))
        durations.append(frame.info.get("duration", 0))
    return Picture(
        tuple(frames),
        damage,
        metadata=metadata_of(image.info),
        durations=tuple(durations) if len(frames) > 1 else (),
        plays=image.info.get("loop", 0),
    )


def encoded(output: Output, frames: Sequence[np.ndarray], format: str, **options: Any) -> bytes:
    first, *later = (to_image(output.whole(frame)) for frame in frames)

    def encode() -> bytes:
        buffer = io.BytesIO()
        first.save(buffer, format, save_all=bool(later), append_images=later, **options)
        return buffer.getvalue()

    return output.interruptibly(encode)
