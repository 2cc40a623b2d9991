"""Progress, and devices that fail. A failing device is the real model with a fault added."""

import numpy as np
import pytest

from neural_enlarge import api
from neural_enlarge.engines.errors import OutOfMemory, WrongResult
from neural_enlarge.enlarging.enlarger import Enlarger
from neural_enlarge.errors import DeviceError, ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.model_file import network_to_bytes
from neural_enlarge.pictures.notes import DeviceNote
from neural_enlarge.pictures.picture import Picture
from neural_enlarge.settings import Settings
from tests.enlarging.frames import difference, frame
from tests.enlarging.models import intercept

PICTURE = Picture((frame(200, 120),))


def twice_on_faulty_card(monkeypatch, run):
    intercept(monkeypatch, run, tile_side=128, concurrency=1)
    enlarger, settings = Enlarger(), Settings(model="fast", denoise=0)
    return [enlarger.enlarge(PICTURE, settings) for _ in range(2)][-1]


def raising(error, calls):
    def run(model, tile, level):
        calls.append(tile)
        raise error

    return run


def test_out_of_memory_halves_the_tile_and_stays_on_the_device(monkeypatch, bigger):
    def run(model, tile, level):
        if max(tile.shape) > 100:
            raise OutOfMemory("Test card ran out of memory")
        return model.run(tile, level, "deconv")

    result = twice_on_faulty_card(monkeypatch, run)
    assert result.notes == ()
    assert difference(result.frames[0], bigger(PICTURE.frames[0])) <= 1


@pytest.mark.parametrize("error", [OutOfMemory("no room"), WrongResult("not numbers")])
def test_what_a_gpu_cannot_do_is_redone_on_the_processor_and_noted(monkeypatch, bigger, error):
    result = twice_on_faulty_card(monkeypatch, raising(error, []))
    assert result.notes == (f"{error}, so this was redone on the processor",)
    assert isinstance(result.notes[0], DeviceNote)
    np.testing.assert_array_equal(result.frames[0], bigger(PICTURE.frames[0]))


def test_a_gpu_that_hung_is_not_waited_for_again(monkeypatch):
    calls = []
    result = twice_on_faulty_card(monkeypatch, raising(DeviceError("it gave no answer"), calls))
    assert "gave no answer" in result.notes[0]
    assert len(calls) == 1


def test_a_device_that_is_not_there_is_an_error(bigger):
    with pytest.raises(DeviceError, match="cuda:7"):
        bigger(frame(8, 8), device="cuda:7")


def test_the_api_warns_when_a_picture_leaves_the_gpu(monkeypatch):
    intercept(monkeypatch, raising(WrongResult("Test card gave a blank result"), []))
    with pytest.warns(RuntimeWarning, match="blank result, so this was redone on the processor"):
        api.enlarge(PICTURE.frames[0], model="fast")


@pytest.mark.usefixtures("on_each_backend")
def test_values_that_are_not_numbers_are_never_a_result(bigger, tmp_path):
    huge = [L.Affine((index,), np.float32([1e3]), np.float32([0])) for index in range(16)]
    model = tmp_path / "overflowing.safetensors"
    model.write_bytes(network_to_bytes(Network(tuple(huge), "zeros")))
    with pytest.raises(ModelError, match=r"overflowing.safetensors.*not numbers"):
        bigger(frame(8, 8), scale=1, model=model, seamless=True)


@pytest.mark.parametrize(
    "options",
    [{}, {"strength": 0}, {"model": "pixels"}, {"size": "3000x40", "fit": "crop"}],
    ids=str,
)
def test_progress_rises_from_0_towards_1(enlarger, options):
    picture, fractions = Picture((frame(1100, 30), frame(200, 20))), []
    settings = Settings(**{"model": "fast", "device": "cpu", **options})
    enlarger.enlarge(picture, settings, fractions.append)
    assert len(set(fractions)) > 2
    assert fractions == sorted(fractions)
    assert fractions[0] == 0 and 0.5 < fractions[-1] <= 1
