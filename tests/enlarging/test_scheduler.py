"""Priorities and cancelling, with the real model held at a gate."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from neural_enlarge.cancellation import Cancelled, CancelToken
from neural_enlarge.enlarging.scheduler import Priority, TileGroup
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings
from tests.enlarging.frames import frame
from tests.enlarging.models import intercept

PICTURE = Picture((frame(300, 8),))
FAST = Settings(model="fast")


@pytest.fixture
def gate():
    opened = threading.Event()
    yield opened
    opened.set()


def group(priority):
    return TileGroup(priority, None, lambda: None)


def occupy(gate, concurrency):
    """Start a tile that runs until the gate opens."""
    running = threading.Event()
    result = group(Priority.BATCH).start(
        "card", concurrency, lambda: running.set() or gate.wait(30)
    )
    assert running.wait(30)
    return result


def test_urgent_tiles_go_first_and_equal_ones_in_order(gate):
    occupy(gate, 1)
    order, queued = [], list(enumerate([2, 1, 0, 2, 0]))
    results = [group(Priority(p)).start("card", 1, lambda n=n: order.append(n)) for n, p in queued]
    gate.set()
    for result in results:
        result()
    assert order == [2, 4, 1, 0, 3]


def test_a_tile_that_needs_the_whole_device_waits_for_light_ones(gate):
    occupy(gate, 2)
    assert group(Priority.BATCH).start("card", 2, gate.is_set)() is False
    heavy = TileGroup(Priority.PREVIEW, None, on_wait=gate.set).start("card", 1, gate.is_set)
    assert heavy() is True


def test_a_busy_device_holds_up_no_other(gate):
    occupy(gate, 1)
    assert group(Priority.BATCH).start("other card", 1, gate.is_set)() is False


@pytest.mark.parametrize("concurrency", [1, 2])
def test_cancelling_leaves_a_hung_tile_and_drops_the_queued(
    monkeypatch, enlarger, gate, concurrency
):
    run_tiles, parent = [], CancelToken()

    def run(model, tile, level):
        run_tiles.append(tile)
        if len(run_tiles) == concurrency:
            parent.cancel()
        gate.wait(30)
        return model.run(tile, level, "deconv")

    intercept(monkeypatch, run, tile_side=32, concurrency=concurrency)
    with pytest.raises(Cancelled):
        enlarger.enlarge(PICTURE, FAST, cancel=CancelToken(parent))
    gate.set()
    enlarger.enlarge(Picture((frame(8, 8),)), FAST)
    assert len(run_tiles) == concurrency + 1


@pytest.mark.parametrize("options", [{"model": "pixels"}, {"strength": 0}], ids=str)
def test_work_without_a_network_can_be_cancelled(enlarger, options):
    token = CancelToken()
    with pytest.raises(Cancelled):
        enlarger.enlarge(PICTURE, Settings(8, **options), lambda _: token.cancel(), cancel=token)


def test_a_preview_goes_before_the_queued_tiles_of_a_batch(monkeypatch, enlarger, gate):
    heights, running = [], threading.Event()

    def run(model, tile, level):
        heights.append(len(tile))
        running.set()
        gate.wait(30)
        return model.run(tile, level, "deconv")

    def open_once_queued(group, *arguments, start=TileGroup.start):
        result = start(group, *arguments)
        if threading.current_thread() is threading.main_thread():
            gate.set()
        return result

    intercept(monkeypatch, run, tile_side=32, shape_step=1, concurrency=1)
    monkeypatch.setattr(TileGroup, "start", open_once_queued)
    with ThreadPoolExecutor(1) as batch:
        batch.submit(enlarger.enlarge, PICTURE, FAST)
        assert running.wait(30)
        enlarger.region(Picture((frame(32, 32),)), FAST, (0, 0, 64, 64))
    assert len(heights) == 11
    assert np.argmax(heights) == 1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_previews_go_on_while_a_batch_is_paused(enlarger, dtype):
    picture = Picture((frame(300, 8, 3, dtype),))
    settings, previews = Settings(model="fast", device="cpu"), []
    with ThreadPoolExecutor(1) as other_thread:

        def pause(fraction):
            preview = other_thread.submit(enlarger.region, picture, settings, (0, 0, 600, 16))
            previews.append(preview.result(30))

        result = enlarger.enlarge(picture, settings, pause)
    np.testing.assert_array_equal(previews[-1], result.frames[0])
