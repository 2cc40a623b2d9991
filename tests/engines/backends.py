"""Networks on one backend, whichever would suit them."""

import os
from unittest.mock import patch

from neural_enlarge.engines.backends import reference_model
from neural_enlarge.engines.listing import tensorflow_device
from neural_enlarge.engines.loading import load
from neural_enlarge.models.spec import ModelSpec
from tests.engines.vulkan_device import vulkan_id


def loaded_on(backend, network):
    spec = ModelSpec(network)
    if backend == "ncnn":
        return reference_model(spec)
    with patch.dict(os.environ, NEURAL_ENLARGE_CPU_ENGINE="tensorflow"):
        return load(spec, vulkan_id() if backend == "vulkan" else tensorflow_device().id)


def runner(backend):
    return lambda network, *arguments: loaded_on(backend, network).run(*arguments)
