"""A bundled network's convolutions in int8, and the file beside it that holds them."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network

LARGEST_WEIGHT = 127
_MADE_FROM = "made_from_sha256"


class Int8Conv(NamedTuple):
    """It reads counts from 0 to 255 and gives counts, so that clipping them is also the ReLU.

    The first reads the three colours in 8-bit levels. The last gives levels too, and has a whole
    number of units to a level, so that it can add the input exactly.
    """

    kernel: np.ndarray  # int8 (k, k, in, out)
    units: np.ndarray  # (out,): the counts that one of the kernel's sum is worth
    steps: np.ndarray  # (out,): what a count is worth in the float network


def convs_of(network: Network) -> list[L.Conv]:
    return [layer for layer in network.layers if isinstance(layer, L.Conv)]


def flat_responses(network: Network, level: float) -> list[np.ndarray]:
    """What each float convolution gives for flat colour, which is the same for every colour."""
    value, responses = np.array([0, 0, 0, level], np.float64), []
    for conv in convs_of(network):
        responses.append(value @ conv.kernel.sum((0, 1), np.float64) + conv.bias)
        value = np.maximum(responses[-1], 0)
    return responses


def flat_counts(response: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Whole where the ReLU passes them, so that flat colour is never rounded."""
    counts = response / steps
    return np.where(counts > 0, counts.round().clip(max=255), counts)


def biases_for(network: Network, convs: Sequence[Int8Conv], level: float) -> list[np.ndarray]:
    """In int32. They bring in the damage level, and make the last layer give 0 for flat colour."""
    responses = flat_responses(network, level)
    responses[-1][:] = 0
    before, biases = np.zeros(3), []
    for conv, response in zip(convs, responses, strict=True):
        counts = flat_counts(response, conv.steps)
        bias = counts / conv.units - before @ conv.kernel.sum((0, 1), np.int32)
        biases.append(bias.round().astype(np.int32))
        before = np.maximum(counts, 0)
    return biases


def int8_path(model_path: Path) -> Path:
    return model_path.parent / "int8" / model_path.name


def int8_to_bytes(convs: Sequence[Int8Conv], model_path: Path) -> bytes:
    tensors = {
        f"{number}.{name}": np.ascontiguousarray(value)
        for number, conv in enumerate(convs)
        for name, value in conv._asdict().items()
    }
    return save(tensors, {_MADE_FROM: _digest(model_path)})


def read_int8(model_path: Path) -> tuple[Int8Conv, ...]:
    """Nothing, unless they were made from this very model file."""
    if not int8_path(model_path).exists():
        return ()
    with safe_open(int8_path(model_path), "numpy") as file:
        if file.metadata()[_MADE_FROM] != _digest(model_path):
            return ()
        return tuple(
            Int8Conv(*(file.get_tensor(f"{number}.{name}") for name in Int8Conv._fields))
            for number in range(len(file.keys()) // len(Int8Conv._fields))
        )


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
