"""The queue: its pictures, their settings, and how each one ended."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from neural_enlarge.batch.events import Result
from neural_enlarge.gui.common.option_titles import SIZE_AND_FIT
from neural_enlarge.gui.queue.item import Item, Options
from neural_enlarge.options import Affects
from neural_enlarge.settings import Settings, options_affecting

ALWAYS_SHARED = options_affecting(Affects.SPEED)


class Queue(QObject):
    """Each source file is in it once."""

    added = Signal(object)  # a list of the items that are new to it
    removed = Signal(object)  # a list of items
    edited = Signal()  # after either, and when pictures wait again or get other settings
    progressed = Signal()  # results have come, or a picture has got further

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = Settings()  # shared by all pictures, under each one's own options
        self.by_path: dict[Path, Item] = {}
        self.counts: Counter[str] = Counter()  # by tag
        self.revision = 0  # rises with every change that is worth saving
        self.started: dict[Path, Settings] = {}  # what the running batch has, and with what
        self.working: dict[Path, float] = {}  # how far each picture is that has been begun
        self._merged: dict[Options, Settings] = {(): self.settings}
        self._compared: dict[tuple[int, Options], tuple[bool, Settings]] = {}

    @property
    def items(self) -> list[Item]:
        return list(self.by_path.values())

    def with_status(self, *statuses: str) -> list[Item]:
        return [item for item in self.by_path.values() if item.tags[0] in statuses]

    def settings_for(self, item: Item) -> Settings:
        if item.own not in self._merged:
            self._merged[item.own] = replace(self.settings, **dict(item.own))
        return self._merged[item.own]

    def as_shown(self, item: Item) -> Item:
        """Without the result that is being made anew. It is back if the run is stopped."""
        return replace(item, result=None) if item.result and item.path in self.started else item

    def by_settings(self, items: Iterable[Item]) -> list[tuple[Settings, list[Item]]]:
        groups: dict[Options, list[Item]] = {}
        for item in items:
            groups.setdefault(item.own, []).append(item)
        return [(self.settings_for(group[0]), group) for group in groups.values()]

    def is_outdated(self, item: Item) -> bool:
        """Whether its saved file was made with other settings than it has now."""
        if not (item.result and item.result.output and (made_with := item.result.settings)):
            return False
        if (key := (id(made_with), item.own)) not in self._compared:  # thousands share one
            differ = made_with.for_result() != self.settings_for(item).for_result()
            self._compared[key] = differ, made_with  # kept, so that its id stays its own
        return self._compared[key][0]

    def add(self, items: Iterable[Item]) -> None:
        """One that is here already takes the place of its older self, whose options it keeps."""
        new = []
        for item in items:
            if (old := self.by_path.get(item.path)) is None:
                new.append(item)
            else:
                item.own = old.own
            self._put(item)
        if new:
            self.added.emit(new)
        self.edited.emit()

    def wait_again(self, items: Iterable[Item]) -> None:
        """Finished ones, to be made anew even if their results are up to date."""
        self.add([Item(item.source, again=True) for item in items if item.result])

    def remove(self, items: Collection[Item]) -> None:
        for item in items:
            self._count(self.by_path.pop(item.path), -1)
        self.revision += 1
        self.removed.emit(items)
        self.edited.emit()

    def change_settings(self, options: Mapping[str, Any], only: Collection[Item] = ()) -> None:
        """For all pictures, or for `only` these. On a SettingsError nothing has changed."""
        shared = {name: options[name] for name in options if not only or name in ALWAYS_SHARED}
        settings = replace(self.settings, **shared)
        new_own = {own: _own(settings, dict(own) | dict(options)) for own in _owns(only)}
        merged = {own: replace(settings, **dict(own)) for own in _owns(self.by_path.values())}
        self.settings, self._merged, self._compared = settings, merged, {}
        for item in only:
            item.own = new_own[item.own]
        self.revision += 1
        self.edited.emit()

    def reset_own(self, items: Iterable[Item]) -> None:
        for item in items:
            item.own = ()
        self.revision += 1
        self.edited.emit()

    def forget_model(self, name: str) -> None:
        """Pictures that were to get it go back to the shared model, or else the default."""
        if self.settings.model == name:
            self.change_settings({"model": Settings.model})
        if users := [item for item in self.by_path.values() if ("model", name) in item.own]:
            self.change_settings({"model": self.settings.model}, users)

    def record(self, result: Result) -> Item:
        """Views hear of it with the next `show_working`, so that a flood of results is cheap."""
        self.working.pop(result.source, None)
        self.started.pop(result.source, None)
        old = self.by_path[result.source]
        item = Item(old.source, old.own, result)
        if old.result and result.status == "skipped" and result.output == old.output:
            self._put(Item(old.source, old.own, replace(old.result, settings=result.settings)))
        else:
            self._put(item)
        return item

    def show_working(self, path: Path | None, fraction: float) -> None:
        """Those begun earlier are through the network, and being written."""
        working = dict.fromkeys(self.working, 1.0) | ({path: fraction} if path else {})
        self.working = {path: working[path] for path in working if path in self.started}
        self.progressed.emit()

    def show_idle(self) -> None:
        self.started, self.working = {}, {}
        self.progressed.emit()

    def _put(self, item: Item) -> None:
        if old := self.by_path.get(item.path):
            self._count(old, -1)
        self._count(item, 1)
        self.by_path[item.path] = item
        self.revision += 1

    def _count(self, item: Item, step: int) -> None:
        for tag in item.tags:
            self.counts[tag] += step


def _owns(items: Iterable[Item]) -> set[Options]:
    return {item.own for item in items}


def _own(shared: Settings, options: Mapping[str, Any]) -> Options:
    """Those of the options that differ from the shared settings."""
    wanted = replace(shared, **options)
    names = {name for name in options if getattr(wanted, name) != getattr(shared, name)}
    if names.intersection(SIZE_AND_FIT):
        names.update(SIZE_AND_FIT)
    return tuple((name, getattr(wanted, name)) for name in sorted(names))
