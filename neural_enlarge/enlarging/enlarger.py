"""Enlarges pictures on the chosen device, and gets past that device's failures."""

import logging
import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.engines.devices.device import Device, processor
from neural_enlarge.engines.errors import OutOfMemory, WrongResult
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.engines.loading import load
from neural_enlarge.enlarging.attempt import SMALLEST_TILE, Attempt, OnProgress, Part
from neural_enlarge.enlarging.box import Box
from neural_enlarge.enlarging.choosing.choice import Choice
from neural_enlarge.enlarging.passes import (
    check_model,
    choice_for,
    likeliest_model,
    pass_inputs,
    passes_for,
)
from neural_enlarge.enlarging.scheduler import Priority
from neural_enlarge.enlarging.sizing import kept_size_notes, layout
from neural_enlarge.enlarging.stages.normals import GREY_NOTE
from neural_enlarge.enlarging.tile_cache import TileCache
from neural_enlarge.errors import DeviceError, PictureError
from neural_enlarge.measures import Size
from neural_enlarge.models.library.library import load_model
from neural_enlarge.pictures.colour import profiles
from neural_enlarge.pictures.notes import DeviceNote, Note
from neural_enlarge.pictures.picture import Picture, has_alpha, size_of
from neural_enlarge.settings import DEFAULT_SCALE, Settings

Notes = tuple[Note, ...]

log = logging.getLogger(__name__)


class Enlarger:
    """Any number of threads may use one at a time. A region's tiles go before a whole picture's.

    `on_progress(fraction_done)` is called on the calling thread, before each tile and during a slow
    one, and may block to pause. Once `cancel` is cancelled, the call raises `Cancelled`. A `choice`
    from `choice_for` saves judging the picture again.
    """

    def __init__(self) -> None:
        self._halvings: dict[tuple[str, str], int] = {}  # of the tile side, by device and model
        self._lost: dict[str, Notes] = {}  # devices that hung or died, with the note

    def device(self, settings: Settings) -> Device:
        """Check the model and load it. The first call takes seconds."""
        model = self._likeliest(settings)
        return model.device if model else processor()

    def is_cheap_to_copy(self, settings: Settings) -> bool:
        """Whether each core can have an engine of its own. TensorFlow takes seconds and 0.7 GB."""
        model = self._likeliest(settings)
        return not model or (model.device.kind == "cpu" and model.backend != "tensorflow")

    def enlarge(
        self,
        picture: Picture,
        settings: Settings,
        on_progress: OnProgress | None = None,
        *,
        cancel: CancelToken | None = None,
        choice: Choice | None = None,
    ) -> Picture:
        choices = None if choice is None else [choice]
        [larger] = self.enlarge_many(
            [picture], settings, on_progress, cancel=cancel, choices=choices
        )
        return larger

    def enlarge_many(
        self,
        pictures: Sequence[Picture],
        settings: Settings,
        on_progress: OnProgress | None = None,
        *,
        cancel: CancelToken | None = None,
        choices: Sequence[Choice] | None = None,
    ) -> list[Picture]:
        """As `enlarge` for each, and much quicker for small ones, which run together."""
        choices = choices or [choice_for(picture, settings) for picture in pictures]
        parts = [
            Part(picture, frame, choice)
            for picture, choice in zip(pictures, choices, strict=True)
            for frame in picture.frames
        ]
        frames, notes = self._run(parts, settings, Priority.BATCH, cancel, on_progress)
        supply = iter(frames)
        return [
            _with_frames(picture, tuple(islice(supply, len(picture.frames))), settings, notes)
            for picture in pictures
        ]

    def region(
        self,
        picture: Picture,
        settings: Settings,
        box: tuple[int, int, int, int],
        frame: int = 0,
        *,
        cancel: CancelToken | None = None,
        choice: Choice | None = None,
        priority: Priority = Priority.PREVIEW,
        cache: TileCache | None = None,
    ) -> np.ndarray:
        """The very pixels that `enlarge` gives in (left, top, right, bottom) of one frame.

        The box is in the resized picture, before any crop. Padding lies beyond its edges.
        """
        choice = choice or choice_for(picture, settings)
        part = Part(picture, picture.frames[frame], choice, Box(*box))
        return self._run([part], settings, priority, cancel, None, cache)[0][0]

    def estimate_seconds(self, sizes: Iterable[Size], settings: Settings) -> float:
        """The networks' time for frames of these sizes, from a trial on the device."""
        seconds, name = 0.0, likeliest_model(settings)
        for size in sizes:
            kept = layout(size, settings).kept_share
            for spec, (width, height) in pass_inputs(size, passes_for(size, settings, name)):
                model = load(spec, self._working_device(settings))
                if spec.border == "zeros":
                    side, overlap = model.tile_side, model.overlap
                    width, height = (n + (n - 1) // side * 2 * overlap for n in (width, height))
                seconds += width * height * kept * model.seconds_per_pixel()
        return seconds

    def _likeliest(self, settings: Settings) -> LoadedModel | None:
        check_model(settings)
        if not (specs := load_model(likeliest_model(settings)).specs):
            return None
        nearest = min(specs, key=lambda scale: abs(scale - (settings.scale or DEFAULT_SCALE)))
        return load(specs[nearest], self._working_device(settings))

    def _working_device(self, settings: Settings) -> str:
        return "cpu" if settings.device in self._lost else settings.device

    def _run(
        self,
        parts: Sequence[Part],
        settings: Settings,
        priority: Priority,
        cancel: CancelToken | None,
        on_progress: OnProgress | None,
        cache: TileCache | None = None,
    ) -> tuple[list[np.ndarray], Notes]:
        check_model(settings)
        device, notes = self._working_device(settings), self._lost.get(settings.device, ())
        while True:
            halvings = self._halvings.get((device, settings.model), 0)
            attempt = Attempt(settings, device, halvings, priority, cancel, on_progress, cache)
            try:
                return attempt.run(parts), notes
            except DeviceError as error:
                if attempt.device is None:  # it could not even be opened
                    raise
                log.info("%s failed on a tile of %d px: %s", device, attempt.tile_side, error)
                if isinstance(error, OutOfMemory) and attempt.tile_side > SMALLEST_TILE:
                    self._halvings[device, settings.model] = halvings + 1
                elif attempt.device.id != "cpu":
                    device = "cpu"
                    notes = (DeviceNote(f"{error}, so this was redone on the processor"),)
                    if not isinstance(error, OutOfMemory | WrongResult):
                        self._lost[settings.device] = notes
                else:
                    raise PictureError(str(error)) from error


def _with_frames(
    picture: Picture, frames: tuple[np.ndarray, ...], settings: Settings, notes: Notes
) -> Picture:
    if all(map(operator.is_, frames, picture.frames, strict=True)):
        return replace(picture, notes=picture.notes + kept_size_notes(settings))
    if settings.normal_map and picture.frames[0].shape[2] < 3:
        notes += (GREY_NOTE,)
    if any(map(_was_filled, picture.frames, frames, strict=True)):
        notes += (Note(f"transparent areas were filled with {settings.background}, as padding is"),)
    larger = replace(picture, frames=frames, notes=picture.notes + notes)
    if settings.fit not in ("crop", "pad"):
        return larger
    # A coloured border makes a grey page RGB, which a grey profile does not fit.
    first, *later = (
        replace(page, icc=profiles.for_rgb(page.icc)) if frame.shape[2] > 2 else page
        for page, frame in zip((picture.metadata, *picture.later_pages), frames, strict=False)
    )
    larger = replace(larger, metadata=first, later_pages=tuple(later))
    return larger.showing([layout(size_of(frame), settings).view for frame in picture.frames])


def _was_filled(source: np.ndarray, result: np.ndarray) -> bool:
    lost_alpha = has_alpha(source) and not has_alpha(result)
    return lost_alpha and source[..., -1].min() < np.iinfo(source.dtype).max
