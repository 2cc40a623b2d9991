"""Work that is started now and fetched later, so that the next piece can start meanwhile."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

T = TypeVar("T")
Pending = Callable[[], np.ndarray]  # waits for the pixels


def one_ahead(items: Iterable[T], start: Callable[[T], Pending]) -> Iterator[tuple[T, np.ndarray]]:
    """Each item with its result. The next is started before each is waited for."""
    started: deque[tuple[T, Pending]] = deque()
    for item in items:
        started.append((item, start(item)))
        if len(started) > 1:
            earlier, result = started.popleft()
            yield earlier, result()
    for last, result in started:
        yield last, result()
