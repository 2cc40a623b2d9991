"""A larger model whose results a restoring model learns from, beside the truth.

What damage has destroyed cannot be guessed, so the truth alone teaches a soft compromise. A teacher
has decided where each edge lies, and decides alike every time.
"""

from typing import Any

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.library.library import load_model
from neural_enlarge.training.backend import constant, keras, ops
from neural_enlarge.training.lesson import Outcome, shuffled, unshuffled

_COARSE_PIXELS = (
    3  # small ones. Tone and colour over so many stay the truth's: teachers shift them.
)


class Teacher(keras.Layer):
    def __init__(self, model: str, precision: str) -> None:
        super().__init__()
        specs = load_model(model).specs.values()
        compact = [s for s in specs if s.architecture == "Compact" and s.network.adds_input]
        if not compact:
            raise ModelError(f"a teacher must be a Compact model, which {model} is not")
        layers = compact[0].network.layers
        self._scale, self._precision = compact[0].scale, precision
        convs = [layer for layer in layers if isinstance(layer, L.Conv)]
        self._kernels = [constant(self, conv.kernel, precision) for conv in convs]
        self._biases = [constant(self, conv.bias, precision) for conv in convs]
        self._slopes = [
            constant(self, p.slopes, precision) for p in layers if isinstance(p, L.Prelu)
        ]
        self.built = True

    def correction(self, outcome: Outcome, scale: int) -> Any:
        """What the teacher's result has over the truth in fine detail, before the shuffle."""
        truth = shuffled(outcome.truth, scale)
        whole = outcome.small.shape[1] * scale
        margin = (whole - truth.shape[1]) // 2
        taught = _resized(self._enlarged(outcome.small), whole)[:, margin:-margin, margin:-margin]
        change = taught - truth
        coarse = _resized(change, truth.shape[1] // scale // _COARSE_PIXELS)
        return unshuffled(change - _resized(coarse, truth.shape[1]), scale)

    def _enlarged(self, small: Any) -> Any:
        pixels = (small + 0.5) * 256 / 255
        x = ops.cast(pixels, self._precision)
        for index, (kernel, bias) in enumerate(zip(self._kernels, self._biases, strict=True)):
            x = ops.where(x < 0, x * self._slopes[index - 1], x) if index else x
            x = ops.conv(x, kernel, padding="same") + bias
        cells = ops.cast(x, "float32") + ops.repeat(pixels, self._scale**2, 3)
        return shuffled(ops.clip(cells, 0, 1) * 255 / 256 - 0.5, self._scale)


def _resized(squares: Any, side: int) -> Any:
    if side == squares.shape[1]:
        return squares
    return ops.image.resize(squares, (side, side), "bicubic", antialias=True)
