"""The Vulkan device that tests run on."""

import functools
import os

import pytest

from neural_enlarge.engines.listing import list_devices


@functools.cache
def vulkan_id():
    """A real GPU if one works, else the software one. Only outside CI may there be neither."""
    for device in list_devices():
        if device.id.startswith("vulkan:") and (device.software or not device.problem):
            return device.id
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up("there is no Vulkan device; mesa-vulkan-drivers has a software one")
