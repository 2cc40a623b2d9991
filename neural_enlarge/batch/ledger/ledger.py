"""What we wrote, from which source and with which settings, kept in SQLite."""

import dataclasses
import hashlib
import json
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from neural_enlarge.batch.events import Size
from neural_enlarge.batch.paths import Stamp, stamp_at
from neural_enlarge.errors import BatchError
from neural_enlarge.locations import data_folder
from neural_enlarge.models.library.library import load_model
from neural_enlarge.settings import Settings

FORMAT_VERSION = 1

# Paths are BLOBs, because a file's name need not be valid text.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS results (
    output BLOB, wanted BLOB, source BLOB, recipe TEXT,
    output_bytes INT, output_time INT, source_bytes INT, source_time INT,
    output_width INT, output_height INT, source_width INT, source_height INT,
    temporary BLOB  -- where the file lies until it is renamed into place
);
CREATE INDEX IF NOT EXISTS by_output ON results (output);
CREATE INDEX IF NOT EXISTS by_source ON results (source);
CREATE TABLE IF NOT EXISTS folders_in_use (run TEXT, folder BLOB);
CREATE TABLE IF NOT EXISTS unfinished_overwrites (recipe TEXT PRIMARY KEY);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_SAME_PICTURE_WHATEVER = {"output", "suffix", "overwrite", "subpixel", "device"}
# A bundled model keeps its first digest, so results stay done when a release improves its weights.
_FIRST_DIGESTS = {
    "standard": "66e09244476f1cda9ba3cb43c4cfa385f0033b3670bd8c7a90cc9f63dc70f96e",
    "fast": "dd88e4990418efddabd2a3d8116470229c56b09047f8b4ee572e0899a8ef1300",
}


class Entry(NamedTuple):
    """One result. Its paths are real ones."""

    output: str
    wanted: str  # the name that it would have had with nothing in the way
    source: str
    recipe: str
    output_stamp: Stamp
    source_stamp: Stamp
    output_size: Size
    source_size: Size

    def to_row(self) -> tuple[Any, ...]:
        return (*map(os.fsencode, self[:3]), self.recipe, *(n for pair in self[4:] for n in pair))

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> "Entry":
        output, wanted, source = map(os.fsdecode, row[:3])
        stamps = Stamp(*row[4:6]), Stamp(*row[6:8])
        return cls(output, wanted, source, row[3], *stamps, row[8:10], row[10:12])


def recipe_of(settings: Settings) -> str:
    """A hash of all that affects the picture.

    Defaults are left out, so that a release with a new option still knows its older results.
    """
    chosen = {
        field.name: value
        for field in dataclasses.fields(settings)
        if field.name not in _SAME_PICTURE_WHATEVER
        and (value := getattr(settings, field.name)) != field.default
    }
    chosen["model"] = _FIRST_DIGESTS.get(settings.model) or load_model(settings.model).digest
    return hashlib.sha256(json.dumps(chosen, sort_keys=True).encode()).hexdigest()[:24]


def clear_history() -> None:
    """Forget every result. The files stay, and from now on count as someone else's."""
    with closing(Ledger()) as ledger:
        ledger.execute("PRAGMA secure_delete = ON")
        ledger.execute("DELETE FROM results WHERE temporary IS NULL")
        ledger.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Ledger:
    """One connection, which threads may share. Other processes may have their own."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        try:
            self._path = data_folder() / "ledger.sqlite"
            self._database = sqlite3.connect(
                self._path, timeout=60, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise BatchError(f"cannot open the history in the data folder: {error}") from error
        try:
            self._prepare()
        except BaseException:
            self._database.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def results_of(self, source: str) -> list[Entry]:
        """Everything made from this source, newest first, whether or not it is still there."""
        query = "SELECT * FROM results WHERE source = ? ORDER BY rowid DESC"
        return [Entry.from_row(row) for row in self.execute(query, os.fsencode(source))]

    def result_at(self, output: str) -> Entry | None:
        """The entry of the file at this path, if we wrote it and it is untouched."""
        query = "SELECT * FROM results WHERE output = ? ORDER BY temporary IS NOT NULL"
        entries = map(Entry.from_row, self.execute(query, os.fsencode(output)))
        return next((entry for entry in entries if entry.output_stamp == stamp_at(output)), None)

    @contextmanager
    def recording(self, entry: Entry, temporary: str) -> Iterator[None]:
        """Record a result before the block renames it into place, and confirm it afterwards.

        Other runs wait for the block, so none can rename another file there meanwhile.
        """
        with self._lock:
            insert = f"INSERT INTO results VALUES ({', '.join('?' * 13)})"
            self.execute(insert, *entry.to_row(), os.fsencode(temporary))
            try:
                with self._transaction():
                    yield
                    self._confirm(entry.output, temporary)
            except BaseException:
                self._settle(entry, temporary)
                raise

    def outdate_results_of(self, source: str) -> None:
        """For a file that we replace. It gets the same time again, and may get the same size."""
        self.execute("UPDATE results SET source_bytes = -1 WHERE source = ?", os.fsencode(source))

    def settle(self, prefix: str) -> None:
        """Confirm or drop the records whose temporary file's path starts with this prefix."""
        for row in self.execute("SELECT * FROM results WHERE temporary IS NOT NULL"):
            if (temporary := os.fsdecode(row[-1])).startswith(prefix):
                self._settle(Entry.from_row(row), temporary)

    def execute(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def _settle(self, entry: Entry, temporary: str) -> None:
        with self._lock, self._transaction():
            if _was_renamed(temporary, entry):
                self._confirm(entry.output, temporary)
            else:
                delete = "DELETE FROM results WHERE output = ? AND temporary = ?"
                self.execute(delete, os.fsencode(entry.output), os.fsencode(temporary))

    def _confirm(self, output: str, temporary: str) -> None:
        path = os.fsencode(output)
        self.execute("DELETE FROM results WHERE output = ? AND temporary IS NULL", path)
        update = "UPDATE results SET temporary = NULL WHERE output = ? AND temporary = ?"
        self.execute(update, path, os.fsencode(temporary))

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.execute("COMMIT")
        finally:
            self._database.rollback()

    def _prepare(self) -> None:
        [(version,)] = self.execute("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise BatchError(f"{self._path} is from a newer version of Neural Enlarge; update it")
        if version == 0:
            from filelock import FileLock

            # SQLite does not wait its turn when two connections change the journal mode at once.
            with FileLock(self._path.with_suffix(".lock")):
                self.execute("PRAGMA journal_mode = WAL")
                for statement in _SCHEMA.split(";"):
                    self.execute(statement)
        # A commit then survives a killed process without waiting for the disk.
        self.execute("PRAGMA synchronous = NORMAL")

    def _explained(self, error: sqlite3.Error) -> BatchError:
        is_damaged = type(error) is sqlite3.DatabaseError
        advice = "; delete it to start a new one" if is_damaged else ""
        return BatchError(f"cannot use the history in {self._path}: {error}{advice}")


def _was_renamed(temporary: str, entry: Entry) -> bool:
    if stamp_at(entry.output) != entry.output_stamp:
        return False
    # The file that was to be replaced may have the same size and time.
    return not os.path.lexists(temporary) or os.path.samefile(temporary, entry.output)
