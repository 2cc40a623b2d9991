"""Small state dicts of each architecture, with weights large enough for every layer to matter."""

import numpy as np

ESRGAN_LAYOUTS = {
    "bsrgan": ("RRDB_trunk.{}.RDB{}", "trunk_conv", "upconv", "HRconv"),
    "real-esrgan": ("body.{}.rdb{}", "conv_body", "conv_up", "conv_hr"),
}


class Weights(dict):
    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)

    def conv(self, name, inputs, outputs, size=3, gain=1.0):
        spread = gain / np.sqrt(inputs * size * size)
        weight = self.random.normal(0, spread, (outputs, inputs, size, size))
        self[f"{name}.weight"] = weight.astype(np.float32)
        self[f"{name}.bias"] = self.random.normal(0, 0.1, outputs).astype(np.float32)


def compact(scale=2, channels=3, width=6, depth=1, seed=0):
    state = Weights(seed)
    for index in range(depth + 1):
        state.conv(f"body.{2 * index}", width if index else channels, width)
        state[f"body.{2 * index + 1}.weight"] = state.random.uniform(-1, 2, width).astype("f4")
    state.conv(f"body.{2 * depth + 2}", width, channels * scale**2, gain=0.2)
    return dict(state)


def esrgan(layout="old", doublings=1, unshuffle=1, channels=3, plus=False, size=(6, 4, 1)):
    width, growth, blocks = size
    if layout == "old":
        first, unit, conv = "model.0", "model.1.sub.{}.RDB{}", "conv{}.0"
        tail = [f"model.1.sub.{blocks}", *(f"model.{3 * n + 3}" for n in range(doublings))]
        tail += [f"model.{3 * doublings + 2}", f"model.{3 * doublings + 4}"]
    else:
        first, conv = "conv_first", "conv{}"
        unit, trunk_end, up, high = ESRGAN_LAYOUTS[layout]
        tail = [trunk_end, *(f"{up}{n + 1}" for n in range(doublings)), high, "conv_last"]
    state = Weights()
    state.conv(first, channels * unshuffle**2, width)
    for name in (unit.format(block, n) for block in range(blocks) for n in (1, 2, 3)):
        for n in range(5):
            state.conv(
                f"{name}.{conv.format(n + 1)}", width + n * growth, growth if n < 4 else width
            )
        if plus:
            state.conv(f"{name}.conv1x1", width, growth, size=1)
            del state[f"{name}.conv1x1.bias"]
    for name in tail:
        state.conv(name, width, channels if name == tail[-1] else width)
    return dict(state)


def span(scale=2, channels=3, folded=False, normalised=True, width=6):
    state = Weights()
    names = [f"block_{block}.c{n}_r" for block in range(1, 7) for n in (1, 2, 3)]
    for name in ("conv_1", *names, "conv_2"):
        inputs = channels if name == "conv_1" else width
        gain = 0.02 if name == "conv_1" and normalised else 1
        state.conv(f"{name}.eval_conv", inputs, width, gain=gain)  # stale, unless folded
        if not folded:
            state.conv(f"{name}.sk", inputs, width, 1, gain)
            state.conv(f"{name}.conv.0", inputs, 2 * inputs, 1, gain)
            state.conv(f"{name}.conv.1", 2 * inputs, 2 * width)
            state.conv(f"{name}.conv.2", 2 * width, width, 1)
    state.conv("conv_cat", 4 * width, width, 1)
    state.conv("upsampler.0", width, channels * scale**2, gain=0.1)
    if not normalised:
        state["no_norm"] = np.zeros(1, np.float32)
    return dict(state)
