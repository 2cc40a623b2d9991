"""How large a model may be, so that no file can ask for absurd memory or time.

Each limit leaves room for the largest ESRGANs in use: 128 channels wide, or 16x.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from neural_enlarge.errors import ModelError
from neural_enlarge.models.graph.network import Network

MAX_FILE_BYTES = 512_000_000
MAX_DESCRIPTION_BYTES = 4_000_000  # the part of a file that is parsed: its pickle, header or graph
MAX_WEIGHTS = 100_000_000
MAX_LAYERS = 4096
MAX_SIZE_CHANGES = 16
MAX_CHANNELS = 1024
MAX_STEP = 16
MAX_EXACT_REACH = 128  # the "extend" border rule cannot do with less overlap than the reach
# For each input pixel:
MAX_MULTIPLY_ADDS = 100_000_000
MAX_NUMBERS_COMPUTED = 400_000
MAX_NUMBERS_HELD = 40_000


def require_at_most(limit: int, amount: float, what: str) -> None:
    if amount > limit:
        raise ModelError(f"the model is too large: more than {limit:,} {what}")


def check_shape(shape: Sequence[int]) -> None:
    require_at_most(MAX_CHANNELS, max(shape, default=0), "channels")


def check_layer_types(names: Iterable[str]) -> None:
    """For use before a `Network` is made, since it works out every layer's exact scale."""
    counts = Counter(names)
    require_at_most(MAX_LAYERS, counts.total(), "layers")
    size_changes = counts["Resize"] + counts["Shuffle"] + counts["Unshuffle"]
    require_at_most(MAX_SIZE_CHANGES, size_changes, "changes of size")


def check_cost(network: Network) -> None:
    """Refuse a network that would be too costly to run."""
    check_shape([value.channels for value in network.values])
    require_at_most(MAX_STEP, network.step, "pixels in its smallest tile's side")
    if network.border == "extend":
        require_at_most(MAX_EXACT_REACH, network.reach, "pixels of reach")
    require_at_most(MAX_MULTIPLY_ADDS, network.multiply_adds, "multiply-adds a pixel")
    computed = sum(value.channels * value.scale**2 for value in network.values)
    require_at_most(MAX_NUMBERS_COMPUTED, int(computed), "values computed a pixel")
    require_at_most(MAX_NUMBERS_HELD, numbers_held(network), "values in memory a pixel")


def numbers_held(network: Network, scratch_copies: float = 0) -> float:
    """The most numbers that are alive at once while the layers run, for each input pixel.

    `scratch_copies` counts an engine's own copies of a layer's input or output.
    """
    sizes = [float(value.channels * value.scale**2) for value in network.values]
    last_reader = {i: n for n, layer in enumerate(network.layers, 1) for i in layer.inputs}
    held = most = sizes[0]
    for number, layer in enumerate(network.layers, 1):
        held += sizes[number]
        most = max(most, held + scratch_copies * max(sizes[number], sizes[layer.inputs[0]]))
        held -= sum(sizes[index] for index in set(layer.inputs) if last_reader[index] == number)
    return most
