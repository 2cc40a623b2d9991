"""Stand-ins for the driver calls. They run in real child processes, and really crash or hang.

Each card does what its name says. A Vulkan one computes with ncnn on the processor.
"""

import json
import os
import sys
import time
from functools import cache

from neural_enlarge.engines import loading
from neural_enlarge.engines.backends import reference_model
from neural_enlarge.engines.devices import drivers, history
from neural_enlarge.engines.ncnn import shared_memory, vulkan_worker
from neural_enlarge.errors import DeviceError
from neural_enlarge.locations import data_folder
from neural_enlarge.models.spec import ModelSpec


def install(monkeypatch, vulkan=(), cuda=(), cudnn=True, version=1):
    """Each of `vulkan` and `cuda` lists cards, or is one word for the whole driver."""
    monkeypatch.setenv("FAKE_GPUS", json.dumps({"vulkan": vulkan, "cuda": cuda, "cudnn": cudnn}))
    monkeypatch.setattr(drivers, "may_have_gpu", lambda: True)
    monkeypatch.setattr(drivers, "may_have_cuda", lambda: bool(cuda))
    monkeypatch.setattr(drivers, "versions", lambda: [version])
    monkeypatch.setattr(drivers, "find_vulkan", find_vulkan)
    monkeypatch.setattr(drivers, "find_cuda", find_cuda)
    monkeypatch.setattr(loading, "run_cuda_test", run_cuda_test)
    for function in memory_budget, run:
        monkeypatch.setattr(vulkan_worker, function.__name__, function)
    start_afresh()


def start_afresh():
    """As a new process would."""
    loading.close_all()
    history._read.cache_clear()


def misdeeds():
    """How often any driver has crashed, hung or printed a failure."""
    return len(list(data_folder().glob("misdeed *")))


def _fake(key):
    found = json.loads(os.environ["FAKE_GPUS"])[key]
    misbehave(str(found))
    return found


def misbehave(how):
    print("driver chatter", flush=True)
    print("driver chatter", file=sys.stderr, flush=True)
    if how in ("crashes", "hangs") or how.startswith("prints "):
        (data_folder() / f"misdeed {os.getpid()} {time.time_ns()}").touch()
    if how == "crashes":
        os._exit(139)
    if how == "hangs":
        time.sleep(600)
    if how.startswith("prints "):
        print(how, file=sys.stderr, flush=True)


def find_vulkan():
    return [(name, name == "emulated") for name in _fake("vulkan")]


def find_cuda():
    return [(name, 2**28) for name in _fake("cuda")], _fake("cudnn")


def run_cuda_test(device):
    misbehave(device.name)
    if device.name == "too new":
        raise DeviceError("no kernel image is available")


def memory_budget(index):
    return 2**32


def run(index, key, variant, level, arrays):
    tile, out = shared_memory.attach(arrays)
    name, network = _fake("vulkan")[index], vulkan_worker._networks[key]
    if tile.shape[1] > 2 * len(tile):  # those that test or time a device are square
        name = name.removesuffix(" on wide tiles")
    if not name.endswith(" on wide tiles"):
        misbehave(name)
    result = _on_the_processor(network).run(tile, level, "deconv")
    if name == "gives black" or (name == "fails at Winograd" and _is_wide(network)):
        result[:] = 0
    if name == "gives half black":
        result[len(result) // 2 :] = 0
    out[:] = result


@cache
def _on_the_processor(network):
    return reference_model(ModelSpec(network))


def _is_wide(network):
    return sum(value.channels >= 16 for value in network.values) > 2
