"""Reading HEIC. The decoder applies the file's rotation; EXIF's orientation only repeats it."""

from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from neural_enlarge.errors import PictureError
from neural_enlarge.pictures.codecs import compression_damage, pillow_codecs
from neural_enlarge.pictures.codecs.heif import boxes, gain_map
from neural_enlarge.pictures.codecs.png import chunks as png_chunks
from neural_enlarge.pictures.colour import conversion, profiles
from neural_enlarge.pictures.metadata import gain_maps, upright
from neural_enlarge.pictures.notes import CREDENTIALS_DROPPED, Note
from neural_enlarge.pictures.picture import GainMap, Header, Picture

if TYPE_CHECKING:
    from pillow_heif import HeifFile


def read_header(file: BinaryIO) -> Header:
    file = boxes.without_trailer(file)
    coding = boxes.read_coding(file)
    image = _open(file)
    bands, _, depth = image.mode.partition(";")
    return Header("heic", (image.size,), len(bands), 16 if depth else 8, coding.lossless)


def read(file: BinaryIO) -> Picture:
    file = boxes.without_trailer(file)
    coding = boxes.read_coding(file)
    boxes.check_coded_data(file)
    image = _open(file)
    pixels = np.atleast_3d(np.array(image))
    if pixels.dtype == np.uint16:
        pixels = conversion.stretched(pixels, image.info["bit_depth"])
    if image.premultiplied_alpha:
        pixels = conversion.unpremultiplied(pixels)
    if stream := image.info.get("nclx_profile"):
        primaries, transfer = stream["color_primaries"], stream["transfer_characteristics"]
        coding = coding._replace(primaries=primaries, transfer=transfer)
    records = (block["data"] for block in image.info["metadata"] if block["type"] == "iptc")
    metadata = replace(pillow_codecs.metadata_of(image.info), iptc=next(records, None))
    notes = [f"only the main one of its {len(image)} pictures was kept"] if len(image) > 1 else []
    if image.info.get("depth_images"):
        notes.append("its depth map was left out")
    picture = Picture((pixels,), 0, tuple(map(Note, notes)), metadata)
    picture = upright.finished(as_coded(picture, coding), 1)
    if maps := image.info.get("aux", {}).get("urn:com:apple:photo:2020:aux:hdrgainmap"):
        return gain_map.attached(picture, lambda: _apple_gain_map(file, image, maps[0], picture))
    if coding.has_gain_map:
        return gain_map.attached(picture, lambda: gain_map.of_tone_map(file, _in_8_bits))
    return picture


def _apple_gain_map(file: BinaryIO, image: HeifFile, item: int, photo: Picture) -> GainMap:
    pixels = np.atleast_3d(image.get_aux_image(item).to_pillow())
    file.seek(0)
    data = file.read()  # the library does not give the map's own XMP
    at = data.find(b"<HDRGainMap:HDRGainMapHeadroom>")
    return gain_maps.from_apple(pixels, data[at : at + 200] if at > 0 else b"", photo.metadata)


def _in_8_bits(file: BinaryIO) -> np.ndarray:
    return conversion.to_8_bits(np.atleast_3d(np.array(_open(file))))


def _open(file: BinaryIO) -> HeifFile:
    try:
        import pillow_heif
    except ModuleNotFoundError as error:
        raise PictureError(
            "this copy of Neural Enlarge was built without HEIC; export the picture as JPEG or PNG"
        ) from error
    return pillow_heif.open_heif(file, convert_hdr_to_8bit=False)


def as_coded(picture: Picture, coding: boxes.Coding) -> Picture:
    """Add what the boxes say of a HEIC or AVIF picture."""
    metadata, notes = picture.metadata, picture.notes
    if not metadata.icc:
        is_grey = picture.frames[0].shape[2] < 3
        profile = profiles.of_code_points(coding.primaries, coding.transfer, is_grey)
        metadata = replace(metadata, icc=profile)
        if profile and coding.transfer in (profiles.PQ, profiles.HLG):
            points = (b"cICP", bytes([coding.primaries, coding.transfer, 0, 1]))
            metadata = replace(metadata, png_colour=(points, png_chunks.profile_chunk(profile)))
    if coding.has_credentials:
        notes += (CREDENTIALS_DROPPED,)
    damage = 0.0 if coding.lossless else compression_damage.LOSSY
    return replace(picture, metadata=metadata, notes=notes, damage=damage)
