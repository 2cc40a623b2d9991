"""What a batch will do, worked out from headers and the ledger, without the engine."""

import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from neural_enlarge.batch import comics
from neural_enlarge.batch.events import Result
from neural_enlarge.batch.ledger.ledger import Ledger
from neural_enlarge.batch.ledger.settings_hash import SettingsHash
from neural_enlarge.batch.paths import RealPaths, Stamp
from neural_enlarge.batch.planning import limits
from neural_enlarge.batch.planning.conversion import conversions_of
from neural_enlarge.batch.planning.destinations import Destinations, Place, is_writable
from neural_enlarge.batch.planning.names import Conflicts, Names
from neural_enlarge.batch.planning.permissions import Permissions
from neural_enlarge.batch.planning.task import Task, failed, skipped
from neural_enlarge.batch.source import Request, Source
from neural_enlarge.enlarging.passes import check_model
from neural_enlarge.errors import BatchError, PictureError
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

    def __reduce__(self) -> tuple[type, tuple[list[Path]]]:
        """A pool of processes pickles it, which would take the message for the outputs."""
        return type(self), (self.outputs,)


@dataclass
class Plan:
    """Each source is in exactly one of the three lists."""

    tasks: list[Task] = field(default_factory=list)
    in_the_way: list[Task] = field(default_factory=list)  # held up by results from other settings
    ended: list[Result] = field(default_factory=list)  # done already, or refused

    @property
    def estimated_bytes(self) -> int:
        return sum(task.file_bytes for task in self.tasks + self.in_the_way)

    @property
    def space_warning(self) -> str | None:
        return limits.space_warning(self.tasks + self.in_the_way)


def make_plan(
    sources: Iterable[Source],
    settings: Settings,
    in_the_way: Conflicts = "stop",
    again: bool = False,
    check: Callable[[], object] = lambda: None,
) -> Plan:
    """What `Batch` would do with the same arguments. It saves nothing, and any thread may ask.

    `check` is called for every file, and may raise to cancel.
    """
    with closing(Ledger()) as ledger:
        requests = [Request(source, settings, again) for source in sources]
        return Planner(ledger, in_the_way).plan(requests, check)


class Planner:
    """Plans one batch, which may be given more sources while it runs."""

    def __init__(self, ledger: Ledger, conflicts: Conflicts) -> None:
        self.names = Names(ledger, conflicts)
        self._ledger = ledger
        # For each `--overwrite`: its keys in the ledger, and the last row from before it began.
        self._overwrites: dict[Settings, tuple[list[str], int]] = {}
        self._is_finished = False

    def plan(
        self,
        requests: list[Request],
        check: Callable[[], object],
        reusable_bytes: int = 0,
        on_task: Callable[[Task], object] = lambda task: None,
    ) -> Plan:
        self._is_finished = False
        sources: dict[Settings, list[Source]] = defaultdict(list)
        for request in requests:
            sources[request.settings].append(request.source)
        inspectors = {
            settings: _Inspector(
                settings, self._ledger, self.names, self._redo_up_to(settings, some)
            )
            for settings, some in sources.items()
        }
        plan, tasks = Plan(), []
        for request in requests:
            check()
            try:
                outcome = inspectors[request.settings].inspect(request, reusable_bytes)
            except BatchError:
                raise
            except Exception as error:
                outcome = failed(request, error)
            if isinstance(outcome, Task):
                tasks.append(outcome)
                on_task(outcome)
            else:
                plan.ended.append(outcome)

        verdicts = self.names.assign(tasks, check)
        for task in tasks:
            if isinstance(verdict := verdicts[task], Result):
                plan.ended.append(verdict)
            else:
                (plan.tasks if verdict == "write" else plan.in_the_way).append(task)
        for output in {task.settings.output for task in plan.tasks}:
            if output is not None and not is_writable(os.path.realpath(output)):
                raise BatchError(f"cannot write in {output}: it is read-only, or not a folder")
        return plan

    def record_overwrites(self, finished: bool) -> None:
        if finished and self._is_finished:
            return
        self._is_finished = finished
        for keys, last_row in self._overwrites.values():
            if finished:
                for key in keys:
                    self._ledger.finish_overwrite(key)
            else:
                self._ledger.begin_overwrite(keys[0], last_row)

    def _redo_up_to(self, settings: Settings, sources: list[Source]) -> int:
        """Overwriting redoes all that was made before it began, also if it is interrupted."""
        if not settings.overwrite:
            return 0
        if settings not in self._overwrites:
            given = sorted(map(os.path.realpath, {each.root or each.path for each in sources}))
            output = settings.output and os.path.realpath(settings.output)
            places = hashlib.sha256(ascii((given, output, settings.suffix)).encode()).hexdigest()
            keys = [f"{each} {places[:24]}" for each in SettingsHash.of(settings)]
            begun = (row for row in map(self._ledger.unfinished_overwrite, keys) if row is not None)
            self._overwrites[settings] = keys, next(begun, self._ledger.last_row())
        return self._overwrites[settings][1]


class _Inspector:
    """Looks at the sources that share their settings. What it learns of folders lasts one plan."""

    def __init__(self, settings: Settings, ledger: Ledger, names: Names, redo_up_to: int) -> None:
        check_model(settings)
        self._settings = settings
        self._hash = SettingsHash.of(settings)
        self._ledger = ledger
        self._names = names
        self._redo_up_to = redo_up_to
        self._last_row = ledger.last_row()
        self._destinations = Destinations(settings)
        self._permissions = Permissions()
        self._real = RealPaths()

    def inspect(self, request: Request, reusable_bytes: int) -> Task | Result:
        source = request.source
        status = source.path.stat()
        if stat.S_ISDIR(status.st_mode):
            os.scandir(source.path).close()  # the scan could not list it; this says why
        if not stat.S_ISREG(status.st_mode):
            raise PictureError("it is not a regular file")
        real = self._real.file(source.path)
        self._names.protect(real, status)
        place = self._destinations.place(source)
        redo_up_to = self._last_row if request.again else self._redo_up_to
        if result := self._done_before(request, real, status, place, redo_up_to):
            return result

        conversions = conversions_of(source.path, self._settings)
        extension = ".cbz" if comics.is_comic(real) else conversions[0].format.extension
        place = self._destinations.avoiding(real, place, extension)
        access = self._permissions.access(source, real, status, place.real_folder)
        stamp = Stamp.of(status)
        task = Task(
            request, self._hash, redo_up_to, real, stamp, access, conversions, place, extension
        )
        try:
            limits.check_task(task, reusable_bytes)
        except PictureError as error:
            return task.failed(error)
        return task

    def _done_before(
        self, request: Request, real: str, status: os.stat_result, place: Place, redo_up_to: int
    ) -> Result | None:
        """Needs no look inside the source, which is what makes a rerun quick."""
        for entry in self._ledger.results_of(real):
            extension = os.path.splitext(entry.wanted)[1]
            wanted = self._destinations.avoiding(real, place, extension).name(extension)
            if (
                entry.row > redo_up_to
                and self._hash.matches(entry)
                and entry.wanted == place.real_path(wanted)
                and self._ledger.has_same_source(entry, status)
                and self._ledger.is_untouched(entry)
            ):
                self._names.reserve(entry.output, real)
                return skipped(request, place.folder / os.path.basename(entry.output), entry)
        return None
