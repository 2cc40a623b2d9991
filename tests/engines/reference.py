"""Any network in plain float64 NumPy, straight from the definitions, to hold the engines to."""

import numpy as np

from neural_enlarge.models.graph import layers as L


def run(network, tile, level=0.0):
    """An H×W×3 tile in 0..1 through the network, unclipped."""
    tile = tile.astype(np.float64)
    values = [np.dstack([tile, np.full(tile.shape[:2], level)]) if network.takes_level else tile]
    for layer in network.layers:
        values.append(apply(layer, [values[index] for index in layer.inputs], network.border))
    if not network.adds_input:
        return values[-1]
    cut = network.reach if network.border == "extend" else 0
    centre = tile[cut : tile.shape[0] - cut, cut : tile.shape[1] - cut]
    return values[-1] + centre.repeat(network.scale, axis=0).repeat(network.scale, axis=1)


def apply(layer, sources, border):
    x = sources[0]
    match layer:
        case L.Conv():
            return convolve(x, layer.kernel, border) + layer.bias
        case L.LeakyRelu():
            return np.where(x < 0, x * layer.slope, x)
        case L.Prelu():
            return np.where(x < 0, x * layer.slopes, x)
        case L.Sigmoid():
            return sigmoid(x)
        case L.Silu():
            return x * sigmoid(x)
        case L.Affine():
            return x * layer.factor + layer.offset
        case L.Add():
            return x + sources[1]
        case L.Multiply():
            return x * sources[1]
        case L.Concat():
            return np.dstack(sources)
        case L.Shuffle():
            return shuffle(x, layer.scale)
        case L.Unshuffle(factor=step):
            return np.dstack([x[row::step, column::step] for row, column in np.ndindex(step, step)])
        case L.Resize():
            return resize_rows(resize_rows(x, layer).swapaxes(0, 1), layer).swapaxes(0, 1)
    raise NotImplementedError(layer)


def sigmoid(x):
    return (1 + np.tanh(x / 2)) / 2


def convolve(x, kernel, border):
    size = len(kernel)
    if border == "zeros":
        x = np.pad(x, [(size // 2,) * 2, (size // 2,) * 2, (0, 0)])
    height, width = x.shape[0] - size + 1, x.shape[1] - size + 1
    return sum(x[i : i + height, j : j + width] @ kernel[i, j] for i, j in np.ndindex(size, size))


def shuffle(values, r):
    height, width, depth = values.shape
    result = np.empty((height * r, width * r, depth // r**2))
    for y, x, c in np.ndindex(r, r, depth // r**2):
        result[y::r, x::r, c] = values[..., c * r * r + x * r + y]
    return result


def resize_rows(x, layer):
    up, down = layer.numerator, layer.denominator
    targets = np.arange(len(x) * up // down)
    if layer.method == "nearest":
        return x[targets * down // up]  # from the corner, as in PyTorch and ncnn
    positions = (targets + 0.5) * down / up - 0.5
    result = 0
    for offset in (-1, 0, 1, 2):
        rows = np.floor(positions).astype(int) + offset
        d = np.abs(positions - rows)
        if layer.method == "bilinear":
            weights = np.maximum(1 - d, 0)
        else:
            weights = np.where(
                d <= 1, (d - 1) * (1.25 * d**2 - d - 1), -0.75 * (d - 1) * (d - 2) ** 2
            )
        result = result + weights[:, None, None] * x[rows.clip(0, len(x) - 1)]
    return result
