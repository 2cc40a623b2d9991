"""Every device, with the reason for any that is not used."""

from dataclasses import replace

from neural_enlarge.engines.devices import discovery
from neural_enlarge.engines.devices.device import Device, processor
from neural_enlarge.engines.loading import everyday_spec, load, problem_of
from neural_enlarge.engines.processor import processor_engine
from neural_enlarge.errors import DeviceError

_SOFTWARE = "It is emulated on the processor, so it is used only when asked for by name."


def list_devices() -> list[Device]:
    """The one that `auto` picks for the bundled models comes first. Each real GPU is tested."""
    processor_engine()  # which refuses a wrong name in the environment
    gpus = [_tested(gpu) for gpu in discovery.cuda_gpus() + discovery.vulkan_gpus()]
    working = [gpu for gpu in gpus if not gpu.problem]
    first = load(everyday_spec()).device if working else processor()
    for gpu in working:
        if gpu != first:
            load(everyday_spec(), gpu.id).close()
    return sorted([*gpus, processor()], key=lambda each: (each != first, bool(each.problem)))


def advice(devices: list[Device]) -> str | None:
    """What to install when no driver shows a GPU at all, so that no device can say it."""
    if all(device.kind == "cpu" or device.software for device in devices):
        return f"No GPU was found. If this computer has one: {discovery.INSTALL_DRIVER}"
    return None


def tensorflow_device(device_id: str = "auto") -> Device:
    """The named device if it is TensorFlow's, else the first CUDA card that works, else the CPU."""
    cards = [] if device_id == "cpu" else discovery.cuda_gpus()
    tested = map(_tested, sorted(cards, key=lambda card: card.id != device_id))
    return next((card for card in tested if not card.problem), processor())


def _tested(gpu: Device) -> Device:
    problem = _SOFTWARE if gpu.software else problem_of(gpu, everyday_spec())
    if not problem:
        try:
            load(everyday_spec(), gpu.id)
        except DeviceError as error:
            problem = str(error).removeprefix(f"{gpu.id} cannot be used: ")
    return replace(gpu, problem=problem)
