"""Gives a job's file its name, and decides the fate of a file that is in the way.

The rule: only a file that can be made again is replaced outright. Any other goes to the trash, or
stays while the result takes another name.
"""

import logging
import os
from collections.abc import Iterator, Sequence

from neural_enlarge.batch.events import Result
from neural_enlarge.batch.job import Facts
from neural_enlarge.batch.ledger.fingerprint import Fingerprint
from neural_enlarge.batch.ledger.ledger import Entry, Ledger
from neural_enlarge.batch.paths import is_inside, same_bytes
from neural_enlarge.batch.planning import permissions
from neural_enlarge.batch.planning.names import Names
from neural_enlarge.batch.planning.task import Task, recorded
from neural_enlarge.batch.saving.publisher import Publisher
from neural_enlarge.pictures.notes import Note

_log = logging.getLogger(__name__)


class Saver:
    """Threads may share it."""

    def __init__(self, ledger: Ledger, names: Names, publisher: Publisher) -> None:
        self.temporary_path = publisher.temporary_path
        self.done_meanwhile = names.done_meanwhile
        self._ledger = ledger
        self._names = names
        self._publisher = publisher

    def save(self, made: list[tuple[Task, str, Facts]]) -> Iterator[tuple[Task, Result | OSError]]:
        """Each task comes with its temporary path. Those with a free name share a transaction."""
        entries = {
            temporary: _entry(task, facts, facts.output)
            for task, temporary, facts in made
            if not task.replacing and task.name == task.place.name(task.extension)
        }
        saved = self._publisher.publish_new(entries)
        for task, temporary, facts in sorted(made, key=lambda each: each[1] not in saved):
            if temporary in saved:
                yield task, _done(task, facts, facts.notes, entries[temporary])
                continue
            try:
                yield task, self._save_past_obstacles(task, temporary, facts)
            except OSError as error:
                yield task, error

    def _save_past_obstacles(self, task: Task, temporary: str, facts: Facts) -> Result:
        if twin := self._names.take_identical(task, temporary, facts.output.stamp.size):
            entry = _entry(task, facts, facts.output._replace(stamp=twin))
            if not task.copies:  # a mere copy may be the user's own, and so must never be replaced
                self._publisher.adopt(temporary, entry)
            return task.skipped(entry)
        if task.label and facts.work.model and task.settings.model == "auto":
            self._names.rename(task, facts.work.model)
        notes = list(facts.notes)
        is_saved = self._replace_broken(task, temporary, facts, notes)
        while not is_saved and not self._publish(task, temporary, facts, notes):
            if result := self.done_meanwhile(task):
                return result
            self._names.rename(task, task.label)
        if task.name != (wanted := task.place.name(task.extension)) and not task.label:
            notes.append(Note(f"saved as {task.name}, because the name {wanted} was taken"))
        return _done(task, facts, notes, _entry(task, facts, facts.output))

    def _publish(self, task: Task, temporary: str, facts: Facts, notes: list[str]) -> bool:
        entry = _entry(task, facts, facts.output)
        # The file in the way may have been added as a source since this task was planned.
        if not task.replacing or self._names.is_source(entry.output):
            return self._publisher.publish(temporary, entry, None)
        from neural_enlarge.batch.saving.contents import show_same_picture

        old = self._ledger.result_at(entry.output)
        is_ours = old is not None and old.source == task.real_source
        is_reproducible = bool(old and is_ours and old.source_file.digest == facts.source.digest)
        is_reproducible = is_reproducible or same_bytes(temporary, entry.output)
        is_outdated = (
            is_ours
            and not is_reproducible
            and show_same_picture(entry.output, temporary, task.extension)
        )

        def put_aside(path: str) -> bool:
            if not (is_reproducible or is_outdated or task.settings.overwrite):
                return False
            old_file = os.stat(path)
            if not is_reproducible:
                # Likeness is only a judgement, so an outdated result goes to the trash if it can.
                what = "the earlier result" if is_outdated else "the file"
                if _trash(path):
                    notes.append(Note(f"{what} that was named {task.name} is now in the trash"))
                elif not is_outdated:
                    notes.append(Note(f"{task.name} was not replaced: its disk has no trash"))
                    return False
            permissions.grant(temporary, old_file.st_mode, old_file.st_gid, task.access)
            return True

        return self._publisher.publish(temporary, entry, task.replacing, put_aside)

    def _replace_broken(self, task: Task, temporary: str, facts: Facts, notes: list[str]) -> bool:
        """Take back the name of an earlier result that a power cut has damaged."""

        def put_aside(path: str) -> bool:
            old_file, name = os.stat(path), os.path.basename(path)
            if _trash(path):
                notes.append(Note(f"the damaged file that was named {name} is now in the trash"))
            elif not is_remnant(path, temporary):
                return False
            permissions.grant(temporary, old_file.st_mode, old_file.st_gid, task.access)
            return True

        for path, stamp in self._names.touched_results(task):
            from neural_enlarge.batch.saving.contents import is_broken, is_remnant

            entry = _entry(task, facts, facts.output)._replace(output=path)
            is_damaged = is_remnant(path, temporary) or is_broken(path, task.sizes[0])
            if is_damaged and self._publisher.publish(temporary, entry, stamp, put_aside):
                task.name = os.path.basename(path)
                self._names.reserve(path, task.real_source)
                return True
        return False


def _done(task: Task, facts: Facts, notes: Sequence[str], entry: Entry) -> Result:
    return Result(
        task.source.path,
        task.output,
        "done",
        notes=tuple(dict.fromkeys(notes)),
        seconds=facts.work.seconds,
        network_seconds=facts.work.network_seconds,
        subpixel=facts.work.subpixel,
        settings=task.settings,
        **recorded(entry),
    )


def _entry(task: Task, facts: Facts, output_file: Fingerprint) -> Entry:
    paths = task.real_output, task.wanted, task.real_source
    files = output_file._replace(inode=None), facts.source
    sizes = task.sizes[0], task.header.size
    return Entry(
        *paths, task.settings_hash.current, *files, *sizes, facts.work.model, facts.work.denoise
    )


def _trash(path: str) -> bool:
    from send2trash import send2trash

    if os.name == "nt":  # where a drive has no Recycle Bin, Windows deletes instead
        import psutil

        drives = (each.mountpoint for each in psutil.disk_partitions() if "fixed" in each.opts)
        if not any(is_inside(path, drive) for drive in drives):
            return False
    try:
        send2trash(path)
    except OSError as error:
        _log.info("cannot move %s to the trash: %s", path, error)
        return False
    return True
