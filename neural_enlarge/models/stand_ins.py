"""Random weights in the shapes of common community models, to time a device without a download."""

import numpy as np

from neural_enlarge.models.importers.builder import INPUT, Builder
from neural_enlarge.models.spec import ModelSpec


class _RandomBuilder(Builder):
    def __init__(self) -> None:
        super().__init__()
        self._random = np.random.default_rng(0)

    def layer(self, x: int, outputs: int, gain: float = 1.0) -> int:
        inputs = self.channels[x]
        weight = self._random.standard_normal((outputs, inputs, 3, 3), np.float32)
        return self.conv(x, weight * np.float32(gain / (3 * inputs**0.5)))

    def spec(self, detail: int, name: str) -> ModelSpec:
        return ModelSpec(self.finish(self.add(detail, self.resize(INPUT, 4, "nearest"))), name)


def compact() -> ModelSpec:
    """As realesr-animevideov3."""
    net, x = _RandomBuilder(), INPUT
    for _ in range(17):
        x = net.prelu(net.layer(x, 64, 1.3), np.linspace(0, 0.3, 64, dtype=np.float32))
    return net.spec(net.shuffle(net.layer(x, 48, 0.1), 4), "compact")


def esrgan() -> ModelSpec:
    """As RealESRGAN_x4plus_anime_6B."""
    net = _RandomBuilder()
    x = net.layer(INPUT, 64)
    for _ in range(18):
        seen = [x]
        for _ in range(4):
            seen.append(net.leaky_relu(net.layer(net.concat(*seen), 32), 0.2))
        x = net.add(net.layer(net.concat(*seen), 64, 0.2), x)
    for _ in range(2):
        x = net.leaky_relu(net.layer(net.resize(x, 2, "nearest"), 64), 0.2)
    return net.spec(net.layer(net.leaky_relu(net.layer(x, 64), 0.2), 3, 0.1), "esrgan")
