"""Times contenders side by side: each in a warm process of its own, in interleaved rounds."""

import multiprocessing
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple


class Contender(NamedTuple):
    function: Callable[..., object]  # of a source folder, an output folder and `arguments`
    arguments: tuple = ()


class Finish(NamedTuple):
    seconds: float  # the median
    spread: float  # from the fastest to the slowest round, over the median
    bytes_written: int


Processes = dict[str, ProcessPoolExecutor]


@contextmanager
def open_processes(names: Iterable[str]) -> Iterator[Processes]:
    """A process for each contender."""
    with ExitStack() as stack:
        context = multiprocessing.get_context("spawn")
        yield {name: stack.enter_context(ProcessPoolExecutor(1, context)) for name in names}


def race(
    folder: Path, contenders: dict[str, Contender], rounds: int, processes: Processes | None = None
) -> dict[str, Finish]:
    """New processes are warmed up on the first picture only. A function may return its own time."""
    laps: dict[str, list[tuple[float, int]]] = {name: [] for name in contenders}
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (warm_up := work / "first").mkdir()
        shutil.copy(min(folder.iterdir()), warm_up)
        if processes is None:
            processes = stack.enter_context(open_processes(contenders))
            for name, contender in contenders.items():
                processes[name].submit(_lap, contender, warm_up, work).result()
        for number in range(rounds):
            for name in list(contenders)[:: -1 if number % 2 else 1]:
                laps[name].append(
                    processes[name].submit(_lap, contenders[name], folder, work).result()
                )
    finishes = {}
    for name, results in laps.items():
        times = [seconds for seconds, _ in results]
        median = statistics.median(times)
        finishes[name] = Finish(median, (max(times) - min(times)) / median, results[0][1])
    return finishes


def _lap(contender: Contender, folder: Path, work: Path) -> tuple[float, int]:
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        os.environ["NEURAL_ENLARGE_DATA"] = f"{scratch}/data"
        output = Path(scratch, "output")
        began = time.perf_counter()
        own_time = contender.function(folder, output, *contender.arguments)
        seconds = own_time if isinstance(own_time, float) else time.perf_counter() - began
        return seconds, sum(path.stat().st_size for path in output.glob("*"))
