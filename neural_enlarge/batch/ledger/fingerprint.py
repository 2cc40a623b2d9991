"""Whether a file still holds the same bytes, mostly without reading it."""

import os
from collections.abc import Callable
from typing import NamedTuple

from xxhash import xxh3_128

from neural_enlarge.batch.paths import Stamp


class Fingerprint(NamedTuple):
    stamp: Stamp
    inode: str | None  # while this is the same too, the digest need not be checked
    digest: str | None  # None in a row from version 1 that has not been looked at since


def inode_of(status: os.stat_result) -> str:
    """The file's number and change time, which no program can set."""
    return f"{status.st_ino:x}:{status.st_ctime_ns:x}"


def fingerprint_of(path: str, check: Callable[[], object]) -> Fingerprint:
    digest = xxh3_128()
    with open(path, "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        while block := file.read(min(status.st_size + 1, 2**20)):
            check()
            digest.update(block)
    return Fingerprint(Stamp.of(status), inode_of(status), digest.hexdigest())


def verified(
    known: Fingerprint, path: str, status: os.stat_result, check: Callable[[], object]
) -> Fingerprint | None:
    """The file's fingerprint as it is now, or None if the file has changed."""
    if Stamp.of(status) != known.stamp:
        return None
    if inode_of(status) == known.inode:
        return known
    try:
        current = fingerprint_of(path, check)
    except OSError:
        return None
    return current if known.digest in (None, current.digest) else None
