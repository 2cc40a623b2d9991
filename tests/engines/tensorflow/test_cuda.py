"""The decisions on the way to an NVIDIA card, which need no card to be checked."""

import os

import pytest

from neural_enlarge.engines import backends
from neural_enlarge.engines.checks import agreement_db, chart
from neural_enlarge.engines.devices.device import Device
from neural_enlarge.engines.errors import OutOfMemory
from neural_enlarge.engines.loading import everyday_spec, load
from neural_enlarge.engines.tensorflow import model
from neural_enlarge.engines.tensorflow.quiet_import import tf
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.library.library import load_model
from neural_enlarge.models.spec import ModelSpec
from tests.engines.networks import NETWORKS

SPEC = ModelSpec(NETWORKS["bundled 2x"])


def on_card(spec, number=0, memory_bytes=0):
    card = Device(f"cuda:{number}", "a card", memory_bytes=memory_bytes)
    return backends.backend_for(spec, card).load(spec, card, "float16")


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
    install, monkeypatch, device, cuda, cudnn, expected
):
    install(cuda=cuda, cudnn=cudnn)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(model, "device_name", lambda _: os.environ["CUDA_VISIBLE_DEVICES"])
    assert load(everyday_spec(), device)._place == expected
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "0"


def test_a_cards_tiles_are_sized_to_the_memory_that_its_driver_tells(monkeypatch):
    monkeypatch.setattr(model, "device_name", lambda _: "/CPU:0")
    monkeypatch.setattr(model.CudaModel, "_trial", lambda *_, **__: 1e-8)
    spec = load_model("standard").specs[4]
    small, large = (on_card(spec, memory_bytes=size) for size in (2**27, 2**33))
    assert (small.tile_side, small.concurrency) == (288, 1)
    assert (large.tile_side, large.concurrency) == (512, 2)


def test_every_card_grows_its_memory_and_tf32_is_off(monkeypatch):
    growing = {}
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: ["first", "second"])
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", growing.__setitem__)
    tf.config.experimental.enable_tensor_float_32_execution(True)
    model._start.cache_clear()
    model.device_name(Device("cpu", "a processor"))
    assert growing == {"first": True, "second": True}
    assert not tf.config.experimental.tensor_float_32_execution_enabled()


def test_a_card_that_tensorflow_lacks_is_not_replaced_by_the_processor():
    with pytest.raises(DeviceError, match="cuda:99"):
        on_card(SPEC, 99)


def test_a_card_keeps_the_drivers_number_when_tensorflow_leaves_out_another(monkeypatch):
    only_second = [tf.config.PhysicalDevice("/physical_device:GPU:1", "GPU")]
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: only_second)
    assert model.device_name(Device("cuda:1", "a card")) == "/GPU:0"


def test_a_cards_padded_float16_tiles_give_the_processors_picture(monkeypatch):
    expected = load(SPEC, "cpu").run(chart(50), 0, "deconv")
    monkeypatch.setattr(model, "device_name", lambda _: "/CPU:0")
    assert agreement_db(on_card(SPEC).run(chart(50), 0, "deconv"), expected) > 50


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

    monkeypatch.setattr(model, "run_network", exhausted)
    with pytest.raises(OutOfMemory):
        load(ModelSpec(SPEC.network, "not yet built"), "cpu").run(chart(16), 0, "deconv")
