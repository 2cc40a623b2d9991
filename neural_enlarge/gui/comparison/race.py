"""The selected picture, enlarged both ways."""

from collections.abc import Hashable, Iterator

from PySide6.QtGui import QImage

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.comparison.report import ImageRow
from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.common.widgets import column, label
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.comparison.race_track import RaceTrack, setup_seconds, total_seconds
from neural_enlarge.gui.comparison.section import Measurement, OnProgress, Section
from neural_enlarge.gui.models.titles import model_title
from neural_enlarge.gui.preview.selection import Opened, Selection
from neural_enlarge.locations import resource

INTRODUCTION = tr(
    "A model's last step, which lays out the new pixels, can be done in these two ways. They are "
    "timed in turn, and replayed here together."
)
EXPLANATION = tr(
    "The phase shift sets itself up anew for each size of picture. The rates in the bottom bar "
    "include that, so they are further apart on a folder of mixed sizes."
)


class Race(Section):
    def __init__(self, background: Background, engine: EngineThread, selection: Selection) -> None:
        super().__init__(background, tr("Race again"))
        self._engine, self._selection = engine, selection
        self._raced: Hashable = None
        self.row: ImageRow | None = None
        self.track, self.subject = RaceTrack(), label(role="muted", wrap=True)
        self.bar.setRange(0, 0)  # the number of rounds is not known beforehand
        about = label(INTRODUCTION, "muted", wrap=True)
        title = self.title_row(tr("Deconvolution or phase shift?"))
        self.setLayout(column(title, about, self.track, self.answer, self.subject, spacing=10))

    @property
    def is_outdated(self) -> bool:
        return self._raced != self._key()

    def _key(self) -> Hashable:
        source, settings = self._selection.source, self._selection.settings
        return source.opened and source.path, settings.model, settings.scale, settings.device

    def forget(self) -> None:
        self._raced = None

    def measurement(self) -> Measurement:
        file, settings = self._selection.source, self._selection.settings
        selected, name = (
            file.opened,
            file.path.name if file.path and file.opened else tr("The sample"),
        )
        self._raced = self._key()
        self.show_result((name, selected.overview if selected else QImage(), None))

        def measure(on_progress: OnProgress) -> Iterator[tuple[str, QImage, ImageRow | None]]:
            from neural_enlarge.comparison.whole_picture import time_picture

            source = selected or Opened.read(resource("sample.jpg"), CancelToken())
            yield name, source.overview, None
            chosen = settings.updated(model=source.choice(settings).model)
            self._engine.open(chosen)
            job = source.picture, chosen, self._engine.enlarger, True
            yield name, source.overview, time_picture(*job, lambda: on_progress(0, tr("both ways")))

        return measure

    def show_result(self, result: tuple[str, QImage, ImageRow | None]) -> None:
        name, picture, self.row = result
        self.track.show_race(picture, row := self.row)
        self.answer.setText(verdict(row) if row else "")
        if row:
            subject = tr("{}, {} at {:g}× with {}, on {}.")
            device = f"{row.device_name} ({row.precision})" if row.precision else row.device_name
            facts = words.pixels(row.size), row.scale, model_title(row.model), device
            name = f"{subject.format(name, *facts)} {EXPLANATION}"
        self.subject.setText(name)


def verdict(row: ImageRow) -> str:
    if not row.has_shuffle:
        return tr("This model has no such last step, so the choice makes no difference to it.")
    deconv, phase_shift = total_seconds(row.deconv), total_seconds(row.phase_shift)
    setup = setup_seconds(row.phase_shift)
    return tr(
        "The deconvolution took {deconv} and the phase shift {phase_shift}, including {setup} to "
        "set itself up: that is {first} the first time and {later} after that, {pixels}."
    ).format(
        deconv=words.duration(deconv),
        phase_shift=words.duration(phase_shift),
        setup=words.duration(setup) if setup else tr("no measurable time"),
        first=_as_long(phase_shift / deconv),
        later=_as_long(row.speedup),
        pixels=tr("for the very same picture") if row.identical else tr("but the pictures DIFFER"),
    )


def _as_long(ratio: float) -> str:
    return tr("about as long") if round(ratio, 1) == 1 else tr("{:.1f} times as long").format(ratio)
