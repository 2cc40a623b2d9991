"""Writes PyTorch's two checkpoint forms, opcode by opcode, without PyTorch."""

import io
import pickle
import zipfile
from dataclasses import dataclass

import numpy as np

STORAGE_NAMES = {"f4": "Float", "f2": "Half", "f8": "Double", "u2": "BFloat16"}


@dataclass
class View:
    """A tensor that is any view of `elements`, possible or not."""

    elements: np.ndarray
    shape: tuple
    strides: tuple
    offset: int = 0


def plain(value):
    """The opcodes that push a value."""
    return pickle.dumps(value, 2)[2:-1]


def call(name, *arguments):
    module, _, function = name.rpartition(".")
    return f"c{module}\n{function}\n(".encode() + b"".join(arguments) + b"tR"


def _opcodes(value, storages, legacy):
    if isinstance(value, dict):
        items = b"".join(plain(k) + _opcodes(v, storages, legacy) for k, v in value.items())
        return (
            call("collections.OrderedDict") + b"(" + items + b"u" + plain({"_metadata": {}}) + b"b"
        )
    if isinstance(value, np.ndarray):
        value = View(value.ravel(), value.shape, tuple(n // value.itemsize for n in value.strides))
    if not isinstance(value, View):
        return plain(value)
    key = next((k for k, v in storages.items() if v is value.elements), str(len(storages)))
    storages[key] = value.elements
    kind = f"ctorch\n{STORAGE_NAMES[value.elements.dtype.str[1:]]}Storage\n".encode()
    rest = [key, "cuda:0", value.elements.size, *([None] if legacy else [])]
    storage = b"(" + plain("storage") + kind + b"".join(map(plain, rest)) + b"tQ"
    layout = map(plain, (value.offset, value.shape, value.strides, False, None))
    return call("torch._utils._rebuild_tensor_v2", storage, *layout)


def zip_of(entries, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, contents in entries.items():
            archive.writestr(zipfile.ZipInfo(f"any name/{name}"), contents, compression)
    return buffer.getvalue()


def zip_bytes(saved, extra=None, compression=zipfile.ZIP_STORED):
    storages = {}
    entries = {"data.pkl": b"\x80\x02" + _opcodes(saved, storages, legacy=False) + b"."}
    entries |= {f"data/{key}": elements.tobytes() for key, elements in storages.items()}
    return zip_of(entries | (extra or {}), compression)


def legacy_bytes(saved):
    storages = {}
    parts = [plain(0x1950A86A20F9469CFC6C), plain(1001), plain({"little_endian": True})]
    parts += [_opcodes(saved, storages, legacy=True), plain(list(storages)[::-1])]
    data = [part.size.to_bytes(8, "little") + part.tobytes() for part in storages.values()]
    return b"".join(b"\x80\x02" + part + b"." for part in parts) + b"".join(data[::-1])


def save(path, saved):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(zip_bytes(saved))
    return path
