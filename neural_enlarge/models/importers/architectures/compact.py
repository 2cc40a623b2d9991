"""Compact (SRVGGNetCompact): a plain stack of convolutions that adds detail to the input."""

import math

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers.builder import Builder
from neural_enlarge.models.importers.checkpoint import Checkpoint


def recognises(weights: Checkpoint) -> bool:
    return "body.0.weight" in weights and "body.2.weight" in weights


def build(weights: Checkpoint) -> Network:
    if "body.1.weight" not in weights:
        raise ModelError(
            "Compact without PReLU is not supported: the file does not say which activation it uses"
        )
    net = Builder()
    channels = weights.shape("body.0")[1]
    x = picture = net.input(channels)
    last = weights.highest("body.")
    for index in range(0, last, 2):
        x = net.conv(x, *weights.conv(f"body.{index}"))
        x = net.prelu(x, weights.take(f"body.{index + 1}.weight"))
    x = net.conv(x, *weights.conv(f"body.{last}"))
    scale = math.isqrt(net.channels[x] // channels)
    return net.finish(net.add(net.shuffle(x, scale), net.resize(picture, scale, "nearest")))
