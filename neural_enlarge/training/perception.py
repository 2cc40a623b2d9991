"""How different two pictures look, by the features of VGG16 (Simonyan and Zisserman, 2015)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from neural_enlarge.errors import ModelError
from neural_enlarge.training.backend import constant, keras, ops

# torchvision's numbers for the convolutions of each block.
_BLOCKS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))
STEP = 2 ** (len(_BLOCKS) - 1)  # a picture's side must be a multiple
_TEXTURE_WEIGHTS = (0.04, 0.08, 0.15, 0.27, 0.27)
_DETAIL_WEIGHT = 0.085
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class Perception(keras.Layer):
    def __init__(self, vgg: Path, precision: str) -> None:
        super().__init__()
        self._precision = precision
        try:
            with safe_open(vgg, "numpy") as file:
                self._blocks = [[self._read(file, index) for index in b] for b in _BLOCKS]
        except (OSError, SafetensorError, ValueError) as error:
            raise ModelError(f"{vgg} is not VGG16 as a safetensors file ({error})") from error
        self.built = True

    def distances(self, result: Any, truth: Any) -> Any:
        """One for each pair of RGB pictures in 0..1.

        As in LPIPS (Zhang et al., 2018) the features should point the same way at each place, and
        as in DISTS (Ding et al., 2020) each should be as strong over the picture.
        """
        total = 0.0
        features = self._features(result), self._features(ops.stop_gradient(truth))
        for ours, true, texture_weight in zip(*features, _TEXTURE_WEIGHTS, strict=True):
            ours, true = ops.cast(ours, "float32"), ops.cast(true, "float32")
            our_square, true_square = _dot(ours, ours) + 1e-6, _dot(true, true) + 1e-6
            cosine = _dot(ours, true) * ops.rsqrt(our_square * true_square)
            total += _DETAIL_WEIGHT * ops.mean(2 - 2 * cosine, axis=(1, 2))
            a, b = ops.mean(ours, axis=(1, 2)), ops.mean(true, axis=(1, 2))
            floor = 0.02 * ops.mean(b * b, axis=1, keepdims=True) + 1e-6
            total += texture_weight * ops.mean(ops.square(a - b) / (a * a + b * b + floor), axis=1)
        return total

    def _features(self, pictures: Any) -> Iterator[Any]:
        x = ops.cast((pictures - _MEAN) / _DEVIATION, self._precision)
        for number, block in enumerate(self._blocks):
            x = ops.max_pool(x, 2, strides=2) if number else x
            for kernel, bias in block:
                x = ops.relu(ops.conv(x, kernel, padding="same") + bias)
            yield x

    def _read(self, file: Any, index: int) -> list[Any]:
        kernel, bias = (file.get_tensor(f"features.{index}.{part}") for part in ("weight", "bias"))
        return [
            constant(self, part, self._precision) for part in (kernel.transpose(2, 3, 1, 0), bias)
        ]


def _dot(a: Any, b: Any) -> Any:
    return ops.sum(a * b, axis=-1)
