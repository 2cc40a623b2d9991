"""The decisions on the way to an NVIDIA card, which need no card to be checked."""

import os

import pytest

from neural_enlarge.engines.devices.discovery import open_engine
from neural_enlarge.engines.engine import Device, OutOfMemory
from neural_enlarge.engines.self_test import chart
from neural_enlarge.engines.tensorflow import engine as tensorflow_engine
from neural_enlarge.engines.tensorflow.quiet_import import tf
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.library.library import load_model
from tests.engines.fake_drivers import install
from tests.engines.networks import NETWORKS

pytestmark = pytest.mark.usefixtures("on_tensorflow")


@pytest.mark.parametrize(
    "device, cuda, cudnn, expected",
    [
        ("auto", "crashes", True, "-1"),
        ("auto", ["crashes"], True, "-1"),
        ("auto", ["works"], False, "0"),
        ("cpu", "crashes", True, "-1"),
        ("cpu", ["works"], True, "0"),
    ],
)
def test_only_cuda_that_crashed_is_hidden_from_the_processors_engine(
    monkeypatch, device, cuda, cudnn, expected
):
    install(monkeypatch, cuda=cuda, cudnn=cudnn)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(
        tensorflow_engine, "TensorFlowEngine", lambda *_: os.environ["CUDA_VISIBLE_DEVICES"]
    )
    assert open_engine(device) == expected
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "0"


def test_a_cards_tiles_are_sized_to_the_memory_that_its_driver_tells(monkeypatch):
    install(monkeypatch, cuda=["works"])
    monkeypatch.setattr(tensorflow_engine, "device_name", lambda _: "/CPU:0")
    network = load_model("standard").networks[4]
    small = open_engine("cuda:0")
    large = tensorflow_engine.TensorFlowEngine(small.device, 8 * 2**30)
    assert (small.tile_side(network), small.tiles_at_once(network)) == (256, 1)
    assert (large.tile_side(network), large.tiles_at_once(network)) == (512, 2)


def test_every_card_grows_its_memory_and_tf32_is_off(monkeypatch):
    growing = {}
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: ["first", "second"])
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", growing.__setitem__)
    tf.config.experimental.enable_tensor_float_32_execution(True)
    tensorflow_engine._prepare_gpus.cache_clear()
    open_engine("cpu")
    assert growing == {"first": True, "second": True}
    assert not tf.config.experimental.tensor_float_32_execution_enabled()


def test_a_card_that_tensorflow_lacks_is_not_replaced_by_the_processor():
    with pytest.raises(DeviceError, match="cuda:99"):
        tensorflow_engine.TensorFlowEngine(Device("cuda:99", "a card"))


def test_a_card_keeps_the_drivers_number_when_tensorflow_leaves_out_another(monkeypatch):
    only_second = [tf.config.PhysicalDevice("/physical_device:GPU:1", "GPU")]
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: only_second)
    assert tensorflow_engine.device_name(Device("cuda:1", "a card")) == "/GPU:0"


def test_a_cards_padded_float16_tiles_give_the_processors_picture(monkeypatch):
    expected = open_engine("cpu").run(NETWORKS["bundled 2x"], chart(50), 0, "deconv")
    monkeypatch.setattr(tensorflow_engine, "device_name", lambda _: "/CPU:0")
    card = tensorflow_engine.TensorFlowEngine(Device("cuda:0", "a card"))
    result = card.run(NETWORKS["bundled 2x"], chart(50), 0, "deconv")
    assert result.shape == expected.shape
    assert abs(result - expected.astype(float)).mean() < 0.5


@pytest.mark.parametrize(
    "error",
    [
        tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor"),
        tf.errors.NotFoundError(None, None, "No algorithm worked!  Error messages: ..."),
    ],
)
def test_exhausted_memory_asks_for_a_smaller_tile(monkeypatch, error):
    def exhausted(*_):
        raise error

    monkeypatch.setattr(tensorflow_engine, "run_network", exhausted)
    with pytest.raises(OutOfMemory):
        open_engine("cpu").run(NETWORKS["bundled 2x"], chart(16), 0, "deconv")
