"""The gain map of a HEIC or AVIF file: Apple's auxiliary picture, or ISO 21496-1's `tmap` item."""

import io
import struct
from collections.abc import Callable
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from neural_enlarge.pictures.codecs.heif import boxes
from neural_enlarge.pictures.colour import profiles
from neural_enlarge.pictures.metadata import gain_maps
from neural_enlarge.pictures.picture import GainMap, Picture, size_of


def attached(picture: Picture, read: Callable[[], GainMap]) -> Picture:
    """The upright picture with its map, or with a note: a bad map must not cost the photo."""
    try:
        gain_map = read()
        (width, height), (across, down) = size_of(picture.frames[0]), size_of(gain_map.pixels)
        if (width - height) * (across - down) < 0:
            raise ValueError("the map is not turned with its picture")
    except gain_maps.ERRORS:
        return replace(picture, notes=(*picture.notes, gain_maps.UNREADABLE))
    return replace(picture, gain_map=gain_map)


def of_tone_map(file: BinaryIO, decode: Callable[[BinaryIO], np.ndarray]) -> GainMap:
    """The decoders give only the primary picture, so they get a copy in which the map is that."""
    file.seek(0)
    data = bytearray(file.read())
    meta = dict(boxes.children(boxes.find(memoryview(data), b"meta")[0][4:]))
    items = boxes.items(meta)
    number = {item.kind: number for number, item in items.items()}[b"tmap"]
    code = "I" if meta[b"iref"][0] else "H"
    links = (box for kind, box in boxes.children(meta[b"iref"][4:]) if kind == b"dimg")
    size = struct.calcsize(code)
    link = {int.from_bytes(box[:size]): box for box in links}[number]
    _, _, map_number = struct.unpack(f">{code}2x2{code}", link)
    store = meta[b"idat"] if items[number].in_meta else data
    numbers = b"".join(store[start : start + length] for start, length in items[number].parts)
    meta[b"pitm"][4:] = map_number.to_bytes(len(meta[b"pitm"]) - 4)
    items[map_number].entry[3] = 0  # no longer hidden
    for listing in items[number].entry, boxes.find(memoryview(data), b"ftyp")[0]:
        listing[:] = bytes(listing).replace(b"tmap", b"skip")
    pixels = decode(io.BytesIO(data))
    gain_map = gain_maps.from_iso(pixels[..., : 1 if pixels.shape[2] < 3 else 3], numbers[1:])
    if gain_map.in_base_colours:
        return gain_map
    coding = boxes.coding_of(meta, number)
    return replace(
        gain_map, icc=profiles.of_code_points(coding.primaries, 13, False) or profiles.srgb()
    )
