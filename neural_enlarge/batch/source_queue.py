"""Lets sources into a batch, so that no file is in it twice at a time."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path

from neural_enlarge.batch.planning.sources import Source
from neural_enlarge.batch.watch import Watcher


class Intake:
    """True while any source has yet to end."""

    def __init__(self) -> None:
        self._active: dict[Path, Source] = {}
        self._repeats: dict[Path, Source] = {}  # given again while active
        self._returned: list[Source] = []
        self._found: deque[Source] = deque()
        self._watcher: Watcher | None = None

    def __bool__(self) -> bool:
        return bool(self._active or self._returned)

    @property
    def is_waiting_for_files(self) -> bool:
        return self._watcher is not None and not self

    def watch(self, folders: Sequence[Path], output: Path | None, known: list[Source]) -> None:
        self._watcher = Watcher(folders, output, known, self._found.extend)

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def take_found(self) -> list[Source]:
        """What has arrived in the watched folders."""
        if self._watcher and self._watcher.error:
            raise self._watcher.error
        return [self._found.popleft() for _ in range(len(self._found))]

    def admit(self, sources: list[Source]) -> list[Source]:
        """Those to plan now. One that is in the batch already comes again once it has ended."""
        admitted = []
        sources, self._returned = self._returned + sources, []
        for source in sources:
            if source.path in self._active:
                self._repeats[source.path] = source
            else:
                self._active[source.path] = source
                admitted.append(source)
        return admitted

    def readmit(self, source: Source) -> None:
        del self._active[source.path]
        self._returned.append(self._repeats.pop(source.path, source))

    def release(self, path: Path, maybe_unfinished: bool) -> bool:
        """False if the failure does not count yet, because the file will be tried again."""
        source = self._active.pop(path)
        if repeat := self._repeats.pop(path, None):
            self._returned.append(repeat)
        return not (maybe_unfinished and self._watcher and self._watcher.postpone(source))
