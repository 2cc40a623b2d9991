"""One picture through the whole model, both ways."""

import functools
import hashlib
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import psutil

from neural_enlarge.comparison.report import ImageRow
from neural_enlarge.comparison.timing import race
from neural_enlarge.engines.loading import load
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.enlarging.passes import STANDARD, passes_for
from neural_enlarge.errors import PictureError
from neural_enlarge.models.library.library import AUTO, load_model
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import DEFAULT_SCALE, Settings

_SLOW_SECONDS = 2


def time_picture(
    picture: Picture,
    settings: Settings,
    enlarger: Enlarger,
    quick: bool,
    on_tile: Callable[[], object],
) -> ImageRow:
    """Time the first frame. Settings that would bypass the network are left out."""
    picture = replace(picture, frames=picture.frames[:1])
    height, width = picture.frames[0].shape[:2]
    is_8_bit = picture.frames[0].dtype == np.uint8
    scale = settings.scale if settings.scale and settings.scale > 1 else DEFAULT_SCALE
    model = STANDARD if settings.model == AUTO else settings.model
    settings = Settings(scale, model=model, device=settings.device)
    device = enlarger.device(settings)
    if (needed := picture.frames[0].nbytes * scale**2) > psutil.virtual_memory().available:
        raise PictureError(
            f"at {scale:g}x this picture needs {needed / 1e9:.1f} GB of free memory; "
            "compare a smaller picture, or at a smaller scale"
        )

    def between_tiles(_: float) -> None:
        on_tile()

    def enlarge(subpixel: str) -> np.ndarray:
        chosen = replace(settings, subpixel=subpixel)
        return enlarger.enlarge(picture, chosen, between_tiles).frames[0]

    # Graphs that a preview has built must not shorten the phase shift's first call.
    specs = passes_for((width, height), settings, settings.model)
    models = [load(spec, settings.device) for spec in specs]
    for loaded in models:
        loaded.close()
    began = time.perf_counter()
    enlarge("deconv")  # nor must loading the model lengthen either way's
    is_slow = time.perf_counter() - began > _SLOW_SECONDS
    precisions = [each.precision if is_8_bit else "float32" for each in models]
    for loaded, precision in zip(models, precisions, strict=True):
        if precision == "int8":  # there the deconvolution too has a graph for each size of tile
            loaded.close()
    digests = set()  # rather than the pictures, each of which may take gigabytes
    timings = race(
        {way: functools.partial(enlarge, way) for way in ("deconv", "phase-shift")},
        fewest_rounds=2 if is_slow else 4,
        seconds=1 if quick else 4,
        inspect=lambda _, pixels: digests.add(hashlib.sha256(pixels.ravel().data).digest()),
    )
    return ImageRow(
        size=(width, height),
        scale=scale,
        model=load_model(settings.model).name,
        device=device.id,
        device_name=device.name,
        precision=next(iter(precisions), None),
        has_shuffle=any(spec.has_shuffle for spec in specs),
        identical=len(digests) == 1,
        phase_shift=timings["phase-shift"],
        deconv=timings["deconv"],
    )
