"""A larger model whose results a restoring model learns from, beside the truth.

What damage has destroyed cannot be guessed, so the truth alone teaches a soft compromise. A teacher
has decided where each edge lies, and decides alike every time.
"""

from typing import Any

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.library.library import load_model
from neural_enlarge.training.backend import compiled, ops
from neural_enlarge.training.data.examples import Batch
from neural_enlarge.training.lesson import shuffled

# Tone and colour over so many small pixels stay the truth's, because teachers shift them.
_COARSE_PIXELS = 3


class Teacher:
    def __init__(self, model: str, scale: int, precision: str) -> None:
        """`scale` is the pupil's."""
        specs = load_model(model).specs.values()
        compact = [s for s in specs if s.architecture == "Compact" and s.network.adds_input]
        if not compact:
            raise ModelError(f"a teacher must be a Compact model, which {model} is not")
        layers = compact[0].network.layers
        self._scale, self._own_scale, self._precision = scale, compact[0].scale, precision
        convs = [layer for layer in layers if isinstance(layer, L.Conv)]
        self._weights = (
            [ops.cast(conv.kernel, precision) for conv in convs],
            [ops.cast(conv.bias, precision) for conv in convs],
            [ops.cast(p.slopes, precision) for p in layers if isinstance(p, L.Prelu)],
        )
        self._correct = compiled(self._correction)

    def corrected(self, batch: Batch) -> Batch:
        """With what the teacher's result has over the truth in fine detail."""
        return batch._replace(correction=self._correct(self._weights, batch.small, batch.sharp))

    def _correction(self, weights: Any, small: Any, sharp: Any) -> Any:
        side, whole = sharp.shape[1], small.shape[1] * self._scale
        inside = slice((whole - side) // 2, (whole + side) // 2)
        taught = _resized(self._enlarged(small, *weights), whole)[:, inside, inside]
        change = taught - ops.cast(sharp, "float32")
        return change - _resized(_resized(change, side // self._scale // _COARSE_PIXELS), side)

    def _enlarged(self, small: Any, kernels: Any, biases: Any, slopes: Any) -> Any:
        pixels = ops.cast(small, "float32") / 255
        x = ops.cast(pixels, self._precision)
        for index, (kernel, bias) in enumerate(zip(kernels, biases, strict=True)):
            x = ops.where(x < 0, x * slopes[index - 1], x) if index else x
            x = ops.conv(x, kernel, padding="same") + bias
        cells = ops.cast(x, "float32") + ops.repeat(pixels, self._own_scale**2, 3)
        return shuffled(ops.clip(cells, 0, 1) * 255, self._own_scale)


def _resized(squares: Any, side: int) -> Any:
    if side == squares.shape[1]:
        return squares
    return ops.image.resize(squares, (side, side), "bicubic", antialias=True)
