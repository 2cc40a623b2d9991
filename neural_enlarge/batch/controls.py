"""What other threads may do to a running batch."""

import dataclasses
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from neural_enlarge.batch.source import Source
from neural_enlarge.cancellation import CancelToken
from neural_enlarge.settings import Settings


class Add(NamedTuple):
    sources: list[Source]
    settings: Settings | None
    again: bool


class Remove(NamedTuple):
    paths: set[Path]


class Watch(NamedTuple):
    folder: Path


class Resolve(NamedTuple):
    answer: Literal["keep", "replace"]


Command = Add | Remove | Watch | Resolve


class Controls:
    """Every method returns at once, on any thread. The batch obeys before its next tile."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.paused = False
        self.cancel = CancelToken()
        self.news = threading.Event()  # set when the batch's thread has something to do
        self._commands: list[Command] = []
        self._accepting = True
        self._lock = threading.Lock()

    @property
    def stopped(self) -> bool:
        return self.cancel.cancelled

    def add(
        self, sources: Iterable[Source], settings: Settings | None = None, again: bool = False
    ) -> bool:
        """Queue more sources. False if the batch has ended, and they need a new one.

        They may have `settings` of their own. A source that is in the batch already starts afresh
        if these differ, or with `again`.
        """
        return self._send(Add(list(sources), settings, again))

    def remove(self, sources: Iterable[Source]) -> None:
        """Drop these sources, begun or not. They get no result."""
        self._send(Remove({source.path for source in sources}))

    def watch(self, folder: Path) -> bool:
        """Add the folder's pictures, now and later, until stopped. False if the batch has ended."""
        return self._send(Watch(folder))

    def resolve(self, answer: Literal["keep", "replace"]) -> None:
        """Answer an `InTheWay` event, for the rest of the batch."""
        self._send(Resolve(answer))

    def pause(self) -> None:
        self.paused = True
        self.news.set()

    def resume(self) -> None:
        self.paused = False
        self.news.set()

    def stop(self) -> None:
        """End the iteration. Unfinished pictures get no result and leave no file."""
        self.cancel.cancel()
        self.news.set()

    def set_subpixel(self, subpixel: str) -> None:
        """Use this sub-pixel path from the next picture on, whatever its own settings say."""
        self.settings = dataclasses.replace(self.settings, subpixel=subpixel)

    def _send(self, command: Command) -> bool:
        with self._lock:
            if accepted := self._accepting and not self.stopped:
                self._commands.append(command)
        self.news.set()
        return accepted

    def _take_commands(self, close_if_none: bool) -> list[Command]:
        with self._lock:
            commands, self._commands = self._commands, []
            self._accepting = bool(commands) or not close_if_none
        return commands
