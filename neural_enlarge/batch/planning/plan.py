"""What a batch will do, worked out from headers and the ledger, without the engine."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from neural_enlarge.batch.events import Result
from neural_enlarge.batch.ledger.ledger import Ledger, recipe_of
from neural_enlarge.batch.paths import RealPaths, Stamp, stamp_at
from neural_enlarge.batch.planning import limits
from neural_enlarge.batch.planning.destinations import Destinations, Place, is_writable
from neural_enlarge.batch.planning.names import InTheWay, Names
from neural_enlarge.batch.planning.sources import Source
from neural_enlarge.batch.planning.task import Task, failed, skipped
from neural_enlarge.enlarging.passes import check_model
from neural_enlarge.enlarging.sizing import target_size
from neural_enlarge.errors import BatchError, PictureError
from neural_enlarge.pictures.formats import can_copy, choose_format, frames_kept
from neural_enlarge.pictures.header import read_header
from neural_enlarge.settings import Settings


class ResultsInTheWay(BatchError):
    """Our own results from other settings lie where the new ones belong."""

    def __init__(self, outputs: list[Path]) -> None:
        self.outputs = outputs
        what = f"{outputs[0]} was"
        if len(outputs) > 1:
            what = f"{outputs[0]} and {len(outputs) - 1:,} more were"
        super().__init__(
            f"{what} made with other settings; "
            "use --overwrite to replace files in the way, or another --output or --suffix"
        )


@dataclass
class Plan:
    """Each source is in exactly one of the three lists.

    A task has its `source`, its `output` path, its `header.size`, its new `sizes` (one for each
    frame) and its `format`.
    """

    tasks: list[Task] = field(default_factory=list)
    in_the_way: list[Task] = field(default_factory=list)  # held up by results from other settings
    ended: list[Result] = field(default_factory=list)  # done already, or refused

    @property
    def estimated_bytes(self) -> int:
        return sum(map(limits.file_bytes, self.tasks + self.in_the_way))

    @property
    def space_warning(self) -> str | None:
        return limits.space_warning(self.tasks + self.in_the_way)


def make_plan(
    sources: Iterable[Source],
    settings: Settings,
    in_the_way: InTheWay = "stop",
    again: bool = False,
    check: Callable[[], object] = lambda: None,
) -> Plan:
    """What `Batch` would do with the same arguments. It writes nothing, and any thread may ask.

    `check` is called for every file, and may raise to cancel.
    """
    with closing(Ledger()) as ledger:
        return Planner(settings, ledger, in_the_way, again).plan(sources, check)


class Planner:
    """Plans one batch, which may get its sources in several lots."""

    def __init__(
        self, settings: Settings, ledger: Ledger, in_the_way: InTheWay, again: bool
    ) -> None:
        check_model(settings)
        self.recipe = recipe_of(settings)
        self._settings = settings
        self._ledger = ledger
        self.names = Names(ledger, self.recipe, in_the_way, settings.overwrite)
        self.names.again = again
        self._overwriting: str | None = None  # what the ledger calls this batch, if it overwrites
        self._destinations = Destinations(settings)
        self._real = RealPaths()

    def plan(
        self, sources: Iterable[Source], check: Callable[[], object], reusable_bytes: int = 0
    ) -> Plan:
        sources = list(sources)
        if self._settings.overwrite and not self._overwriting:
            self._begin_overwriting(sources)
        plan = Plan()
        tasks = []
        for source in sources:
            check()
            try:
                outcome = self._look_at(source, reusable_bytes)
            except BatchError:
                raise
            except Exception as error:
                outcome = failed(source, error)
            if isinstance(outcome, Task):
                tasks.append(outcome)
            else:
                plan.ended.append(outcome)

        verdicts = self.names.assign(tasks, check)
        for task in tasks:
            if verdicts[task] == "already done":
                plan.ended.append(task.skipped())
            else:
                (plan.tasks if verdicts[task] == "write" else plan.in_the_way).append(task)
        output = self._settings.output
        if plan.tasks and output is not None and not is_writable(self._real.folder(output)):
            raise BatchError(f"cannot write in {output}: it is read-only, or not a folder")
        return plan

    def record_overwriting(self, finished: bool) -> None:
        if (job := self._overwriting) and finished:
            self._ledger.execute("DELETE FROM unfinished_overwrites WHERE recipe = ?", job)
        elif job:
            self._ledger.execute("REPLACE INTO unfinished_overwrites VALUES (?)", job)

    def _begin_overwriting(self, sources: list[Source]) -> None:
        """Overwriting redoes everything, but the same batch resumes if it was interrupted."""
        given = sorted(map(self._real.folder, {source.root or source.path for source in sources}))
        output = self._settings.output
        places = ascii((given, output and self._real.folder(output), self._settings.suffix))
        self._overwriting = f"{self.recipe} {hashlib.sha256(places.encode()).hexdigest()[:24]}"
        query = "SELECT 1 FROM unfinished_overwrites WHERE recipe = ?"
        self.names.again |= not self._ledger.execute(query, self._overwriting)

    def _look_at(self, source: Source, reusable_bytes: int) -> Task | Result:
        status = source.path.stat()
        if stat.S_ISDIR(status.st_mode):
            os.scandir(source.path).close()  # the scan could not list it; this says why
        if not stat.S_ISREG(status.st_mode):
            raise PictureError("it is not a regular file")
        real_source, stamp = self._real.file(source.path), Stamp.of(status)
        self.names.protect(real_source, status)
        place = self._destinations.place(source)
        if not self.names.again and (
            result := self._done_before(source, real_source, stamp, place)
        ):
            return result

        header = read_header(source.path)
        if header is None:
            raise PictureError("it is not a picture")
        format = choose_format(header, self._settings)
        kept = header.sizes[: frames_kept(header, format)]
        sizes = tuple(target_size(size, self._settings) for size in kept)
        meets_goal = sizes == kept and self._settings.scale is None
        copies = meets_goal and can_copy(header, format, self._settings)
        place = self._destinations.avoiding(real_source, place, format.extension)
        task = Task(source, real_source, stamp, header, format, sizes, place, copies)
        try:
            limits.check_task(task, reusable_bytes)
        except PictureError as error:
            return task.failed(error)
        return task

    def _done_before(
        self, source: Source, real_source: str, stamp: Stamp, place: Place
    ) -> Result | None:
        """Needs no look inside the source, which is what makes a rerun quick."""
        for entry in self._ledger.results_of(real_source):
            if entry.recipe != self.recipe or entry.source_stamp != stamp:
                continue
            extension = os.path.splitext(entry.wanted)[1]
            wanted = self._destinations.avoiding(real_source, place, extension).name(extension)
            is_untouched = stamp_at(entry.output) == entry.output_stamp
            if is_untouched and entry.wanted == place.real_path(wanted):
                self.names.reserve(entry.output, real_source)
                output = place.folder / os.path.basename(entry.output)
                return skipped(source, output, entry.source_size, entry.output_size)
        return None
