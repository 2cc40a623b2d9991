from pathlib import Path

import pytest

from neural_enlarge.batch.events import Result
from neural_enlarge.batch.progress.meter import Meter


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def test_rates_and_time_left_leave_out_start_up_and_pauses():
    clock = Clock()
    meter = Meter(clock)
    meter.estimated_seconds = 99
    meter.expect(40_000_000)
    assert meter.progress("working", "deconv", 1).seconds_left == 99

    clock.now += 30
    meter.set_working(True)
    meter.begin(Path("a"), 20_000_000)
    clock.now += 2
    meter.current_fraction = 0.5
    progress = meter.progress("working", "deconv", 1)
    assert (progress.megapixels_per_second, progress.fraction) == (5, 0.25)
    assert progress.seconds_left == 6

    meter.set_working(False)
    clock.now += 1000
    assert meter.progress("paused", "deconv", 1).megapixels_per_second == 0
    meter.set_working(True)
    clock.now += 2
    meter.end(succeeded=True)
    result = Result(Path("a"), Path("b"), "done", network_seconds=2, subpixel="deconv")
    meter.count(result, 20_000_000)
    progress = meter.progress("working", "deconv", 1)
    assert (progress.seconds_left, progress.pictures_per_minute) == (4, 15)
    assert progress.by_subpixel == {"deconv": 10}
    assert (meter.summary("cpu").seconds, meter.summary("cpu").megapixels_per_second) == (1034, 5)


def test_the_live_rate_follows_a_change_of_speed():
    clock = Clock()
    meter = Meter(clock)
    meter.expect(10**9)
    meter.set_working(True)
    meter.begin(Path("a"), 10**9)
    for step in [0.01] * 20 + [0.001] * 6:
        clock.now += 1
        meter.current_fraction += step
        progress = meter.progress("working", "deconv", 1)
    assert progress.megapixels_per_second == pytest.approx(1)


def test_a_failed_picture_leaves_the_work_ahead():
    meter = Meter(Clock())
    meter.expect(100)
    meter.begin(Path("a"), 100)
    meter.current_fraction = 0.25
    meter.end(succeeded=False)
    assert meter.progress("working", "deconv", 1).fraction == 1
