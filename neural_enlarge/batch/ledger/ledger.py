"""What we wrote, from which source and with which settings."""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, NamedTuple

from neural_enlarge.batch.ledger.database import FORMAT_VERSION, Database
from neural_enlarge.batch.ledger.fingerprint import Fingerprint, inode_of, verified
from neural_enlarge.batch.paths import Stamp, stamp_at
from neural_enlarge.cancellation import Cancelled, CancelToken
from neural_enlarge.errors import BatchError
from neural_enlarge.measures import Size

FLUSH_SECONDS = 300  # systems write a file to the disk well within this

_COLUMNS = """output, wanted, source, recipe,
    output_bytes, output_time, output_inode, output_digest,
    source_bytes, source_time, source_inode, source_digest,
    output_width, output_height, source_width, source_height, model, denoise, version"""
_INSERT = f"INSERT INTO results ({_COLUMNS}, temporary, written) VALUES ({', '.join('?' * 21)})"
_SELECT = f"SELECT {_COLUMNS}, rowid, temporary FROM results WHERE "


class Entry(NamedTuple):
    """One result. Its paths are real ones."""

    output: str
    wanted: str  # the path that it would have had with nothing in the way
    source: str
    settings_hash: str  # in the column `recipe`
    output_file: Fingerprint
    source_file: Fingerprint
    output_size: Size
    source_size: Size
    model: str | None
    denoise: float | None
    version: int = FORMAT_VERSION  # of the ledger when it was recorded
    row: int = 0  # a later result has a higher one

    def to_row(self) -> tuple[Any, ...]:
        files = (value for file in self[4:6] for value in (*file.stamp, file.inode, file.digest))
        sizes = *self.output_size, *self.source_size
        return *map(os.fsencode, self[:3]), self.settings_hash, *files, *sizes, *self[8:11]

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> Entry:
        output, wanted, source = map(os.fsdecode, row[:3])
        files = (
            Fingerprint(Stamp(*row[4:6]), *row[6:8]),
            Fingerprint(Stamp(*row[8:10]), *row[10:12]),
        )
        return cls(output, wanted, source, row[3], *files, row[12:14], row[14:16], *row[16:20])


def clear_history() -> None:
    """Forget every result. The files stay, and from now on count as someone else's."""
    with closing(Database(CancelToken())) as database:
        database.execute("PRAGMA secure_delete = ON")
        database.execute("DELETE FROM results WHERE temporary IS NULL")
        database.execute("DELETE FROM unfinished_overwrites")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Ledger:
    """Threads may share one. Other processes may have their own."""

    def __init__(self, cancel: CancelToken | None = None) -> None:
        self._cancel = cancel or CancelToken()
        self._database = Database(self._cancel)
        self._execute = self._database.execute

    def close(self) -> None:
        self._database.close()

    def last_row(self) -> int:
        return self._execute("SELECT max(rowid) FROM results")[0][0] or 0

    def results_of(self, source: str) -> list[Entry]:
        """Everything made from a file at this path, newest first, even if it is gone."""
        rows = self._execute(_SELECT + "source = ? ORDER BY rowid DESC", os.fsencode(source))
        return list(map(Entry.from_row, rows))

    def result_at(self, output: str) -> Entry | None:
        """The entry of the file at this path, if we wrote it and it is untouched."""
        query = _SELECT + "output = ? ORDER BY temporary IS NOT NULL"
        entries = map(Entry.from_row, self._execute(query, os.fsencode(output)))
        return next(filter(self.is_untouched, entries), None)

    def has_results_under(self, folder: str) -> bool:
        prefix = os.fsencode(os.path.join(folder, ""))
        query = "SELECT 1 FROM results WHERE output > ? AND output < ? LIMIT 1"
        return bool(self._execute(query, prefix, prefix[:-1] + bytes([prefix[-1] + 1])))

    def is_untouched(self, entry: Entry) -> bool:
        try:
            status = os.lstat(entry.output)
        except OSError:
            return False
        return self._is_unchanged("output", entry, status)

    def has_same_source(self, entry: Entry, status: os.stat_result) -> bool:
        return self._is_unchanged("source", entry, status)

    def record(self, entries: dict[str, Entry], rename: Callable[[str, str], bool]) -> set[str]:
        """Record these results, by their temporary paths, and then have each renamed into place.

        Returns those that `rename(temporary, output)` accepted. Other runs wait meanwhile, so none
        can rename another file there.
        """
        with self._database.lock:
            with self._database.transaction():
                for temporary, entry in entries.items():
                    self._execute(_INSERT, *entry.to_row(), os.fsencode(temporary), time.time())
            renamed = set()
            try:
                with self._database.transaction():
                    for temporary, entry in entries.items():
                        if rename(temporary, entry.output):
                            self._confirm(entry.output, temporary, inode_of(os.lstat(entry.output)))
                            renamed.add(temporary)
                        else:
                            self._drop(entry.output, temporary)
            except BaseException:
                with suppress(Cancelled):  # then the next run settles them
                    for temporary, entry in entries.items():
                        self._settle(entry, temporary)
                raise
        return renamed

    def settle(self, is_left_over: Callable[[str], bool]) -> None:
        """Confirm or drop the unconfirmed records whose temporary paths are left over."""
        for row in self._execute(_SELECT + "temporary IS NOT NULL"):
            if is_left_over(temporary := os.fsdecode(row[-1])):
                self._settle(Entry.from_row(row), temporary)

    def distrust_results_before_restart(self) -> None:
        """A power cut can leave a file's size and times intact and lose its bytes.

        So the last results from before the computer started must match their digests once.
        """
        boot = time.time() - time.monotonic()
        [(last,)] = self._execute("SELECT max(written) FROM results WHERE written < ?", boot)
        if last is not None:
            update = """UPDATE results SET written = NULL,
                output_inode = CASE WHEN written < ? THEN output_inode END WHERE written < ?"""
            self._execute(update, last - FLUSH_SECONDS, boot)

    def folders_in_use(self) -> dict[str, set[str]]:
        """By run: the folders where it may have temporary files."""
        folders = defaultdict(set)
        for run, folder in self._execute("SELECT run, folder FROM folders_in_use"):
            folders[run].add(os.fsdecode(folder))
        return folders

    def use_folder(self, run: str, folder: str) -> None:
        self._execute("INSERT INTO folders_in_use VALUES (?, ?)", run, os.fsencode(folder))

    def leave_folders(self, run: str, but: set[str]) -> None:
        with self._database.transaction():
            self._execute("DELETE FROM folders_in_use WHERE run = ?", run)
            for folder in but:
                self.use_folder(run, folder)

    def unfinished_overwrite(self, key: str) -> int | None:
        """The last row from before this `--overwrite` run first began, if it was interrupted."""
        rows = self._execute("SELECT last_row FROM unfinished_overwrites WHERE recipe = ?", key)
        return rows[0][0] if rows else None

    def begin_overwrite(self, key: str, last_row: int) -> None:
        self._execute("INSERT OR IGNORE INTO unfinished_overwrites VALUES (?, ?)", key, last_row)

    def finish_overwrite(self, key: str) -> None:
        self._execute("DELETE FROM unfinished_overwrites WHERE recipe = ?", key)

    def _is_unchanged(self, side: str, entry: Entry, status: os.stat_result) -> bool:
        known = getattr(entry, f"{side}_file")
        current = verified(known, getattr(entry, side), status, self._cancel.check)
        if current and current != known:
            update = f"""UPDATE results SET {side}_inode = ?, {side}_digest = ?
                WHERE rowid = ? AND {side}_digest IS ?"""
            with suppress(BatchError):  # it only spares the next run the reading
                self._execute(update, *current[1:], entry.row, known.digest, wait=False)
        return current is not None

    def _settle(self, entry: Entry, temporary: str) -> None:
        with self._database.transaction():
            if _was_renamed(temporary, entry):
                self._confirm(entry.output, temporary, None)
            else:
                self._drop(entry.output, temporary)

    def _drop(self, output: str, temporary: str) -> None:
        delete = "DELETE FROM results WHERE output = ? AND temporary = ?"
        self._execute(delete, os.fsencode(output), os.fsencode(temporary))

    def _confirm(self, output: str, temporary: str, inode: str | None) -> None:
        path = os.fsencode(output)
        self._execute("DELETE FROM results WHERE output = ? AND temporary IS NULL", path)
        update = """UPDATE results SET temporary = NULL, output_inode = ?
            WHERE output = ? AND temporary = ?"""
        self._execute(update, inode, path, os.fsencode(temporary))


def _was_renamed(temporary: str, entry: Entry) -> bool:
    if stamp_at(entry.output) != entry.output_file.stamp:
        return False
    # The file that was to be replaced may have the same size and time.
    return not os.path.lexists(temporary) or os.path.samefile(temporary, entry.output)
