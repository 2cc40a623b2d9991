"""The table of backends. Each imports its library only when it loads a model."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from neural_enlarge.engines.devices import discovery, history
from neural_enlarge.engines.devices.device import Device, processor
from neural_enlarge.engines.errors import missing_runtime_explained
from neural_enlarge.engines.loaded_model import LoadedModel
from neural_enlarge.engines.processor import float_engine, has_bfloat16, processor_engine
from neural_enlarge.models.spec import ModelSpec, Precision

_VISIBLE_CARDS = "CUDA_VISIBLE_DEVICES"  # the driver reads it once, when it starts


@dataclass(frozen=True)
class Backend:
    name: str
    device_kind: str
    build: Callable[[ModelSpec, Device, Precision], LoadedModel]
    quickest_precision: Callable[[], Precision]
    suits: Callable[[ModelSpec], bool] = lambda spec: True

    def load(self, spec: ModelSpec, device: Device, precision: Precision) -> LoadedModel:
        with missing_runtime_explained():
            return self.build(spec, device, precision)


def _litert(spec: ModelSpec, device: Device, precision: Precision) -> LoadedModel:
    from neural_enlarge.engines.litert.model import LiteRtModel

    return LiteRtModel(spec, device, lambda: reference_model(spec))


def _litert_suits(spec: ModelSpec) -> bool:
    return processor_engine() == "litert" and bool(spec.int8)


def _ncnn(spec: ModelSpec, device: Device, precision: Precision) -> LoadedModel:
    from neural_enlarge.engines.ncnn.cpu_model import NcnnModel

    return NcnnModel(spec, device)


def _tensorflow(spec: ModelSpec, device: Device, precision: Precision) -> LoadedModel:
    with _broken_cuda_hidden():
        from neural_enlarge.engines.tensorflow.model import TensorFlowModel

        return TensorFlowModel(spec, device, precision)


def _cuda(spec: ModelSpec, device: Device, precision: Precision) -> LoadedModel:
    from neural_enlarge.engines.tensorflow.model import CudaModel

    return CudaModel(spec, device, precision, reference_model(spec))


def _vulkan(spec: ModelSpec, device: Device, precision: Precision) -> LoadedModel:
    from neural_enlarge.engines.ncnn.vulkan_model import VulkanModel

    return VulkanModel(spec, device, precision, reference_model(spec))


BACKENDS = (
    Backend("litert", "cpu", _litert, lambda: "int8", _litert_suits),
    Backend("ncnn", "cpu", _ncnn, lambda: "float32", lambda spec: float_engine() == "ncnn"),
    Backend("tensorflow", "cpu", _tensorflow, lambda: "bfloat16" if has_bfloat16() else "float32"),
    Backend("tensorflow", "cuda", _cuda, lambda: "float16"),
    Backend("ncnn", "vulkan", _vulkan, lambda: "float16"),
)


def backend_for(spec: ModelSpec, device: Device) -> Backend:
    """The first that suits."""
    return next(row for row in BACKENDS if row.device_kind == device.kind and row.suits(spec))


def reference_model(spec: ModelSpec) -> LoadedModel:
    """What others are compared with: float32 on the processor, by the library that starts soonest.

    It keeps to one thread, because OpenMP hangs after a fork in a thread that has used several.
    """
    with missing_runtime_explained():
        from neural_enlarge.engines.ncnn.cpu_model import NcnnModel

    return NcnnModel(spec, processor(), cores=1)


@contextmanager
def _broken_cuda_hidden() -> Iterator[None]:
    """TensorFlow starts every card even to compute on the processor, and would crash us too."""
    before = os.environ.get(_VISIBLE_CARDS)
    if before != "-1" and discovery.cuda_gpus() and history.cuda_has_failed():
        os.environ[_VISIBLE_CARDS] = "-1"
    try:
        yield
    finally:
        os.environ.pop(_VISIBLE_CARDS, None)
        if before is not None:
            os.environ[_VISIBLE_CARDS] = before
