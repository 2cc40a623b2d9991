import numpy as np
import pytest

from neural_enlarge.engines.devices import open_engine


@pytest.fixture(scope="session")
def run():
    """Runs a network on the processor, on one whole tile."""
    engine = open_engine("cpu")
    return lambda network, tile, subpixel="deconv": engine.run(network, tile, 0.0, subpixel)


@pytest.fixture
def tile():
    return np.random.default_rng(1).random((12, 16, 3), np.float32)
