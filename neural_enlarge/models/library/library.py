"""The models that can be chosen: bundled, added by the user, or in a folder of theirs.

Importing this loads no NumPy, and a model's weights are read only when they are asked for.
"""

import hashlib
import os
from collections.abc import Callable, Collection, Iterator, Mapping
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
from neural_enlarge.printable import printable

if TYPE_CHECKING:
    from neural_enlarge.models.graph.network import Network
    from neural_enlarge.models.spec import ModelSpec


AUTO, PIXELS = "auto", "pixels"  # these two have no networks of their own
BUNDLED = {
    AUTO: "Chooses standard, restore or pixels for each picture",
    "restore": "Removes blur, noise and JPEG damage",
    "standard": "The same picture, sharp and bigger",
    "fast": "Quicker, a little softer",
    PIXELS: "Repeats pixels and adds no colour, for pixel art",
}
BUNDLED_SCALES = (2, 3, 4)


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    specs: Mapping[int, ModelSpec]  # by scale
    files: tuple[Path, ...]

    @property
    def networks(self) -> Mapping[int, Network]:
        return _OnDemand(self.specs, lambda scale: self.specs[scale].network)

    @cached_property
    def is_light(self) -> bool:
        return all(spec.is_light for spec in self.specs.values())

    @cached_property
    def takes_level(self) -> bool:
        if not self.specs:
            return self.name == AUTO
        return any(spec.takes_level for spec in self.specs.values())

    @cached_property
    def restores(self) -> bool:
        return bool(self.specs) and next(iter(self.specs.values())).restores

    @cached_property
    def digest(self) -> str:
        """A hash of the model's contents, whatever it is called and wherever it lies."""
        digest = hashlib.sha256(b"" if self.files else self.name.encode())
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
    """The models that need no download. One whose name is taken is listed by its path."""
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
    scales = () if name in (AUTO, PIXELS) else BUNDLED_SCALES
    files = {scale: resource(f"models/{name}-{scale}x.safetensors") for scale in scales}
    specs = _OnDemand(scales, lambda scale: _bundled_spec(files[scale]))
    return Model(name, specs, tuple(files.values()))


@cache
def _bundled_spec(path: Path) -> ModelSpec:
    from neural_enlarge.models.int8 import read_int8
    from neural_enlarge.models.model_file import read_network
    from neural_enlarge.models.spec import ModelSpec

    with explained(path):
        network, int8 = read_network(path), read_int8(path)
    return ModelSpec(network, path.name, ("float32", "bfloat16", "int8"), int8)


@lru_cache(maxsize=4)
def _model_in(files: tuple[Path, ...], _stamps: object) -> Model:
    from neural_enlarge.models.importers.reading import read_model_file
    from neural_enlarge.models.spec import ModelSpec

    spec = ModelSpec(read_model_file(files[0]), printable(files[0].name))
    return Model(files[0].stem, {spec.scale: spec}, files)


class _OnDemand[T](Mapping[int, T]):
    """Knows its scales without reading any weights."""

    def __init__(self, scales: Collection[int], get: Callable[[int], T]) -> None:
        self._scales, self._get = scales, get

    def __getitem__(self, scale: int) -> T:
        return self._get(scale)

    def __contains__(self, scale: object) -> bool:
        return scale in self._scales

    def __iter__(self) -> Iterator[int]:
        return iter(self._scales)

    def __len__(self) -> int:
        return len(self._scales)
