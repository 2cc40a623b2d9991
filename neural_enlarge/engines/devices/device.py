"""A place to compute."""

from dataclasses import dataclass
from functools import cache

from neural_enlarge.engines.devices.drivers import processor_name


@dataclass(frozen=True)
class Device:
    id: str  # "cpu", "cuda:N" or "vulkan:N"
    name: str
    software: bool = False  # a GPU emulated on the processor
    problem: str | None = None  # why it is not used, and what to do
    memory_bytes: int = 0  # of a CUDA card: its driver tells them, and TensorFlow does not

    @property
    def kind(self) -> str:
        return self.id.partition(":")[0]

    @property
    def index(self) -> int:
        """A GPU's number in its driver's list."""
        return int(self.id.partition(":")[2])


@cache
def processor() -> Device:
    return Device("cpu", processor_name())
