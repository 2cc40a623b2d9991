"""The queue and the settings on disk. docs/window.md describes the format."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLockFile, QSaveFile

from neural_enlarge.batch.events import Result
from neural_enlarge.batch.source import Source
from neural_enlarge.enlarging.sizing import target_size
from neural_enlarge.gui.queue.item import Item, Options
from neural_enlarge.locations import data_folder
from neural_enlarge.models.library.library import list_models
from neural_enlarge.settings import OPTIONS, Settings

FORMAT_VERSION = 2
NOT_REMEMBERED = ("overwrite", "subpixel")
_RESULT_FIELDS = (
    *("status", "output", "reason", "notes", "seconds", "source_size", "output_size"),
    *("model", "denoise", "bytes"),  # since version 2
)
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, RecursionError, ArithmeticError)


@dataclass
class State:
    settings: Settings = field(default_factory=Settings)
    items: list[Item] = field(default_factory=list)
    damaged: list[Path] = field(default_factory=list)  # files that were set aside
    version: int = FORMAT_VERSION  # of the file that the settings came from


class StateFile:
    """Each open window locks a file of its own, so that none writes over another's queue."""

    def __init__(self) -> None:
        self._folder = data_folder() / "window"
        self._locks: dict[Path, QLockFile] = {}

    def load(self) -> State:
        """Take a free file, and with it the queues of any other windows that have closed."""
        self._folder.mkdir(exist_ok=True)
        found = sorted(self._folder.glob("state-*.jsonl"), key=lambda path: path.stat().st_mtime)
        state = State()
        for path in filter(self._take, found):  # oldest first, so that the newest settings win
            _read(path, state)
        if not self._locks:
            next(filter(self._take, (self._folder / f"state-{n}.jsonl" for n in count(1))))
        return state

    def save(self, state: State) -> None:
        own, *adopted = self._locks
        file = QSaveFile(str(own))
        file.open(QSaveFile.OpenModeFlag.WriteOnly)
        for record in _records(state):
            file.write(json.dumps(record, default=str).encode() + b"\n")
        if not file.commit():
            raise OSError(f"{own}: {file.errorString()}")
        for path in adopted:
            path.unlink(missing_ok=True)
            self._locks.pop(path).unlock()

    def release(self) -> None:
        while self._locks:
            self._locks.popitem()[1].unlock()

    def _take(self, path: Path) -> bool:
        if _is_from_a_later_release(path):
            return False
        lock = QLockFile(f"{path}.lock")
        lock.setStaleLockTime(0)  # stale only when its process has ended
        if lock.tryLock(0):
            self._locks[path] = lock
        elif lock.error() != QLockFile.LockError.LockFailedError:
            raise OSError(f"{self._folder} cannot be written")
        return path in self._locks


def _is_from_a_later_release(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(json.loads(file.readline())["version"] > FORMAT_VERSION)
    except (FileNotFoundError, *_DAMAGE):
        return False


def _remembered(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in NOT_REMEMBERED}


def _records(state: State) -> Iterator[dict[str, Any]]:
    yield {"version": FORMAT_VERSION, "settings": _remembered(vars(state.settings))}
    numbers: dict[int, int] = {}  # results share few settings, so each gets a line and a number
    for item in state.items:
        result = item.result and {name: getattr(item.result, name) for name in _RESULT_FIELDS}
        if result and item.result and (settings := item.result.settings):
            if id(settings) not in numbers:
                numbers[id(settings)] = len(numbers)
                yield {"number": numbers[id(settings)], "settings": _remembered(vars(settings))}
            result["settings"] = numbers[id(settings)]
        own = _remembered(dict(item.own))
        yield {"source": item.source.to_data(), "own": own, "result": result, "again": item.again}


def _read(path: Path, state: State) -> None:
    """A line that cannot be read costs only itself, and the file is then kept as it was."""
    contents, is_damaged = path.read_bytes(), False
    numbered: dict[int, Settings] = {}
    for line in contents.splitlines():
        try:
            record = json.loads(line)
            if "version" in record:
                stored = record["settings"]
                state.settings = Settings(
                    **_from_version_1(stored) if record["version"] == 1 else stored
                )
                state.version = record["version"]
            elif "number" in record:
                numbered[record["number"]] = Settings(**record["settings"])
            else:
                source, stored = Source.from_data(record["source"]), record["result"]
                own = _own(record.get("own", {}), state.settings)
                result = None if stored is None else _result(source, stored, numbered)
                if result and state.version == 1:
                    result = _with_likely_settings(result, state.settings)
                state.items.append(Item(source, own, result, bool(record["again"])))
        except _DAMAGE:
            is_damaged = True
    if is_damaged:
        kept = path.with_name(f"damaged-{time.time_ns()}.jsonl")
        kept.write_bytes(contents)
        state.damaged.append(kept)


def _from_version_1(settings: dict[str, Any]) -> dict[str, Any]:
    """Its default model was `standard`, and the names of the newer ones were free for users'."""
    name = settings.get("model", "standard")
    if name in ("auto", "restore", "pixels"):
        name = next((m.name for m in list_models() if m.path and m.path.stem == name), name)
    return settings | {"model": name}


def _with_likely_settings(result: Result, settings: Settings) -> Result:
    """Version 1 kept only the window's last settings. They count if they give the result's size."""
    fits = result.source_size and target_size(result.source_size, settings) == result.output_size
    return replace(result, settings=settings) if fits else result


def _own(stored: dict[str, Any], shared: Settings) -> Options:
    if not stored:
        return ()
    checked = replace(shared, **stored)
    return tuple((name, getattr(checked, name)) for name in sorted(stored.keys() & OPTIONS))


def _result(source: Source, stored: dict[str, Any], numbered: dict[int, Settings]) -> Result:
    if stored["status"] not in ("done", "skipped", "failed"):
        raise ValueError("unknown status")
    sizes = [stored[name] for name in ("source_size", "output_size")]
    source_size, output_size = (size and (int(size[0]), int(size[1])) for size in sizes)
    model, denoise, file_bytes = map(stored.get, ("model", "denoise", "bytes"))
    return Result(
        source.path,
        stored["output"] and Path(stored["output"]),
        stored["status"],
        stored["reason"] and str(stored["reason"]),
        tuple(map(str, stored["notes"])),
        float(stored["seconds"]),
        source_size=source_size,
        output_size=output_size,
        model=model and str(model),
        denoise=denoise and float(denoise),
        bytes=file_bytes and int(file_bytes),
        settings=numbered.get(stored.get("settings", -1)),
    )
