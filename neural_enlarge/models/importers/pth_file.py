"""Reads what `torch.save` wrote, in the zip form or the older one, without PyTorch."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from neural_enlarge.errors import ModelError
from neural_enlarge.models.importers import limits
from neural_enlarge.models.importers.checkpoint import BFLOAT16, Tensor
from neural_enlarge.models.importers.plain_pickle import as_key, load_plain

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_MAX_ZIP_ENTRIES = 50_000
_ZIP_ENTRY_MARK = b"PK\x01\x02"
_ELEMENT_TYPES = {
    **{"Float": "f4", "Half": "f2", "BFloat16": BFLOAT16, "Double": "f8"},
    **{"Long": "i8", "Int": "i4", "Short": "i2", "Char": "i1", "Byte": "u1", "Bool": "u1"},
}


@dataclass(frozen=True)
class _Storage:
    elements: Callable[[], np.ndarray]
    offset: int = 0


def read_zip(contents: bytes) -> Any:
    # Counted first, because opening the archive builds an object for each entry.
    limits.require_at_most(_MAX_ZIP_ENTRIES, contents.count(_ZIP_ENTRY_MARK), "entries")
    archive = zipfile.ZipFile(io.BytesIO(contents))
    entries = {entry.filename.partition("/")[2]: entry for entry in archive.infolist()}
    if "constants.pkl" in entries:
        raise ModelError("TorchScript models are not supported")
    if "data.pkl" not in entries:
        raise ModelError("this is a zip archive, not a model: unpack it first")
    unpacked = sum(entry.file_size for entry in entries.values())
    limits.require_at_most(limits.MAX_FILE_BYTES, unpacked, "bytes")
    limits.require_at_most(
        limits.MAX_DESCRIPTION_BYTES, entries["data.pkl"].file_size, "bytes of keys"
    )

    @cache
    def read(name: str) -> bytes:
        entry = entries[name]
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("unknown compression")  # the others unpack without a bound
        with archive.open(entry) as file:
            return file.read(entry.file_size)

    byte_order = ">" if "byteorder" in entries and read("byteorder") == b"big" else "<"

    def storage(identity: Any) -> _Storage:
        element_type, key = _storage_identity(identity)
        return _Storage(lambda: np.frombuffer(read(f"data/{key}"), byte_order + element_type))

    return load_plain(io.BytesIO(read("data.pkl")), _STAND_INS, storage)


def read_legacy(contents: bytes) -> Any:
    """Five pickles in a row, then each storage as its element count and its elements."""
    element_types: dict[str, str] = {}
    stored: dict[str, np.ndarray] = {}

    def storage(identity: Any) -> _Storage:
        element_type, key = _storage_identity(identity)
        element_types.setdefault(key, element_type)
        view = identity[5]
        return _Storage(partial(stored.__getitem__, key), _count(view[1]) if view else 0)

    stream = io.BytesIO(contents[: limits.MAX_DESCRIPTION_BYTES])
    load = partial(load_plain, stream, _STAND_INS, storage)
    if load() != _LEGACY_MAGIC:
        raise ModelError("this is a pickle, but not one that PyTorch wrote")
    _version, _system, saved, keys = (load() for _ in range(4))
    position = stream.tell()
    for key in map(as_key, keys):
        count = int.from_bytes(contents[position : position + 8], "little")
        stored[key] = np.frombuffer(contents, "<" + element_types[key], count, position + 8)
        position += 8 + stored[key].nbytes
    return saved


def _storage_identity(identity: Any) -> tuple[str, str]:
    if identity[0] != "storage":
        raise ModelError("the file holds a whole pickled network, not just its weights")
    if identity[1] not in _ELEMENT_TYPES.values():
        raise ValueError("unknown kind of storage")
    return identity[1], as_key(identity[2])


def _count(value: Any) -> int:
    if not isinstance(value, int) or not 0 <= value < 2**48:
        raise ValueError("a tensor has an impossible size")
    return value


def _tensor(storage: _Storage, offset: Any, shape: Any, strides: Any, *_: Any) -> Tensor:
    if not len(shape) == len(strides) <= 8:
        raise ValueError("a tensor has an impossible size")
    start = storage.offset + _count(offset)
    return Tensor(storage.elements, tuple(map(_count, shape)), tuple(map(_count, strides)), start)


def _dictionary(pairs: Any = None) -> dict[str, Any]:
    """Python 2 passed an OrderedDict its items."""
    if pairs is None:
        return {}
    items = {as_key(key): value for key, value in pairs}
    list.clear(pairs)  # or one long list could be copied again and again
    return items


_STAND_INS = {
    "collections.OrderedDict": _dictionary,
    "typing.OrderedDict": _dictionary,
    "torch._utils._rebuild_tensor": _tensor,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
    **{
        f"{module}.{name}Storage": element_type
        for module in ("torch", "torch.cuda")
        for name, element_type in _ELEMENT_TYPES.items()
    },
}
