"""A colour-managed viewer made of Pillow, LittleCMS and libvips, with none of our code."""

import io
import itertools

import numpy as np
import pillow_heif
import pyvips
from PIL import Image, ImageCms, ImageOps, ImageSequence

from tests.pictures.samples import stock_profile


def frames_shown(path):
    """Each frame or page: upright, in sRGB, on white, as an L or RGB image."""
    if path.suffix in (".heic", ".heif"):
        image = pillow_heif.open_heif(path).to_pillow()
    else:
        image = Image.open(path)
    frames = [image] if image.format == "MPO" else ImageSequence.Iterator(image)
    for frame in itertools.islice(frames, int(image.info.get("default_image", 0)), None):
        if path.name == "dispose_bgnd.gif":  # Pillow clears to a colour of the wrong palette
            plain = Image.fromarray(pyvips.Image.gifload(str(path), page=frame.tell()).numpy())
        elif path.name == "apng_mode_16bit.png":  # Pillow lets a veil make what is below it clear
            plain = frame.convert("RGB")
        elif image.format == "PNG" and b"acTL" not in path.read_bytes():
            stored = pyvips.Image.pngload(str(path)).numpy()  # Pillow misses some colour keys
            plain = Image.fromarray((stored // (257 if stored.itemsize == 2 else 1)).astype("u1"))
        else:
            plain = _in_8_bits(ImageOps.exif_transpose(frame))
        shown = _in_srgb(plain, frame.info)
        if plain.mode == "CMYK" and not frame.info.get("icc_profile"):
            is_black = plain.convert("L").point(lambda level: 255 * (level < 12))
            shown.paste("black", mask=is_black)  # libvips's press shows it as dark blue
        if plain.has_transparency_data:
            alpha = plain.convert("RGBA").getchannel("A")
            shown = Image.composite(shown, Image.new(shown.mode, shown.size, "white"), alpha)
        yield shown


def _in_8_bits(image):
    if image.mode == "F":
        return Image.fromarray(np.interp(image, image.getextrema(), (0, 255)).astype("u1"))
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image) // 257).astype("u1"))
    return image


def _in_srgb(image, info):
    press = stock_profile("cmyk") if image.mode == "CMYK" else None
    if profile := info.get("icc_profile") or press:
        stored = image.convert({b"GRAY": "L", b"RGB ": "RGB", b"CMYK": "CMYK"}[profile[16:20]])
        return ImageCms.profileToProfile(
            stored,
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            "RGB",
            flags=ImageCms.Flags.BLACKPOINTCOMPENSATION,
        )
    image = image.convert("L" if image.mode in ("1", "L", "LA") else "RGB")
    if "gamma" in info and "srgb" not in info:
        return image.point(lambda level: round(255 * (level / 255) ** (1 / info["gamma"] / 2.2)))
    return image
