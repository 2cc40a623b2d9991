"""The ledger's SQLite file: opening it, migrating it, and waiting for other runs."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from neural_enlarge.cancellation import CancelToken
from neural_enlarge.errors import BatchError
from neural_enlarge.locations import data_folder

LOCK_SECONDS = 60.0

# Each leads from one version to the next. Paths are BLOBs, because a name need not be valid text.
_MIGRATIONS = (
    """
    CREATE TABLE results (
        output BLOB, wanted BLOB, source BLOB, recipe TEXT,
        output_bytes INT, output_time INT, source_bytes INT, source_time INT,
        output_width INT, output_height INT, source_width INT, source_height INT,
        temporary BLOB
    );
    CREATE INDEX by_output ON results (output);
    CREATE INDEX by_source ON results (source);
    CREATE TABLE folders_in_use (run TEXT, folder BLOB);
    CREATE TABLE unfinished_overwrites (recipe TEXT PRIMARY KEY)
    """,
    """
    ALTER TABLE results ADD output_inode TEXT;
    ALTER TABLE results ADD output_digest TEXT;
    ALTER TABLE results ADD source_inode TEXT;
    ALTER TABLE results ADD source_digest TEXT;
    ALTER TABLE results ADD model TEXT;
    ALTER TABLE results ADD denoise REAL;
    ALTER TABLE results ADD written REAL;
    ALTER TABLE results ADD version INT DEFAULT 1;
    ALTER TABLE unfinished_overwrites ADD last_row INT DEFAULT 0;
    CREATE INDEX by_written ON results (written) WHERE written IS NOT NULL
    """,
)
FORMAT_VERSION = len(_MIGRATIONS)


class Database:
    """One connection, which threads may share. `cancel` ends a wait for another process."""

    def __init__(self, cancel: CancelToken) -> None:
        self.lock = threading.RLock()
        self._cancel = cancel
        try:
            self._path = data_folder() / "ledger.sqlite"
            self._unlock_side_files()
            # SQLite's own wait is deaf to Ctrl-C, so it is kept short, and repeated.
            self._connection = sqlite3.connect(
                self._path, timeout=0.05, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise BatchError(f"cannot open the history in the data folder: {error}") from error
        try:
            self._migrate()
            # A commit then survives a killed process without waiting for the disk.
            self.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            self._connection.close()
            raise

    def close(self) -> None:
        with self.lock:
            self._connection.close()

    def execute(self, statement: str, *values: object, wait: bool = True) -> list[tuple[Any, ...]]:
        deadline = time.monotonic() + LOCK_SECONDS * wait
        while True:
            try:
                with self.lock:
                    return self._connection.execute(statement, values).fetchall()
            except sqlite3.Error as error:
                is_busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() >= deadline:
                    raise self._explained(error) from error
            self._cancel.check()
            time.sleep(0.005)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.lock:
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            finally:
                self._connection.rollback()

    def _version(self) -> int:
        [(version,)] = self.execute("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise BatchError(f"{self._path} is from a newer version of Neural Enlarge; update it")
        return version

    def _migrate(self) -> None:
        if self._version() < FORMAT_VERSION:
            self.execute("PRAGMA journal_mode = WAL")
            with self.transaction():
                for migration in _MIGRATIONS[self._version() :]:  # another run may have been first
                    for statement in migration.split(";"):
                        self.execute(statement)
                self.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _unlock_side_files(self) -> None:
        """They get the ledger's permissions when made, and would stay read-only for good."""
        for ending in ("-shm", "-wal"):
            with suppress(OSError):
                if not os.stat(side_file := f"{self._path}{ending}").st_mode & 0o200:
                    os.chmod(side_file, os.stat(self._path).st_mode)

    def _explained(self, error: sqlite3.Error) -> BatchError:
        is_damaged = type(error) is sqlite3.DatabaseError
        advice = "; delete it to start a new one" if is_damaged else ""
        return BatchError(f"cannot use the history in {self._path}: {error}{advice}")
