"""Work that is started now and fetched later, so that the next piece can start meanwhile."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

import numpy as np

Pending = Callable[[], np.ndarray]  # waits for the pixels


def prefetched[T, R](
    items: Iterable[T], start: Callable[[T], Callable[[], R]], at_once: int = 2
) -> Iterator[tuple[T, R]]:
    """Each item with its result, in order. Later ones are started before each is waited for."""
    started: deque[tuple[T, Callable[[], R]]] = deque()
    for item in items:
        started.append((item, start(item)))
        if len(started) >= at_once:
            earlier, result = started.popleft()
            yield earlier, result()
    for last, result in started:
        yield last, result()
