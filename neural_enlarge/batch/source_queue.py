"""The sources in a batch. No file is in it twice at a time."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

from neural_enlarge.batch.source import Request, Source
from neural_enlarge.batch.watch import Watcher
from neural_enlarge.settings import Settings


class SourceQueue:
    """True while any source has yet to end."""

    def __init__(self) -> None:
        self._unplanned: dict[Path, Request] = {}
        self._planned: dict[Path, Request] = {}
        self._repeats: dict[Path, Request] = {}  # given again while planned
        self._given: dict[Path, tuple[Source, Settings | None]] = {}  # with their own settings
        self._found: deque[Source] = deque()
        self._watcher: Watcher | None = None

    def __len__(self) -> int:
        return len(self._unplanned) + len(self._planned)

    @property
    def is_watching(self) -> bool:
        return self._watcher is not None

    def watch(self, folder: Path, output: Path | None) -> None:
        self._watcher = self._watcher or Watcher(output, self._found.extend)
        self._watcher.add(folder, [source for source, _ in self._given.values()])

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def take_found(self) -> list[tuple[Source, Settings | None]]:
        """What has arrived or changed in the watched folders, with any settings of its own."""
        if self._watcher and self._watcher.error:
            raise self._watcher.error
        found = [self._found.popleft() for _ in range(len(self._found))]
        return [(source, self._given.get(source.path, (source, None))[1]) for source in found]

    def add(self, request: Request, own_settings: Settings | None) -> bool:
        """One that is planned already comes again once it has ended. True if it should end now."""
        path = request.source.path
        self._given[path] = request.source, own_settings
        planned = self._planned.get(path)
        (self._repeats if planned else self._unplanned)[path] = request
        return planned is not None and (request.again or request.settings != planned.settings)

    def remove(self, paths: Iterable[Path]) -> None:
        """A planned one stays until it is released."""
        for path in paths:
            self._unplanned.pop(path, None)
            self._repeats.pop(path, None)

    def take_unplanned(self) -> list[Request]:
        requests, self._unplanned = self._unplanned, {}
        self._planned |= requests
        return list(requests.values())

    def plan_again(self, path: Path) -> None:
        self._unplanned[path] = self._repeats.pop(path, self._planned.pop(path))

    def release(self, path: Path, maybe_unfinished: bool = False) -> bool:
        """False if the failure does not count yet, because the file will be tried again."""
        source = self._planned.pop(path).source
        if repeat := self._repeats.pop(path, None):
            self._unplanned[path] = repeat
        return not (maybe_unfinished and self._watcher and self._watcher.postpone(source))
