"""Reads a safetensors file, which is either one of our models or a checkpoint."""

import json
import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import deserialize, safe_open

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers import limits
from neural_enlarge.models.importers.architectures.detection import network_from
from neural_enlarge.models.importers.checkpoint import BFLOAT16, Checkpoint, Tensor
from neural_enlarge.models.model_file import FORMAT_VERSION, METADATA_KEY, read_network

_ELEMENT_TYPES = {"F32": "f4", "F16": "f2", "BF16": BFLOAT16, "F64": "f8"}


def read_safetensors(path: Path, header_bytes: int) -> Network:
    limits.require_at_most(limits.MAX_DESCRIPTION_BYTES, header_bytes, "bytes of keys")
    with safe_open(path, "numpy") as file:
        description = (file.metadata() or {}).get(METADATA_KEY)
        shapes = [file.get_slice(key).get_shape() for key in file.keys()]  # noqa: SIM118
    if description is None:
        # Unlike `safe_open`, this also hands over bfloat16.
        stored = deserialize(path.read_bytes())
        return network_from(Checkpoint({key: _tensor(entry) for key, entry in stored}))
    if (ours := json.loads(description))["version"] <= FORMAT_VERSION:
        limits.check_layer_types(layer["type"] for layer in ours["layers"])
        limits.check_shape([size for shape in shapes for size in shape])
        limits.require_at_most(limits.MAX_WEIGHTS, sum(map(math.prod, shapes)), "weights")
    return read_network(path)


def _tensor(entry: dict[str, Any]) -> Tensor:
    shape = tuple(entry["shape"])
    if len(shape) > 8:
        raise ValueError("a tensor has an impossible size")
    strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return Tensor(partial(_elements, entry), shape, strides)


def _elements(entry: dict[str, Any]) -> np.ndarray:
    if entry["dtype"] not in _ELEMENT_TYPES:
        raise ModelError(f"weights stored as {entry['dtype']} are not supported")
    return np.frombuffer(entry["data"], "<" + _ELEMENT_TYPES[entry["dtype"]])
