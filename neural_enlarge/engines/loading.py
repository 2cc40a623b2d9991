"""Loading a model on the device that was asked for, or on the quickest that works."""

import logging
import os
import sys
import threading
from contextlib import suppress
from functools import cache

from neural_enlarge.engines import checks
from neural_enlarge.engines.backends import backend_for, reference_model
from neural_enlarge.engines.child_process import Child
from neural_enlarge.engines.devices import discovery, history
from neural_enlarge.engines.devices.device import Device, processor
from neural_enlarge.engines.errors import OutOfMemory, Unavailable, WrongResult
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.engines.processor import only_float32, processor_engine
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.library.library import load_model
from neural_enlarge.models.spec import ModelSpec

log = logging.getLogger(__name__)

CUDA_SECONDS = 120.0  # importing TensorFlow from a cold disk, and starting cuDNN
_MODELS_KEPT = 24
_CUDA_ADVICE = (
    "Its libraries are installed, so the card may be too new for this TensorFlow, or NVIDIA's "
    "driver too old. The same card can work through Vulkan."
)

_loaded: dict[tuple[ModelSpec, str, str, bool], LoadedModel] = {}
_loading = threading.RLock()  # two tests of one GPU at once could fail for memory


def load(spec: ModelSpec, device_id: str = "auto") -> LoadedModel:
    """The first call can take seconds, and later ones give the same object at once.

    A GPU is used only after it has given the processor's result for this very model.
    """
    key = spec, device_id, processor_engine(), only_float32()
    if loaded := _loaded.get(key):
        return loaded
    with _loading:
        if key not in _loaded:
            _loaded[key] = _quickest(spec) if device_id == "auto" else _named(spec, device_id)
            if len(_loaded) > _MODELS_KEPT:
                _loaded.pop(next(iter(_loaded))).close()
        return _loaded[key]


def close_all() -> None:
    """Free every model, and look for devices anew the next time."""
    with _loading:
        while _loaded:
            _loaded.popitem()[1].close()
        discovery.forget()
        _test_cuda_apart.cache_clear()


def everyday_spec() -> ModelSpec:
    """The model to test a device with. It is wide enough for the Winograd kernels."""
    return load_model("standard").specs[2]


def problem_of(gpu: Device, spec: ModelSpec) -> str | None:
    """What is known against it, without trying it."""
    earlier = history.problem_of(history.key_for(gpu, spec))
    return gpu.problem or (earlier and _with_advice(gpu, f"{earlier} ({history.HOW_TO_RETRY})"))


def record_timing(loaded: LoadedModel) -> None:
    seconds = loaded.seconds_per_pixel() / (loaded.spec.multiply_adds + 1)
    history.set_seconds(history.key_for(loaded.device, loaded.spec), seconds)


def _quickest(spec: ModelSpec) -> LoadedModel:
    def seconds(device: Device) -> float | None:
        return history.seconds_of(history.key_for(device, spec))

    timed: list[Device] = []
    tried: list[LoadedModel] = []
    gpus = [gpu for gpu in discovery.real_gpus() if not problem_of(gpu, spec)]
    for device in *gpus, processor():
        with suppress(DeviceError):  # `list_devices` tells why
            if seconds(device) is None and (timed or device in gpus):
                tried.append(load(spec, device.id))
                record_timing(tried[-1])
            timed.append(device)
    timed.sort(key=lambda device: seconds(device) or 0)
    for loaded in tried:
        if loaded.device not in timed[:1]:
            loaded.close()
    for device in timed:
        with suppress(DeviceError):
            return load(spec, device.id)
    return load(spec, "cpu")


def _named(spec: ModelSpec, device_id: str) -> LoadedModel:
    if device_id == "cpu":
        return _tested(spec, processor())
    gpu = _find(device_id)
    if gpu.problem:
        raise DeviceError(f"{device_id} cannot be used: {gpu.problem}")
    key = history.key_for(gpu, spec)
    try:
        if gpu.kind == "cuda":
            _test_cuda_apart(gpu)
        loaded = _tested(spec, gpu)
    except (OutOfMemory, Unavailable) as error:
        raise type(error)(f"{device_id} cannot be used: {error}") from None
    except DeviceError as error:
        log.info("%s failed its test: %s", device_id, error)
        history.set_problem(key, str(error))
        raise DeviceError(f"{device_id} cannot be used: {_with_advice(gpu, error)}") from None
    history.set_problem(key, None)
    return loaded


def _find(device_id: str) -> Device:
    is_cuda = device_id.startswith("cuda:")
    discovery.try_again("cuda" if is_cuda else "vulkan")
    for gpu in discovery.cuda_gpus() if is_cuda else discovery.vulkan_gpus():
        if gpu.id == device_id:
            return gpu
    hint = " (CUDA needs an NVIDIA card and driver on Linux or WSL2)" if is_cuda else ""
    raise DeviceError(f"there is no device {device_id}{hint}; see `neural-enlarge devices`")


def _tested(spec: ModelSpec, device: Device) -> LoadedModel:
    """In the quickest precision that gives the reference's result."""
    backend = backend_for(spec, device)
    precision = "float32" if only_float32() else backend.quickest_precision()
    loaded = backend.load(spec, device, precision)
    if device.kind != "cpu" or precision not in spec.trusted_precisions:
        chart = checks.chart_for(spec)
        expected = reference_model(spec).run(checks.in_floats(chart), 0, "deconv")

        def agrees() -> bool:
            with suppress(WrongResult):
                result = loaded.compute(chart, 0, "deconv", loaded.precision)
                return checks.agreement_db(result, expected) > checks.GOOD_ENOUGH_DB
            return False

        if not agrees():
            loaded.close()  # a large model may not fit in both precisions
            loaded.precision = "float32"
            if device.kind != "cpu" and not agrees():
                loaded.close()
                raise WrongResult(f"{device.name} computed a test picture wrongly")
    log.info("%s: %s on %s in %s", spec.name, backend.name, device.id, loaded.precision)
    return loaded


@cache  # successes only; a second test could fail for memory that we hold by then
def _test_cuda_apart(card: Device) -> None:
    """A card that is too new for TensorFlow can abort the process."""
    try:
        with Child() as child:
            child.call(run_cuda_test, card, timeout=CUDA_SECONDS)
    except OutOfMemory:
        raise
    except DeviceError as error:
        raise DeviceError(f"The test on CUDA did not pass: {error}") from None


def run_cuda_test(card: Device) -> None:
    _tested(everyday_spec(), card)


def _with_advice(gpu: Device, problem: object) -> str:
    return f"{problem}. {_CUDA_ADVICE if gpu.kind == 'cuda' else discovery.INSTALL_DRIVER}"


def _after_fork() -> None:
    global _loading
    _loading = threading.RLock()
    _loaded.clear()  # they hold the parent's threads and processes


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
