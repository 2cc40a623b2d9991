"""From a finished picture to a file under its name."""

import errno
import os
import time
from collections.abc import Callable
from pathlib import Path

from neural_enlarge.batch.events import Result
from neural_enlarge.batch.ledger.ledger import Entry
from neural_enlarge.batch.ledger.publishing import Publisher
from neural_enlarge.batch.paths import Stamp
from neural_enlarge.batch.planning.plan import Planner
from neural_enlarge.batch.planning.task import Task, reason_for
from neural_enlarge.enlarging.sizing import KEPT_SIZE_NOTE
from neural_enlarge.errors import BatchError, PictureError
from neural_enlarge.pictures.writing import write_picture
from neural_enlarge.settings import Settings

_DISK_TROUBLE = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your share of the disk is full",
    errno.EROFS: "the disk is read-only",
}


def save(
    task: Task,
    settings: Settings,
    planner: Planner,
    publisher: Publisher,
    check: Callable[[], object],
) -> Result:
    """Raises BatchError where no other picture could be saved either."""
    began = time.perf_counter()
    try:
        with publisher.temporary_file(task.place.real_folder) as temporary:
            notes = _write(task, temporary, settings, check)
            try:
                os.utime(temporary, ns=(time.time_ns(), task.stamp.modified_ns))
            except OSError:  # phones and some network drives
                notes += ("this disk does not let the file keep its source's date",)
            check()
            if not _publish(task, temporary, planner, publisher):
                return task.skipped()
    except OSError as error:
        if trouble := _DISK_TROUBLE.get(error.errno or 0):
            raise BatchError(f"stopped, cannot write in {task.place.folder}: {trouble}") from error
        raise PictureError(f"cannot write {task.output}: {reason_for(error)}") from error
    if task.name != (wanted := task.place.name(task.format.extension)):
        notes += (f"saved as {task.name}, because the name {wanted} was taken",)
    task.seconds += time.perf_counter() - began
    return task.done(notes)


def _write(
    task: Task, path: str, settings: Settings, check: Callable[[], object]
) -> tuple[str, ...]:
    picture, task.picture = task.picture, None
    if picture is not None:
        return tuple(write_picture(picture, Path(path), task.format, settings, check))
    with task.source.path.open("rb") as source, open(path, "xb") as copy:
        while block := source.read(2**22):
            check()
            copy.write(block)
    return (KEPT_SIZE_NOTE,)


def _publish(task: Task, temporary: str, planner: Planner, publisher: Publisher) -> bool:
    """False if the same result is there already."""
    made = Stamp.of(os.stat(temporary))

    def entry(stamp: Stamp) -> Entry:
        paths = task.place.real_path(task.name), task.wanted, task.real_source
        return Entry(*paths, planner.recipe, stamp, task.stamp, task.sizes[0], task.header.size)

    if twin := planner.names.take_twin(task, temporary, made.size):
        if not task.copies:  # a mere copy may be the user's own, and so must never be replaced
            publisher.adopt(temporary, entry(twin))
        return False
    while True:
        output = task.place.real_path(task.name)
        # The file to be replaced may have been added as a source since this task was planned.
        may_replace = task.replacing and not planner.names.is_source(output)
        if publisher.publish(temporary, entry(made), task.replacing if may_replace else None):
            return True
        if planner.names.is_done_meanwhile(task):
            return False
        planner.names.rename(task)
