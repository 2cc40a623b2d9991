"""Timing rival methods fairly."""

import gc
import itertools
import statistics
import time
from collections.abc import Callable, Mapping

from neural_enlarge.comparison.report import Timing

MOST_ROUNDS = 200


def race[T](
    methods: Mapping[str, Callable[[], T]],
    fewest_rounds: int,
    seconds: float,
    inspect: Callable[[str, T], object] = lambda name, result: None,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, Timing]:
    """Time each method's first call, then rounds in which they take turns, for about `seconds`.

    The first call is the warm-up. Its result goes to `inspect`, outside the timing.
    """

    def timed(name: str) -> tuple[float, T]:
        start = clock()
        result = methods[name]()
        return clock() - start, result

    first_calls = {}
    for name in methods:
        first_calls[name], result = timed(name)
        inspect(name, result)
        del result
    gc.collect()  # or the garbage of graph building is collected during somebody's turn

    # Every order in turn, so that no method always runs in the wake of the same rival.
    orders = itertools.cycle(itertools.permutations(methods))
    runs: dict[str, list[float]] = {name: [] for name in methods}
    end = clock() + seconds
    for number in range(MOST_ROUNDS):
        if number >= fewest_rounds and clock() >= end:
            break
        for name in next(orders):
            runs[name].append(timed(name)[0])
    return {name: _summary(first_calls[name], runs[name]) for name in methods}


def _summary(first_call: float, runs: list[float]) -> Timing:
    lower, median, upper = statistics.quantiles(runs, n=4, method="inclusive")
    return Timing(first_call, median, upper - lower, len(runs))
