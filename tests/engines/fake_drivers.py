"""Stand-ins for the driver calls. They run in real child processes, and really crash or hang.

Each card does what its name says.
"""

import json
import os
import sys
import time

from neural_enlarge.engines import self_test as probe
from neural_enlarge.engines.devices import discovery as devices
from neural_enlarge.engines.devices import drivers as probe_drivers
from neural_enlarge.engines.ncnn import vulkan_worker

_networks = {}


def install(monkeypatch, vulkan=(), cuda=(), cudnn=True):
    """`vulkan` lists (name, kind) and `cuda` names; either may be one word for the whole driver."""
    monkeypatch.setenv("FAKE_GPUS", json.dumps({"vulkan": vulkan, "cuda": cuda, "cudnn": cudnn}))
    monkeypatch.setattr(probe_drivers, "may_have_gpu", lambda: True)
    monkeypatch.setattr(probe_drivers, "may_have_cuda", lambda: bool(cuda))
    monkeypatch.setattr(probe_drivers, "find_vulkan", find_vulkan)
    monkeypatch.setattr(probe_drivers, "find_cuda", find_cuda)
    monkeypatch.setattr(probe, "prove_cuda", prove_cuda)
    for function in memory_budget, keep, run:
        monkeypatch.setattr(vulkan_worker, function.__name__, function)
    monkeypatch.setattr(devices, "_cuda_crashes", [])
    devices._prove_cuda.cache_clear()


def _fake(key):
    found = json.loads(os.environ["FAKE_GPUS"])[key]
    misbehave(found)
    return found


def misbehave(how):
    print("driver chatter", flush=True)
    print("driver chatter", file=sys.stderr, flush=True)
    if how == "crashes":
        os._exit(139)
    if how == "hangs":
        time.sleep(600)


def find_vulkan():
    return _fake("vulkan")


def find_cuda():
    return [(name, 2**28) for name in _fake("cuda")], _fake("cudnn")


def prove_cuda(device):
    misbehave(device.name)


def memory_budget(index):
    return 2**30


def keep(key, network, others):
    _networks[key] = network


def run(index, key, tile, level, subpixel, half):
    from tests.engines import reference

    name = _fake("vulkan")[index][0]
    misbehave(name)
    if len(tile) > 100:
        misbehave(name.removesuffix(" on large tiles"))
        print(name.removeprefix("prints "), file=sys.stderr, flush=True)
    is_bytes = tile.dtype == "uint8"
    result = reference.run(_networks[key], tile / 255 if is_bytes else tile, level)
    result *= name != "gives black"
    return ((result.clip(0, 1) * 255).round() if is_bytes else result).astype(tile.dtype)
