"""The share of a batch that more cores, or a quicker device, cannot shorten."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import fronts

from neural_enlarge.batch import job
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.enlarging.enlarger import Enlarger


def processor_seconds(
    folder: Path, model: str, scale: int, is_pooled: bool, children_enlarge: bool, rounds: int
) -> tuple[float, float]:
    """In all, and the serial part: the medians, after a round to warm up.

    With photos, that part is the batch's own thread and the one that feeds the network. With a pool
    of processes it is all that the parent does outside the network, as that is mostly Python.
    """
    laps = []
    for _ in range(1 + rounds):
        feeding, network = [], []
        with ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory())
            for change in (
                patch.dict(os.environ, NEURAL_ENLARGE_DATA=f"{scratch}/data"),
                patch.object(job, "enlarge_pages", _timed(job.enlarge_pages, feeding)),
                patch.object(LoadedModel, "run", _timed(LoadedModel.run, network)),
                patch.object(Enlarger, "is_cheap_to_copy", return_value=children_enlarge),
            ):
                stack.enter_context(change)
            before = _clocks()
            fronts.python(folder, Path(scratch, "output"), model, (("scale", scale),))
            thread, process, children = (b - a for a, b in zip(before, _clocks(), strict=True))
        serial = process - sum(network) if is_pooled else thread + sum(feeding)
        laps.append((process + children, serial))
    total, serial = map(statistics.median, zip(*laps[1:], strict=True))
    return total, serial


def _clocks() -> tuple[float, float, float]:
    times = os.times()
    return time.thread_time(), time.process_time(), times.children_user + times.children_system


def _timed(function: Callable, seconds: list[float]) -> Callable:
    def timed(*arguments: object) -> object:
        began = time.thread_time()
        result = function(*arguments)
        seconds.append(time.thread_time() - began)
        return result

    return timed
