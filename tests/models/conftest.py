import numpy as np
import pytest

from tests.engines.backends import runner


@pytest.fixture(params=["tensorflow", "ncnn"])
def run(request):
    """Runs a network on the processor, on one whole tile."""
    on_backend = runner(request.param)
    return lambda network, tile, subpixel="deconv": on_backend(network, tile, 0.0, subpixel)


@pytest.fixture
def tile():
    return np.random.default_rng(1).random((12, 16, 3), np.float32)
