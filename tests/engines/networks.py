"""Small random networks that between them use every layer and both border rules."""

import numpy as np

from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network

random = np.random.default_rng(7)


def numbers(*values):
    return np.array(values, np.float32)


def conv(source, inputs, outputs, size=3, gain=1.0):
    kernel = random.normal(0, gain / (size * inputs**0.5), (size, size, inputs, outputs))
    bias = random.normal(0, 0.1 * gain, outputs)
    return L.Conv((source,), kernel.astype(np.float32), bias.astype(np.float32))


def shuffle(source, scale, channels=3):
    return L.Shuffle((source,), L.shuffle_kernel(scale, channels))


def like_bundled(scale):
    layers = conv(0, 4, 16), L.LeakyRelu((1,), 0.1), conv(2, 16, 16), L.LeakyRelu((3,), 0.1)
    layers += conv(4, 16, 3 * scale**2, gain=0.1), shuffle(5, scale)
    return Network(layers, "extend", takes_level=True, adds_input=True)


def resizing(up, down, method):
    return Network((conv(0, 3, 48), shuffle(1, 4), L.Resize((2,), up, down, method)), "zeros")


def through_large_values(factor, offset):
    """The identity, by way of values that float16 cannot hold, or cannot hold finely enough."""
    there = L.Affine((0,), numbers(factor), numbers(offset))
    back = L.Affine((1,), numbers(1 / factor), numbers(-offset / factor))
    return Network((there, back, L.Resize((2,), 2, 1, "nearest")), "zeros")


NETWORKS = {
    "bundled 2x": like_bundled(2),
    "bundled 3x": like_bundled(3),
    "compact": Network(
        (
            conv(0, 3, 6, size=5),
            L.Prelu((1,), numbers(-0.5, 0, 0.2, 1, 1.7, 0.1)),
            conv(2, 6, 48, gain=0.2),
            shuffle(3, 4),
        ),
        "zeros",
        adds_input=True,
    ),
    "attention": Network(
        (
            L.Affine((0,), numbers(2), numbers(-0.9, -1, -1.1)),
            conv(1, 3, 8),
            L.Silu((2,)),
            L.Sigmoid((2,)),
            L.Affine((4,), numbers(1), numbers(-0.5)),
            L.Add((2, 3)),
            L.Multiply((6, 5)),
            L.Concat((0, 7, 3)),
            conv(8, 19, 12, size=1),
            shuffle(9, 2),
        ),
        "zeros",
    ),
    "dense, unshuffled": Network(
        (
            L.Unshuffle((0,), 2),
            conv(1, 12, 8),
            L.LeakyRelu((2,), 0.2),  # not the convolution's only reader
            L.Concat((2, 3)),
            L.Resize((4,), 2, 1, "nearest"),
            conv(5, 16, 8),
            L.LeakyRelu((6,), 0),
            L.Resize((7,), 2, 1, "nearest"),
            conv(8, 8, 3),
        ),
        "zeros",
    ),
    "two shuffles": Network(
        (conv(0, 3, 16), shuffle(1, 2, 4), conv(2, 4, 12), shuffle(3, 2)), "zeros"
    ),
    "same size": Network(
        (conv(0, 3, 3, size=1), L.Multiply((1, 1)), L.Add((2, 0)), shuffle(3, 1)), "extend"
    ),
    "bicubic 3/4": resizing(3, 4, "bicubic"),
    "bicubic 1/2": resizing(1, 2, "bicubic"),
    "bilinear 3/2": resizing(3, 2, "bilinear"),
    "nearest 3/4": resizing(3, 4, "nearest"),
    "nearest 1/2": resizing(1, 2, "nearest"),
    "thirds": Network(
        (L.Resize((0,), 3, 1, "nearest"), conv(1, 3, 3), L.Resize((2,), 2, 3, "bilinear")), "zeros"
    ),
}
