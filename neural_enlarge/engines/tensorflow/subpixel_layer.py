"""The sub-pixel shuffle as a Keras layer for other people's models."""

from typing import Any

from neural_enlarge.engines.tensorflow.quiet_import import tf
from neural_enlarge.engines.tensorflow.subpixel import deconvolution, phase_shift
from neural_enlarge.models.graph.layers import shuffle_kernel
from neural_enlarge.settings import CHOICES

keras = tf.keras


@keras.utils.register_keras_serializable("neural_enlarge")
class Subpixel(keras.layers.Layer):  # type: ignore[name-defined]
    """Rearranges (n, h, w, C·r²) into (n, h·r, w·r, C), on Keras's TensorFlow back end.

        out[n, r*h + y, r*w + x, c] = in[n, h, w, c*r*r + x*r + y]

    Args:
        scale: r, a whole number from 1 up.
        method: "deconv", one transposed convolution for any input size, or "phase-shift", the
            original, which needs a fixed height and width.
        trainable: whether the kernel, which starts one-hot, may learn. The phase shift then mixes
            the channels with the kernel before it shuffles them, which is the same function.

    Both methods hold the same `kernel` weight, so saved weights load into either.

    Recent NVIDIA cards round convolution inputs to TF32, and then "deconv" is not exact. The
    switch is process-wide, so this layer leaves it to you:
    `tf.config.experimental.enable_tensor_float_32_execution(False)`.

    Example:
        >>> x = keras.layers.Conv2D(3 * 2 * 2, 3, padding="same")(keras.Input((None, None, 3)))
        >>> Subpixel(2)(x).shape
        (None, None, None, 3)
    """

    def __init__(
        self, scale: int, method: str = "deconv", trainable: bool = False, **kwargs: Any
    ) -> None:
        if isinstance(scale, bool) or not hasattr(scale, "__index__") or scale < 1:
            raise ValueError(f"scale must be a whole number from 1 up, not {scale!r}")
        if method not in CHOICES["subpixel"]:
            raise ValueError(f"method must be 'deconv' or 'phase-shift', not {method!r}")
        super().__init__(trainable=trainable, **kwargs)
        self.scale = int(scale)
        self.method = method
        self.input_spec = keras.InputSpec(ndim=4)

    def build(self, input_shape: tuple[Any, ...]) -> None:
        depth = input_shape[-1]
        if not depth or depth % self.scale**2:
            raise ValueError(f"the channels must be a multiple of {self.scale**2}, not {depth}")
        one_hot = shuffle_kernel(self.scale, depth // self.scale**2)
        self.kernel = self.add_weight(
            one_hot.shape, lambda _, dtype: tf.constant(one_hot, dtype), name="kernel"
        )

    def call(self, inputs: Any) -> Any:
        kernel = tf.cast(self.kernel, inputs.dtype)
        if self.method == "deconv":
            return deconvolution(inputs, kernel, by_rows=True)
        depth = kernel.shape[-1]
        mixing = tf.reshape(tf.transpose(kernel, (3, 2, 1, 0)), (depth, depth))

        def mixed() -> Any:
            return inputs @ mixing

        if self.trainable:
            return phase_shift(mixed(), self.scale)
        # A frozen kernel may have been trained earlier. A one-hot one needs no mixing.
        is_one_hot = tf.reduce_all(mixing == tf.eye(depth, dtype=mixing.dtype))
        return phase_shift(tf.cond(is_one_hot, lambda: inputs, mixed), self.scale)

    def compute_output_shape(self, input_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        count, *sides, depth = input_shape
        return (count, *(side and side * self.scale for side in sides), depth // self.scale**2)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "scale": self.scale, "method": self.method}
