"""The tile size for a Vulkan GPU, from its memory and the network's needs."""

import math

from neural_enlarge.models.network import Network

_SIDES = (512, 384, 256, 192, 128, 96, 64, 32)
_LONGEST_OVERLAP = 40
# Winograd convolution keeps transformed copies of its input and output.
_SCRATCH_COPIES = 4.5
# A tile should take well under the two seconds after which Windows resets a busy GPU.
_MULTIPLY_ADDS = {"discrete": 2**40, "integrated": 2**37}


def tile_side(network: Network, memory_bytes: int, discrete: bool) -> int:
    """The largest side that needs at most half of the memory in float32, and not too much time."""
    by_memory = memory_bytes / 2 / (4 * peak_values_per_pixel(network))
    by_time = _MULTIPLY_ADDS["discrete" if discrete else "integrated"] / (network.multiply_adds + 1)
    overlap = 2 * min(network.reach, _LONGEST_OVERLAP)
    limit = min(math.sqrt(by_memory) - overlap, math.sqrt(by_time))
    return next((side for side in _SIDES if side <= limit), _SIDES[-1])


def peak_values_per_pixel(network: Network) -> float:
    """The most numbers held at once for each input pixel."""
    sizes = [float(value.channels * value.scale**2) for value in network.values]
    numbered = list(enumerate(network.layers, 1))
    last_reader = {index: number for number, layer in numbered for index in layer.inputs}
    held = peak = sizes[0]
    for number, layer in numbered:
        held += sizes[number]
        peak = max(peak, held + _SCRATCH_COPIES * max(sizes[number], sizes[layer.inputs[0]]))
        held -= sum(sizes[index] for index in set(layer.inputs) if last_reader[index] == number)
    return peak
