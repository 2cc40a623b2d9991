"""The whole comparison, for the window and the command line alike."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

import psutil

from neural_enlarge.comparison.cases import Case, case_label, layer_cases
from neural_enlarge.comparison.layer_table import memory_needed, time_layer
from neural_enlarge.comparison.report import Report
from neural_enlarge.comparison.whole_picture import time_picture
from neural_enlarge.engines.child_process import Child, ChildCrashed
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.errors import OutOfMemory
from neural_enlarge.engines.listing import tensorflow_device
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.errors import DeviceError
from neural_enlarge.locations import resource
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.settings import Settings

Progress = Callable[[float, str], object]  # the fraction of rows done, and the row being measured


def compare(
    picture: Picture | None = None,
    settings: Settings | None = None,
    *,
    quick: bool = False,
    enlarger: Enlarger | None = None,
    on_progress: Progress = lambda fraction, label: None,
) -> Iterator[Report]:
    """Yield the report so far after each row: first the picture, then each layer case.

    The picture is the bundled sample if none is given. Of `settings`, the model, scale and device
    count. `on_progress` is called many times a second, and may raise to cancel.
    """
    settings = settings or Settings()
    picture = picture or read_picture(resource("sample.jpg"))
    cases = layer_cases(quick)
    on_tile = functools.partial(on_progress, 0.0, "whole picture")
    on_tile()
    image = time_picture(picture, settings, enlarger or Enlarger(), quick, on_tile)
    device = tensorflow_device(settings.device)
    report = Report(device.id, device.name, image)
    yield report

    def on_wait(done: int) -> None:
        on_progress((1 + done) / (1 + len(cases)), case_label(*cases[done]))

    yield from add_layers(report, device, cases, on_wait)


def add_layers(
    report: Report, device: Device, cases: list[Case], on_wait: Callable[[int], object]
) -> Iterator[Report]:
    """Time the cases in a child process, which can be stopped in the middle of building a graph."""
    child = Child()
    try:
        for done, case in enumerate(cases):
            is_small = case in layer_cases(quick=True)
            if not is_small:
                child.close()  # TensorFlow never gives the memory of earlier cases back
            try:
                if (needed := memory_needed(*case)) > psutil.virtual_memory().available:
                    raise OutOfMemory(f"needs {needed / 2**30:.1f} GB of free memory")
                child = child if child.is_open else Child()
                wait = functools.partial(on_wait, done)
                row = child.call(time_layer, device, *case, on_wait=wait)
                report = replace(report, layers=(*report.layers, row))
            except (OutOfMemory, ChildCrashed) as error:
                report = replace(report, skipped=(*report.skipped, f"{case_label(*case)} {error}"))
            except DeviceError as error:
                raise DeviceError(f"the layer table {error}") from None
            yield report
    finally:
        child.close()
