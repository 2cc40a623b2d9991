"""Progress, and devices that fail. A failing device is the real engine with a fault added."""

import threading

import numpy as np
import pytest

from neural_enlarge import api
from neural_enlarge.engines.child_process import ChildHung
from neural_enlarge.engines.devices.discovery import open_engine
from neural_enlarge.engines.engine import Device, OutOfMemory, WrongResult
from neural_enlarge.engines.tensorflow.engine import TensorFlowEngine
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.errors import PictureError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.model_file import network_to_bytes
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings
from tests.enlarging.frames import difference, frame

PICTURE = Picture((frame(200, 120),))


def faulty_enlarger(monkeypatch, fault):
    monkeypatch.setenv("NEURAL_ENLARGE_CPU_ENGINE", "tensorflow")  # whose tiles are a GPU's size
    gpu = open_engine("cpu")
    gpu.device, sound = Device("cuda:0", "Test card"), gpu.run
    gpu.run = lambda network, tile, *rest: fault(tile, sound(network, tile, *rest))
    opener = "neural_enlarge.enlarging.enlarger.open_engine"
    monkeypatch.setattr(opener, lambda name: gpu if name == "auto" else open_engine(name))
    return Enlarger()


def on_the_processor():
    """Call it after `faulty_enlarger`, so that both use one engine and one precision."""
    return Enlarger().enlarge(PICTURE, Settings(model="fast", device="cpu")).frames[0]


def on_faulty_gpu(monkeypatch, fault):
    enlarger = faulty_enlarger(monkeypatch, fault)
    return [enlarger.enlarge(PICTURE, Settings(model="fast")) for _ in range(2)][-1]


def test_out_of_memory_halves_the_tile_and_stays_on_the_device(monkeypatch):
    def fault(tile, result):
        if max(tile.shape) > 100:
            raise OutOfMemory("Test card ran out of memory")
        return result

    result = on_faulty_gpu(monkeypatch, fault)
    assert result.notes == ()
    assert difference(result.frames[0], on_the_processor()) <= 1


@pytest.mark.parametrize("error", [OutOfMemory("no room"), WrongResult("not numbers"), None])
def test_what_a_gpu_cannot_do_is_redone_on_the_processor_and_noted(monkeypatch, error):
    def fault(tile, result):
        if error:
            raise error
        return np.zeros_like(result)

    result = on_faulty_gpu(monkeypatch, fault)
    cause = error or "Test card gave a blank result"
    assert result.notes == (f"{cause}, so this was redone on the processor",)
    np.testing.assert_array_equal(result.frames[0], on_the_processor())


def test_a_gpu_that_hung_is_not_waited_for_again(monkeypatch):
    calls = []

    def fault(tile, result):
        calls.append(tile)
        raise ChildHung("Test card gave no answer")

    assert "gave no answer" in on_faulty_gpu(monkeypatch, fault).notes[0]
    assert len(calls) == 1


@pytest.mark.parametrize("at_once", [1, 2])
def test_stopping_does_not_wait_for_a_tile_that_hangs(monkeypatch, at_once):
    hangs, released = threading.Event(), threading.Event()

    def fault(tile, result):
        hangs.set()
        released.wait(30)
        hangs.clear()
        return result

    def stop_once_it_hangs(fraction):
        if hangs.is_set():
            raise InterruptedError

    enlarger = faulty_enlarger(monkeypatch, fault)
    monkeypatch.setattr(TensorFlowEngine, "tiles_at_once", lambda *_: at_once)
    with pytest.raises(InterruptedError):
        enlarger.enlarge(PICTURE, Settings(model="fast"), stop_once_it_hangs)
    assert hangs.is_set()
    released.set()


def test_the_waiting_tiles_of_cancelled_previews_are_never_run(monkeypatch):
    released, widths = threading.Event(), []

    def fault(tile, result):
        widths.append(tile.shape[1])
        released.wait(30)
        return result

    def cancel_while_waiting(fraction):
        if fraction in seen and len(widths) == 2:
            raise InterruptedError
        seen.append(fraction)

    enlarger, settings = faulty_enlarger(monkeypatch, fault), Settings(model="fast")
    for _ in range(3):
        seen = []
        with pytest.raises(InterruptedError):
            enlarger.enlarge(Picture((frame(700, 8),)), settings, cancel_while_waiting)
    released.set()
    enlarger.enlarge(PICTURE, settings)
    assert len(widths) == 3


def test_the_api_warns_when_a_picture_leaves_the_gpu(monkeypatch):
    enlarger = faulty_enlarger(monkeypatch, lambda tile, result: np.zeros_like(result))
    monkeypatch.setattr(api, "_enlarger", enlarger)
    with pytest.warns(RuntimeWarning, match="blank result, so this was redone on the processor"):
        api.enlarge(PICTURE.frames[0], model="fast")


def test_values_that_are_not_numbers_are_never_a_result(bigger, tmp_path):
    huge = [L.Affine((index,), np.float32([1e30]), np.float32([0])) for index in range(2)]
    model = tmp_path / "overflowing.safetensors"
    model.write_bytes(network_to_bytes(Network(tuple(huge), "zeros")))
    with pytest.raises(PictureError, match="not numbers"):
        bigger(frame(8, 8), scale=1, model=model, seamless=True)


@pytest.mark.parametrize("strength", [0, 1])
def test_progress_rises_and_a_preview_may_cut_in(enlarger, strength):
    picture = Picture((frame(1100, 30), frame(20, 20)))
    settings = Settings(model="fast", strength=strength)
    fractions, previews = [], []

    def on_tile(fraction):
        fractions.append(fraction)
        previews.append(enlarger.region(picture, settings, (0, 0, 40, 40), frame=1))

    result = enlarger.enlarge(picture, settings, on_tile)
    assert len(set(fractions)) > 2
    assert fractions == sorted(fractions)
    assert fractions[0] == 0 and fractions[-1] <= 1
    np.testing.assert_array_equal(previews[0], result.frames[1])
