"""ESRGAN (RRDBNet) in its three key layouts, with the unshuffle and ESRGAN+ variants."""

from dataclasses import dataclass

from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.importers.builder import Builder
from neural_enlarge.models.importers.checkpoint import Checkpoint

_SLOPE = 0.2
_RESIDUAL_FACTOR = 0.2


@dataclass(frozen=True)
class _Layout:
    """The names of a checkpoint's layers."""

    first: str
    blocks: list[list[str]]  # each block's three dense units
    conv: str  # within a unit
    trunk_end: str
    doublings: list[str]
    high_resolution: str
    last: str


def recognises(weights: Checkpoint) -> bool:
    firsts = ("model.1.sub.0.RDB1.conv1.0", "RRDB_trunk.0.RDB1.conv1", "body.0.rdb1.conv1")
    return any(f"{name}.weight" in weights for name in firsts)


def build(weights: Checkpoint) -> Network:
    layout = _layout_of(weights)
    net = Builder()
    inputs, outputs = weights.shape(layout.first)[1], weights.shape(layout.last)[0]
    unshuffle = {4 * outputs: 2, 16 * outputs: 4}.get(inputs, 1)
    x = net.unshuffle(net.input(inputs // unshuffle**2), unshuffle)
    x = features = net.conv(x, *weights.conv(layout.first))
    for units in layout.blocks:
        block_input = x
        for unit in units:
            x = _dense_unit(net, weights, x, unit, layout.conv)
        x = net.add(net.affine(x, _RESIDUAL_FACTOR), block_input)
    x = net.add(net.conv(x, *weights.conv(layout.trunk_end)), features)
    for name in layout.doublings:
        x = net.leaky_relu(net.conv(net.resize(x, 2, "nearest"), *weights.conv(name)), _SLOPE)
    x = net.leaky_relu(net.conv(x, *weights.conv(layout.high_resolution)), _SLOPE)
    return net.finish(net.conv(x, *weights.conv(layout.last)))


def _dense_unit(net: Builder, weights: Checkpoint, x: int, unit: str, conv_name: str) -> int:
    seen = [x]

    def conv(number: int) -> int:
        return net.conv(net.concat(*seen), *weights.conv(f"{unit}.{conv_name.format(number)}"))

    is_plus = (shortcut := f"{unit}.conv1x1.weight") in weights
    for number in (1, 2, 3, 4):
        grown = net.leaky_relu(conv(number), _SLOPE)
        if is_plus and number == 2:
            grown = net.add(net.conv(x, weights.take(shortcut)), grown)
        if is_plus and number == 4:
            grown = net.add(grown, seen[2])
        seen.append(grown)
    return net.add(net.affine(conv(5), _RESIDUAL_FACTOR), x)


def _layout_of(weights: Checkpoint) -> _Layout:
    def blocks(trunk: str, unit: str, count: int) -> list[list[str]]:
        return [[f"{trunk}{block}.{unit}{n}" for n in (1, 2, 3)] for block in range(count)]

    if "model.0.weight" in weights:
        count, last = weights.highest("model.1.sub."), weights.highest("model.")
        return _Layout(
            "model.0",
            blocks("model.1.sub.", "RDB", count),
            "conv{}.0",
            f"model.1.sub.{count}",
            [f"model.{index}" for index in range(3, last - 3, 3)],
            f"model.{last - 2}",
            f"model.{last}",
        )
    trunk, unit, trunk_end, doubling, high_resolution = (
        ("RRDB_trunk.", "RDB", "trunk_conv", "upconv", "HRconv")
        if "trunk_conv.weight" in weights
        else ("body.", "rdb", "conv_body", "conv_up", "conv_hr")
    )
    return _Layout(
        "conv_first",
        blocks(trunk, unit, weights.highest(trunk) + 1),
        "conv{}",
        trunk_end,
        [f"{doubling}{number + 1}" for number in range(weights.highest(doubling))],
        high_resolution,
        "conv_last",
    )
