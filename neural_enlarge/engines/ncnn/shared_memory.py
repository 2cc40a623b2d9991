"""Arrays that a child process can read and write, which is far quicker than a pipe.

`multiprocessing.shared_memory` would start a process of its own, and a container's /dev/shm is
small.
"""

import math
import mmap
import os
import sys
import tempfile
import uuid
import weakref
from functools import lru_cache
from typing import NamedTuple

import numpy as np

Shapes = tuple[tuple[int, ...], ...]


class _Block(NamedTuple):
    descriptor: int  # -1 on Windows, which goes by the name
    name: str
    size: int


class SharedArrays(NamedTuple):
    """What a child needs to find them."""

    block: _Block
    shapes: Shapes
    dtype: str


class SharedMemory:
    def __init__(self) -> None:
        self.inherited: tuple[int, ...] = ()  # the file descriptors that the child must get
        if sys.platform != "win32":
            if hasattr(os, "memfd_create"):  # not on macOS, nor in every Python for Linux
                file = os.fdopen(os.memfd_create("tile"), "r+b")
            else:
                file = tempfile.TemporaryFile()  # noqa: SIM115
            self.inherited = (file.fileno(),)
            weakref.finalize(self, file.close)
        self._block = _Block(self.inherited[0] if self.inherited else -1, "", 0)

    def arrays(self, shapes: Shapes, dtype: np.dtype) -> tuple[list[np.ndarray], SharedArrays]:
        """They take the place of any earlier ones."""
        if (size := sum(map(math.prod, shapes)) * dtype.itemsize) > self._block.size:
            self._block = self._block._replace(name=uuid.uuid4().hex, size=size)
            if self.inherited:
                os.ftruncate(self._block.descriptor, size)
            self._buffer = _map(self._block)
        shared = SharedArrays(self._block, shapes, dtype.str)
        return _views(self._buffer, shared), shared


def attach(shared: SharedArrays) -> list[np.ndarray]:
    return _views(_map_in_child(shared.block), shared)


def _views(buffer: mmap.mmap, shared: SharedArrays) -> list[np.ndarray]:
    views: list[np.ndarray] = []
    for shape in shared.shapes:
        views.append(np.ndarray(shape, shared.dtype, buffer, sum(view.nbytes for view in views)))
    return views


def _map(block: _Block) -> mmap.mmap:
    if sys.platform == "win32":
        return mmap.mmap(-1, block.size, tagname=block.name)
    return mmap.mmap(block.descriptor, block.size)


_map_in_child = lru_cache(maxsize=1)(_map)
