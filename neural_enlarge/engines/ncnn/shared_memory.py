"""Memory that a child process writes a result into, which is far quicker than a pipe.

`multiprocessing.shared_memory` would start a process of its own,
and a container's /dev/shm is small.
"""

import mmap
import os
import sys
import tempfile
import uuid
import weakref
from functools import lru_cache
from typing import NamedTuple


class Handle(NamedTuple):
    """What a child needs to map it."""

    descriptor: int  # -1 on Windows, which goes by the name
    name: str
    size: int


class SharedMemory:
    def __init__(self) -> None:
        if sys.platform == "linux":
            self._file = os.fdopen(os.memfd_create("tile"), "r+b")
        elif sys.platform != "win32":
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self.inherited: tuple[int, ...] = ()
        if sys.platform != "win32":
            self.inherited = (self._file.fileno(),)
            weakref.finalize(self, self._file.close)
        self.handle = Handle(self.inherited[0] if self.inherited else -1, "", 0)

    def reserve(self, size: int) -> None:
        if size > self.handle.size:
            self.handle = self.handle._replace(name=uuid.uuid4().hex, size=size)
            if self.inherited:
                self._file.truncate(size)
            self.buffer = _map(self.handle)


def _map(handle: Handle) -> mmap.mmap:
    if sys.platform == "win32":
        return mmap.mmap(-1, handle.size, tagname=handle.name)
    return mmap.mmap(handle.descriptor, handle.size)


attach = lru_cache(maxsize=1)(_map)
