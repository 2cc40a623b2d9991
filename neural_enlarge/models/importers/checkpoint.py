"""A checkpoint's named tensors, whatever file they came from. Each is decoded only when taken."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neural_enlarge.errors import ModelError
from neural_enlarge.models.importers import limits

BFLOAT16 = "u2"  # NumPy has no such type: it is the top half of a float32
_WRAPPERS = ("model_state_dict", "state_dict", "params_ema", "params-ema", "params", "model", "net")


@dataclass(frozen=True)
class Tensor:
    """A view of stored numbers. The offset and the strides count elements."""

    elements: Callable[[], np.ndarray]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0

    def to_float32(self) -> np.ndarray:
        elements = self.elements()
        width = elements.itemsize
        strides = [stride * width for stride in self.strides]
        last = sum((size - 1) * step for size, step in zip(self.shape, self.strides, strict=True))
        if self.offset + last >= elements.size:
            raise ValueError("a tensor lies outside its data")
        view = np.ndarray(self.shape, elements.dtype, elements, self.offset * width, strides)
        if view.dtype.str[1:] == BFLOAT16:
            return (view.astype(np.uint32) << 16).view(np.float32)
        return view.astype(np.float32)


class Checkpoint:
    def __init__(self, saved: Any) -> None:
        """`saved` is a state dict, perhaps inside the dictionaries that trainers wrap it in."""
        state = _unwrapped(saved) if isinstance(saved, dict) else {}
        tensors = {str(key): value for key, value in state.items() if isinstance(value, Tensor)}
        if not tensors:
            raise ModelError("the file holds no network weights")
        for prefix in ("module.", "netG.", "_orig_mod."):
            if all(key.startswith(prefix) for key in tensors):
                tensors = {key.removeprefix(prefix): value for key, value in tensors.items()}
        self.tensors = tensors
        self.untaken = set(tensors)
        self._weight_count = 0

    def __contains__(self, key: str) -> bool:
        return key in self.tensors

    def take(self, key: str) -> np.ndarray:
        shape = self.tensors[key].shape
        if 0 in shape:
            raise ValueError(f"{key} is empty")
        limits.check_shape(shape)
        self._weight_count += math.prod(shape)
        limits.require_at_most(limits.MAX_WEIGHTS, self._weight_count, "weights")
        self.untaken.discard(key)
        return self.tensors[key].to_float32()

    def conv(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A convolution's weight and bias."""
        return self.take(f"{name}.weight"), self.take(f"{name}.bias")

    def shape(self, name: str) -> tuple[int, ...]:
        """The shape of a layer's weight."""
        return self.tensors[f"{name}.weight"].shape

    def highest(self, prefix: str) -> int:
        """The highest number that follows `prefix` in any key, or 0."""
        pattern = re.compile(re.escape(prefix) + r"([0-9]{1,4})\.")
        return max(
            (int(found[1]) for found in map(pattern.match, self.tensors) if found), default=0
        )


def _unwrapped(state: dict[Any, Any]) -> dict[Any, Any]:
    state = next((state[key] for key in _WRAPPERS if isinstance(state.get(key), dict)), state)
    if len(state) == 1 and isinstance(only := next(iter(state.values())), dict):
        return only
    return state
