"""The three architectures computed step by step in NumPy, with nothing folded or reordered."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def conv(state, name, x, pad=True):
    weight = state[f"{name}.weight"]
    size = weight.shape[-1]
    windows = sliding_window_view(padded(x, size // 2 * pad), (size, size), (0, 1))
    return np.tensordot(windows, weight, ((2, 3, 4), (1, 2, 3))) + state.get(f"{name}.bias", 0)


def padded(x, width):
    return np.pad(x, ((width, width), (width, width), (0, 0)))


def leaky(x, slope=0.2):
    return np.where(x > 0, x, x * slope)


def sigmoid(x):
    return (1 + np.tanh(x / 2)) / 2


def repeated(x, scale):
    return x.repeat(scale, 0).repeat(scale, 1)


def shuffled(x, scale):
    height, width, _ = x.shape
    cells = x.reshape(height, width, -1, scale, scale).transpose(0, 3, 1, 4, 2)
    return cells.reshape(height * scale, width * scale, -1)


def unshuffled(x, factor):
    height, width = x.shape[0] // factor, x.shape[1] // factor
    cells = x.reshape(height, factor, width, factor, -1).transpose(0, 2, 4, 1, 3)
    return cells.reshape(height, width, -1)


def compact(state, picture, scale):
    x = leaky(conv(state, "body.0", picture), state["body.1.weight"])
    x = leaky(conv(state, "body.2", x), state["body.3.weight"])
    return shuffled(conv(state, "body.4", x), scale) + repeated(picture, scale)


def esrgan(state, picture, doublings, unshuffle):
    """One block, in Real-ESRGAN's layout."""
    x = features = conv(state, "conv_first", unshuffled(picture, unshuffle))
    for unit in ("body.0.rdb1", "body.0.rdb2", "body.0.rdb3"):
        plus = f"{unit}.conv1x1.weight" in state
        x1 = leaky(conv(state, f"{unit}.conv1", x))
        x2 = leaky(conv(state, f"{unit}.conv2", np.dstack([x, x1])))
        x2 += conv(state, f"{unit}.conv1x1", x) if plus else 0
        x3 = leaky(conv(state, f"{unit}.conv3", np.dstack([x, x1, x2])))
        x4 = leaky(conv(state, f"{unit}.conv4", np.dstack([x, x1, x2, x3]))) + plus * x2
        x = x + 0.2 * conv(state, f"{unit}.conv5", np.dstack([x, x1, x2, x3, x4]))
    x = features + conv(state, "conv_body", features + 0.2 * x)
    for number in range(doublings):
        x = leaky(conv(state, f"conv_up{number + 1}", repeated(x, 2)))
    return conv(state, "conv_last", leaky(conv(state, "conv_hr", x)))


def span(state, picture, scale):
    def unit(name, x):
        if f"{name}.sk.weight" not in state:
            return conv(state, f"{name}.eval_conv", x)
        chain = padded(x, 1)
        for step in range(3):
            chain = conv(state, f"{name}.conv.{step}", chain, pad=False)
        return chain + conv(state, f"{name}.sk", x)

    def silu(x):
        return x * sigmoid(x)

    if "no_norm" not in state:
        picture = (picture - [0.4488, 0.4371, 0.4040]) * 255
    values = [unit("conv_1", picture)]
    for block in range(1, 7):
        p = silu(unit(f"block_{block}.c1_r", values[-1]))
        q = unit(f"block_{block}.c3_r", silu(unit(f"block_{block}.c2_r", p)))
        values.append((q + values[-1]) * (sigmoid(q) - 0.5))
    joined = np.dstack([values[0], unit("conv_2", values[6]), values[1], p])
    return shuffled(conv(state, "upsampler.0", conv(state, "conv_cat", joined)), scale)
