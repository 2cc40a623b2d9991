"""The models that can be chosen: bundled, added by the user, or in a folder of theirs.

Importing this loads no NumPy, and a model's weights are read only when they are asked for.
"""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from neural_enlarge.errors import ModelError
from neural_enlarge.locations import resource
from neural_enlarge.models.files import explained, is_model_file, models_in, parts_of
from neural_enlarge.models.library import store
from neural_enlarge.models.library.catalogue import catalogue

if TYPE_CHECKING:
    from neural_enlarge.models.graph.network import Network

BUNDLED = {"standard": "The same picture, sharp and bigger", "fast": "Quicker, a little softer"}
BUNDLED_SCALES = (2, 3, 4)


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    networks: Mapping[int, "Network"]  # by scale
    files: tuple[Path, ...]

    @cached_property
    def digest(self) -> str:
        """A hash of the model's contents, whatever it is called and wherever it lies."""
        digest = hashlib.sha256()
        for path in self.files:
            with explained(path), path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


@dataclass(frozen=True)
class ListedModel:
    name: str  # what `load_model` and `Settings.model` take
    source: Literal["bundled", "added", "folder"]
    path: Path | None = None


def load_model(name_or_path: str | os.PathLike[str]) -> Model:
    """The model with this name or in this file. It is read again only if its file changes."""
    name = os.fspath(name_or_path)
    if name in BUNDLED:
        return _bundled_model(name)
    path = _find(name)
    with explained(path):
        files = parts_of(path.absolute())
        stamps = tuple((stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files))
    return _model_in(files, stamps)


def list_models() -> list[ListedModel]:
    """The models that need no download. Their files are not opened."""
    listed = {name: ListedModel(name, "bundled") for name in BUNDLED}
    found = [ListedModel(path.stem, "added", path) for path in models_in(store.models_folder())]
    with suppress(ModelError):  # adding or removing a folder reports an unreadable list
        for folder in store.linked_folders():
            found += [ListedModel(path.stem, "folder", path) for path in models_in(folder)]
    for model in found:
        name = str(model.path) if model.name in listed else model.name
        listed[name] = ListedModel(name, model.source, model.path)
    return list(listed.values())


def add_model(path: str | os.PathLike[str]) -> list[ListedModel]:
    """Check a model file and keep a copy, or list a folder's models where they lie."""
    path = Path(path)  # a link to a file keeps its name, and for ncnn its other half
    if path.is_dir():
        path = path.resolve()
        paths = models_in(path)
        if not paths:
            raise ModelError(f"there are no model files in {path}")
        store.link_folder(path)
    else:
        from neural_enlarge.models.importers.reading import read_model_file

        taken = {model.name for model in list_models() if model.source != "added"}
        taken |= {entry.name for entry in catalogue()}
        paths = [store.keep(read_model_file(path), path.stem, taken)]
    return [model for model in list_models() if model.path in paths]


def remove_model(name_or_folder: str | os.PathLike[str]) -> None:
    """Delete our copy of an added model, or stop listing a folder. The user's files stay."""
    name = os.fspath(name_or_folder)
    model = next((model for model in list_models() if model.name == name), None)
    if model is None:
        if not store.unlink_folder(Path(name).resolve()):
            raise ModelError(f"no added model or folder is called {name!r}")
    elif model.path is None:
        raise ModelError(f"{name} is part of the app and cannot be removed")
    elif model.source == "folder":
        raise ModelError(f"{name} is your own file; to stop listing it, remove {model.path.parent}")
    else:
        with explained(model.path):
            model.path.unlink()


def _find(name: str) -> Path:
    path = Path(name)
    if is_model_file(path) and os.path.isfile(path):  # noqa: PTH113 (it never raises)
        return path
    for model in list_models():
        if model.name == name and model.path:
            return model.path
    if any(entry.name == name for entry in catalogue()):
        raise ModelError(f"{name} is not downloaded yet: run `neural-enlarge models get {name}`")
    if os.path.lexists(name):
        return path
    raise ModelError(f"there is no model or file called {name!r}: see `neural-enlarge models list`")


@cache
def _bundled_model(name: str) -> Model:
    files = {scale: resource(f"models/{name}-{scale}x.safetensors") for scale in BUNDLED_SCALES}
    return Model(name, _BundledNetworks(files), tuple(files.values()))


@lru_cache(maxsize=4)
def _model_in(files: tuple[Path, ...], _stamps: object) -> Model:
    from neural_enlarge.models.importers.reading import read_model_file

    network = read_model_file(files[0])
    return Model(files[0].stem, {network.scale: network}, files)


class _BundledNetworks(Mapping[int, "Network"]):
    """Reads each network when it is first asked for."""

    def __init__(self, files: dict[int, Path]) -> None:
        self._files = files
        self._networks: dict[int, Network] = {}

    def __getitem__(self, scale: int) -> "Network":
        if scale not in self._networks:
            from neural_enlarge.models.model_file import read_network

            with explained(path := self._files[scale]):
                self._networks.setdefault(scale, read_network(path))
        return self._networks[scale]

    def __contains__(self, scale: object) -> bool:
        return scale in self._files

    def __iter__(self) -> Iterator[int]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)
