"""Reads any model file into a network. Its kind is told from its contents."""

import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from neural_enlarge.errors import ModelError
from neural_enlarge.models.files import explained, parts_of
from neural_enlarge.models.graph.layers import Conv
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers import limits
from neural_enlarge.models.importers.architectures.detection import network_from
from neural_enlarge.models.importers.checkpoint import Checkpoint
from neural_enlarge.models.importers.ncnn_graph import network_from_ncnn
from neural_enlarge.models.importers.pth_file import read_legacy, read_zip
from neural_enlarge.models.importers.safetensors_file import read_safetensors

_LARGEST_WEIGHT = 1e8  # trained ones stay below 1e3; damaged bytes give up to 1e38
# What it raises to index, decode or reshape something that is not what it claims to be.
_MALFORMED = (
    *(ArithmeticError, AttributeError, EOFError, LookupError, RuntimeError, TypeError),
    *(SafetensorError, struct.error, zipfile.BadZipFile, zlib.error),
)


def read_model_file(path: Path) -> Network:
    """Every failure is a ModelError of one line that names the file."""
    with explained(path):
        parts = parts_of(path)
        for part in parts:
            limits.require_at_most(limits.MAX_FILE_BYTES, part.stat().st_size, "bytes")
            if not part.is_file():
                raise ModelError("this is not a file; for a folder of models, use `models add`")
        try:
            with np.errstate(all="ignore"):  # weights that overflow are refused afterwards
                network = _read(*parts)
        except ValueError as error:
            raise ModelError(f"the model file is damaged ({error})") from error
        except _MALFORMED as error:
            raise ModelError("the model file is damaged or incomplete") from error
        limits.check_cost(network)
        _check_weights(network)
        return network


def _check_weights(network: Network) -> None:
    """Most model files have no checksum, so look for what a broken copy leaves."""
    sees_input = [True]
    for layer in network.layers:
        arrays = (value for value in vars(layer).values() if isinstance(value, np.ndarray))
        if any(map(_is_absurd, arrays)):
            raise ModelError("the model file is damaged (some of its weights are absurdly large)")
        is_zero = isinstance(layer, Conv) and not layer.kernel.any()
        sees_input.append(not is_zero and any(sees_input[index] for index in layer.inputs))
    # One layer of zeros with the input added is a plain way to write repetition.
    if not sees_input[-1] and sum(isinstance(layer, Conv) for layer in network.layers) > 1:
        raise ModelError("the model file is damaged (whole layers of its weights are zero)")


def _is_absurd(weights: np.ndarray) -> bool:
    """Half floats end at 65,504, so there damage shows only as weights far above their fellows."""
    largest = max(weights.max(), -weights.min())
    is_outlier = largest > 1e3 and largest > 1e3 * np.quantile(np.abs(weights), 0.9)
    return bool(is_outlier or largest > _LARGEST_WEIGHT)


def _read(path: Path, weights: Path | None = None) -> Network:
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(b"version https://git-lfs"):
        raise ModelError("this is a Git LFS pointer to a model: download the file itself")
    if start.lstrip().lower().startswith((b"<!doctype", b"<html")):
        raise ModelError("this is a web page: download the model file itself")
    if weights:
        limits.require_at_most(limits.MAX_DESCRIPTION_BYTES, path.stat().st_size, "bytes of graph")
        return network_from_ncnn(path.read_bytes(), weights.read_bytes())
    if start[8:9] == b"{":
        return read_safetensors(path, int.from_bytes(start[:8], "little"))
    if start.startswith(b"PK"):
        return network_from(Checkpoint(read_zip(path.read_bytes())))
    if start.startswith(b"\x80"):
        return network_from(Checkpoint(read_legacy(path.read_bytes())))
    what = "ONNX is not supported" if path.suffix.lower() == ".onnx" else "this is not a model"
    raise ModelError(f"{what}; models are .pth, .safetensors, or ncnn's .param with its .bin")
