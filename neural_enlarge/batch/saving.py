"""From a finished picture to a file under its name."""

import errno
import os
import time
from collections.abc import Callable
from pathlib import Path

from neural_enlarge.batch.events import Result
from neural_enlarge.batch.ledger import Entry
from neural_enlarge.batch.paths import Stamp
from neural_enlarge.batch.plan import Planner
from neural_enlarge.batch.publishing import Publisher
from neural_enlarge.batch.task import Task, reason_for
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
            except PermissionError:
                notes += ("this disk does not let the file keep its source's date",)
            check()
            if not _publish(task, temporary, planner, publisher):
                return task.skipped()
    except OSError as error:
        if trouble := _DISK_TROUBLE.get(error.errno or 0):
            raise BatchError(f"stopped, cannot write in {task.place.folder}: {trouble}") from error
        raise PictureError(f"cannot write {task.output}: {reason_for(error)}") from error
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
    """False if another run has just made the same result."""
    stamps = Stamp.of(os.stat(temporary)), task.stamp
    sizes = task.sizes[0], task.header.size
    while True:
        output = task.place.real_path(task.name)
        entry = Entry(output, task.wanted, task.real_source, planner.recipe, *stamps, *sizes)
        # The file to be replaced may have been added as a source since this task was planned.
        may_replace = task.replacing and not planner.names.is_source(output)
        if publisher.publish(temporary, entry, task.replacing if may_replace else None):
            return True
        if planner.names.is_done_meanwhile(task):
            return False
        planner.names.rename(task)
