"""Reading and writing AVIF: Pillow for 8 bits and animation, libvips for more bits or no loss."""

import io
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from PIL import Image

from neural_enlarge.pictures.codecs import pillow_codecs
from neural_enlarge.pictures.codecs.heif import avif_plays, boxes, gain_map, heic
from neural_enlarge.pictures.colour import conversion, profiles
from neural_enlarge.pictures.metadata import exif, upright
from neural_enlarge.pictures.notes import Note
from neural_enlarge.pictures.output import Output
from neural_enlarge.pictures.picture import Header, Metadata, Picture

if TYPE_CHECKING:
    from PIL.AvifImagePlugin import AvifImageFile


def read_header(file: BinaryIO) -> Header:
    from PIL.AvifImagePlugin import AvifImageFile

    file = boxes.without_trailer(file)
    coding = boxes.read_coding(file)
    image = AvifImageFile(file)
    sizes = (upright.upright_size(image.size, _orientation(image)),) * image.n_frames
    bits = 16 if coding.bits > 8 and not image.is_animated else 8
    return Header("avif", sizes, len(image.mode), bits, coding.lossless, image.is_animated)


def read(file: BinaryIO) -> Picture:
    from PIL.AvifImagePlugin import AvifImageFile

    file = boxes.without_trailer(file)
    coding = boxes.read_coding(file)
    boxes.check_coded_data(file)
    image = AvifImageFile(file)
    orientation = _orientation(image)

    def decode_map(file: BinaryIO) -> np.ndarray:
        stored = Picture((pillow_codecs.to_array(AvifImageFile(file)),))
        return upright.finished(stored, orientation).frames[0]

    picture = _decoded(file, image, coding)
    if coding.has_gain_map:
        return gain_map.attached(picture, lambda: gain_map.of_tone_map(file, decode_map))
    return picture


def _decoded(file: BinaryIO, image: AvifImageFile, coding: boxes.Coding) -> Picture:
    if coding.bits == 8 or image.is_animated:
        picture = pillow_codecs.decoded(image, 0)
        if image.is_animated:
            file.seek(0)
            picture = replace(picture, plays=avif_plays.read(file.read()))
        if coding.bits > 8:
            note = Note(f"its {coding.bits}-bit frames were reduced to 8 bits")
            picture = replace(picture, notes=(note,))
        return upright.finished(heic.as_coded(picture, coding), _orientation(image))

    from neural_enlarge.pictures import vips

    file.seek(0)
    with vips.errors():
        pixels = vips.to_array(vips.Image.heifload_buffer(file.read(), unlimited=True))
    pixels = conversion.stretched(pixels[..., : len(image.mode)], coding.bits)
    picture = Picture((pixels,), metadata=pillow_codecs.metadata_of(image.info))
    return upright.finished(heic.as_coded(picture, coding), 1)


def write(output: Output, file: BinaryIO) -> None:
    picture, quality = output.picture, output.quality
    first, metadata = picture.frames[0], picture.metadata
    if picture.durations:
        if output.format.lossless:
            output.notes.append(Note("the animation is saved at AVIF's best quality, not lossless"))
    elif first.itemsize == 2 or output.format.lossless:
        pixels = output.whole(first)
        file.write(output.interruptibly(lambda: _encoded_by_libvips(output, pixels, quality)))
        return
    is_grey = first.shape[2] == 1
    if tags := exif.parse(metadata.exif):
        tags.remove(exif.ORIENTATION)  # Pillow would take it out, and rewrite all the rest
        metadata = replace(metadata, exif=exif.to_bytes(tags))
    if not is_grey:
        metadata = replace(metadata, icc=profiles.for_rgb(metadata.icc))
    # The faster setting takes a quarter of the time. A photo grows by 5%, but a drawing by half.
    is_photo = picture.header is not None and not picture.header.lossless
    data = pillow_codecs.encoded(
        output,
        picture.frames,
        "AVIF",
        quality=100 if output.format.lossless else quality,
        subsampling="4:0:0" if is_grey else "4:4:4",
        speed=9 if is_photo else 8,
        duration=picture.whole_durations or 0,
        icc_profile=metadata.icc,
        exif=metadata.exif,
        xmp=metadata.xmp,
    )
    ends = picture.durations and picture.plays
    file.write(avif_plays.with_plays(data, picture.plays) if ends else data)


def _orientation(image: Image.Image) -> int:
    """Pillow reports the rotation boxes, which overrule everything else, as EXIF."""
    return upright.orientation_of(Metadata(exif=pillow_codecs.metadata_of(image.info).exif))


def _encoded_by_libvips(output: Output, pixels: np.ndarray, quality: int) -> bytes:
    from neural_enlarge.pictures import vips

    frame, metadata = conversion.as_rgb(pixels), output.picture.metadata
    is_deep = frame.itemsize == 2
    with vips.errors():
        image = vips.from_array(frame, "rgb16" if is_deep else "srgb")
        if metadata.exif:
            # libvips writes only the tags that it has parsed, and parses only as it loads.
            carrier = io.BytesIO()
            Image.new("L", (1, 1)).save(carrier, "WEBP", exif=metadata.exif)
            parsed = vips.Image.webpload_buffer(carrier.getvalue())
            image = image.copy(xres=parsed.xres, yres=parsed.yres)
            for name in parsed.get_fields():
                if name.startswith(("exif-", "resolution-unit")):
                    image.set_type(parsed.get_typeof(name), name, parsed.get(name))
        vips.set_blob(image, "icc-profile-data", profiles.for_rgb(metadata.icc))
        vips.set_blob(image, "xmp-data", metadata.xmp)
        return image.heifsave_buffer(
            compression="av1",
            Q=quality,
            lossless=output.format.lossless,
            bitdepth=12 if is_deep else 8,
            subsample_mode="off",
            effort=1,
            keep="all" if metadata.exif else "icc|xmp",
        )
