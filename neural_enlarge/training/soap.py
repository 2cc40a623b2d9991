"""The SOAP optimiser (Vyas et al., 2024): Adam in the eigenbasis of the gradients' covariance.

Neighbouring pixels are nearly equal, which makes plain Adam slow on these networks.
"""

from typing import Any

import numpy as np

from neural_enlarge.training.backend import keras, ops

_MOMENTUM = 0.95
_MEMORY = 0.99


class Soap(keras.optimizers.Optimizer):
    """For matrices only. Call `turn_to_gradients` every few dozen steps."""

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self._means = [self.add_variable_from_reference(v, "mean") for v in variables]
        self._squares = [self.add_variable_from_reference(v, "square") for v in variables]
        self._covariances = [[self.add_variable((n, n)) for n in v.shape] for v in variables]
        self._bases = [[self.add_variable((n, n), "identity") for n in v.shape] for v in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        left, right = self._bases[index]
        rows, columns = self._covariances[index]
        step = ops.cast(self.iterations + 1, "float32")

        def remember(state: Any, value: Any, keep: float) -> Any:
            average = keep * state + (1 - keep) * value
            self.assign(state, average)
            return average / (1 - keep**step)

        def turned(matrix: Any) -> Any:
            return ops.transpose(left) @ matrix @ right

        mean = remember(self._means[index], gradient, _MOMENTUM)
        square = remember(self._squares[index], ops.square(turned(gradient)), _MEMORY)
        direction = turned(mean) / (ops.sqrt(square) + 1e-10)
        self.assign_sub(variable, learning_rate * (left @ direction @ ops.transpose(right)))
        remember(rows, gradient @ ops.transpose(gradient), _MEMORY)
        remember(columns, ops.transpose(gradient) @ gradient, _MEMORY)

    def turn_to_gradients(self) -> None:
        for covariances, bases in zip(self._covariances, self._bases, strict=True):
            for covariance, basis in zip(covariances, bases, strict=True):
                basis.assign(np.linalg.eigh(covariance.numpy())[1])
