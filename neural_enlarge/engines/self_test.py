"""The proof that a GPU must give before it is trusted: one small tile with a known answer."""

import numpy as np

from neural_enlarge.engines.engine import Device, Engine, WrongResult
from neural_enlarge.errors import DeviceError
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network


def chart(side: int) -> np.ndarray:
    """A uint8 test tile: ramps, with hard-edged blocks of pure colours and a patch of noise."""
    random = np.random.default_rng(0)
    y, x = np.mgrid[:side, :side] * (255 / side)
    tile = np.stack([x, y, 255 - (x + y) / 2], axis=-1)
    blocks = random.integers(0, 2, (side, side, 3)).repeat(5, axis=0).repeat(3, axis=1) * 255
    half = side // 2
    tile[:half, half:] = blocks[:half, half:side]
    tile[half:, :half] += random.normal(0, 20, (side - half, half, 3))
    return tile.clip(0, 255).astype(np.uint8)


def prove(engine: Engine) -> None:
    """Run a convolution and a shuffle that together invert the tile and repeat its pixels."""
    kernel = np.zeros((3, 3, 3, 12), np.float32)
    kernel[1, 1] = -np.eye(3).repeat(4, axis=1)
    layers = L.Conv((0,), kernel, np.ones(12, np.float32)), L.Shuffle((1,), L.shuffle_kernel(2, 3))
    tile = chart(34)
    expected = 255 - tile[1:-1, 1:-1].repeat(2, axis=0).repeat(2, axis=1).astype(int)
    result = engine.run(Network(layers, "extend"), tile, 0.0, "deconv")
    if result.shape != expected.shape or np.abs(result - expected).max() > 2:
        raise WrongResult(f"{engine.device.name} computed a test picture wrongly")


def prove_cuda(device: Device) -> None:
    """For a child process: a card that is too new for TensorFlow can abort it."""
    from neural_enlarge.engines.tensorflow.engine import TensorFlowEngine
    from neural_enlarge.engines.tensorflow.quiet_import import tf

    if not tf.config.list_physical_devices("GPU"):
        raise DeviceError("TensorFlow does not see the card")
    prove(TensorFlowEngine(device))
