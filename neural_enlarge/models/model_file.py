"""Our model file: safetensors, with the layer list and a format version in its metadata."""

import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph.layers import Layer
from neural_enlarge.models.graph.network import Network

METADATA_KEY = "neural_enlarge"
FORMAT_VERSION = 1
_LAYER_TYPES = {kind.__name__: kind for kind in Layer.__subclasses__()}


def network_to_bytes(network: Network, about: Mapping[str, str] | None = None) -> bytes:
    """The contents of a model file. `about` is free text, such as a licence."""
    weights, layers = {}, []
    for number, layer in enumerate(network.layers, 1):
        entry: dict[str, Any] = {"type": type(layer).__name__}
        for name, value in vars(layer).items():
            if isinstance(value, np.ndarray):
                weights[f"{number}.{name}"] = np.ascontiguousarray(value, np.float32)
            else:
                entry[name] = value
        layers.append(entry)
    description = {
        "version": FORMAT_VERSION,
        "border": network.border,
        "takes_level": network.takes_level,
        "adds_input": network.adds_input,
        "layers": layers,
        "about": dict(about or {}),
    }
    return save(weights, {METADATA_KEY: json.dumps(description)})


def read_network(path: Path) -> Network:
    try:
        with safe_open(path, "numpy") as file:
            description = json.loads(file.metadata()[METADATA_KEY])
            if description["version"] > FORMAT_VERSION:
                raise ModelError("it was made by a newer version of Neural Enlarge")
            entries = enumerate(description["layers"], 1)
            return Network(
                tuple(_read_layer(file, number, entry) for number, entry in entries),
                description["border"],
                bool(description["takes_level"]),
                bool(description["adds_input"]),
            )
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise ModelError(f"the model file is damaged ({error})") from error


def _read_layer(file: Any, number: int, entry: dict[str, Any]) -> Layer:
    kind = _LAYER_TYPES[entry["type"]]
    values: dict[str, Any] = {"inputs": tuple(int(index) for index in entry["inputs"])}
    for field in fields(kind)[1:]:
        if field.type is np.ndarray:
            value = file.get_tensor(f"{number}.{field.name}").astype(np.float32)
        else:
            value = (field.type if isinstance(field.type, type) else str)(entry[field.name])
        if not isinstance(value, str) and not np.isfinite(value).all():
            raise ValueError(f"layer {number} holds values that are not numbers")
        values[field.name] = value
    return kind(**values)
