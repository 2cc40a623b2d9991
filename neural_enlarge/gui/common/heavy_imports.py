"""Lets the window's thread run while another imports TensorFlow.

Two steps of that import keep Python's lock for a tenth to half a second each: full garbage
collections, and loading the main shared library.
"""

import ctypes
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


class _LibraryLoader:
    """An import hook that finds nothing. It acts only if the device does need TensorFlow."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        if sys.platform == "linux" and name == "tensorflow.python" and path:
            for library in Path(path[0]).glob("libtensorflow_cc.so.*"):
                # `import` and `CDLL(library)` keep the lock, but a call of a C function does not.
                # Should it fail, the import that follows fails too and says why.
                ctypes.CDLL(None).dlopen(os.fsencode(library), os.RTLD_NOW)


@contextmanager
def without_stalls() -> Iterator[None]:
    loader = _LibraryLoader()
    sys.meta_path = [loader, *sys.meta_path]  # a new list, since other threads may be importing
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # so that later collections pass over all that was imported
        gc.enable()
        sys.meta_path = [finder for finder in sys.meta_path if finder is not loader]
