import numpy as np
import pytest


@pytest.fixture(scope="session")
def run(processor):
    """Runs a network on the processor, on one whole tile."""
    return lambda network, tile, subpixel="deconv": processor.run(network, tile, 0.0, subpixel)


@pytest.fixture
def tile():
    return np.random.default_rng(1).random((12, 16, 3), np.float32)
