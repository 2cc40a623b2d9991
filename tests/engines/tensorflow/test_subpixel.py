import numpy as np
import pytest

from neural_enlarge import Subpixel
from neural_enlarge.engines.tensorflow.quiet_import import tf
from neural_enlarge.engines.tensorflow.subpixel import deconvolution, phase_shift
from neural_enlarge.models.graph.layers import shuffle_kernel
from tests.engines import reference

keras = tf.keras
METHODS = ["deconv", "phase-shift"]


def shuffled(x, scale):
    return np.stack([reference.shuffle(picture, scale) for picture in x]).astype(x.dtype)


def both_ways(x, scale):
    kernel = shuffle_kernel(scale, x.shape[-1] // scale**2)
    return deconvolution(x, kernel), phase_shift(x, scale)


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (1, 5, 3, 3), (3, 2, 7, 2), (2, 1, 4, 17)])
def test_both_ways_and_their_gradients_equal_the_definition(scale, shape):
    values = noise(*shape[:3], shape[3] * scale**2)
    expected = shuffled(values, scale)
    x = tf.constant(values)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        results = both_ways(x, scale)
    for result in results:
        assert result.numpy().tobytes() == expected.tobytes()
        assert result.shape == expected.shape
        # The gradient of a permutation undoes it.
        np.testing.assert_array_equal(tape.gradient(result, x, tf.constant(expected)), values)


@pytest.mark.parametrize("dtype", [tf.bfloat16, tf.float16])
def test_both_ways_are_exact_in_half_precision(dtype):
    x = tf.cast(noise(2, 3, 5, 27), dtype)
    for result in both_ways(x, 3):
        expected = shuffled(tf.cast(x, tf.float32).numpy(), 3)
        np.testing.assert_array_equal(tf.cast(result, tf.float32), expected)


def test_the_phase_shift_grows_with_the_input_and_the_deconvolution_does_not():
    def operations(function, side):
        spec = tf.TensorSpec((1, side, side, 12))
        graph = tf.function(function, autograph=False).get_concrete_function(spec).graph
        return [operation.type for operation in graph.get_operations()]

    assert operations(lambda x: phase_shift(x, 2), 20).count("Squeeze") == 3 * (20 + 20)
    any_size = operations(lambda x: deconvolution(x, shuffle_kernel(2, 3)), None)
    assert any_size.count("Conv2DBackpropInput") == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("trainable", [False, True])
def test_the_layer_shuffles_learns_only_if_trainable_and_survives_saving(
    method, trainable, tmp_path
):
    x = noise(2, 3, 4, 8)
    model = keras.Sequential([keras.Input(x.shape[1:]), Subpixel(2, method, trainable)])
    np.testing.assert_array_equal(model(x), shuffled(x, 2))
    assert len(model.trainable_weights) == trainable
    if trainable:
        model.compile("sgd", "mse")
        model.train_on_batch(x, np.zeros((2, 6, 8, 2), np.float32))
        assert not np.array_equal(model(x), shuffled(x, 2))
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    assert (loaded.layers[0].method, loaded.layers[0].trainable) == (method, trainable)
    np.testing.assert_array_equal(loaded(x), model(x))


def test_a_trained_kernel_means_the_same_to_both_methods_even_when_frozen():
    x, kernel = noise(1, 3, 2, 18), noise(3, 3, 2, 18)
    expected = tf.nn.conv2d_transpose(x, kernel, (1, 9, 6, 2), 3, "VALID")
    for method in METHODS:
        layer = Subpixel(3, method)
        layer.build(x.shape)
        layer.set_weights([kernel])
        np.testing.assert_allclose(layer(x), expected, atol=1e-5)


def test_the_deconvolution_layer_takes_any_size():
    model = keras.Sequential([keras.Input((None, None, 9)), Subpixel(3)])
    assert model.output_shape == (None, None, None, 1)
    assert model.predict_on_batch(noise(1, 2, 5, 9)).shape == (1, 6, 15, 1)


def test_the_layer_names_what_is_wrong():
    with pytest.raises(ValueError, match=r"scale .* not 1\.5"):
        Subpixel(1.5)
    with pytest.raises(ValueError, match=r"method .* not 'shift'"):
        Subpixel(2, "shift")
    with pytest.raises(ValueError, match="multiple of 4, not 6"):
        Subpixel(2)(noise(1, 2, 2, 6))
