"""What callers need to know about one network, so that none of them has to guess."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.int8 import Int8Conv

Precision = Literal["float32", "bfloat16", "float16", "int8"]
CostClass = Literal["tiny", "light", "medium", "heavy"]

_MOST_MULTIPLY_ADDS: dict[CostClass, int] = {"tiny": 50_000, "light": 400_000, "medium": 3_000_000}


@dataclass(frozen=True)
class ModelSpec:
    """A model at one scale. `Network` explains the geometry."""

    network: Network
    name: str = "the model"  # its file's, for messages
    # Known to be as good as float32 on the processor. Any other is tested when it is loaded.
    trusted_precisions: tuple[Precision, ...] = ("float32",)
    int8: tuple[Int8Conv, ...] = field(default=(), compare=False, repr=False)  # if it has them

    @property
    def scale(self) -> int:
        return self.network.scale

    @property
    def step(self) -> int:
        return self.network.step

    @property
    def reach(self) -> int:
        return self.network.reach

    @property
    def overlap(self) -> int:
        return self.network.overlap

    @property
    def border(self) -> Literal["extend", "zeros"]:
        return self.network.border

    @property
    def lost_border(self) -> int:
        return self.network.lost_border

    @property
    def multiply_adds(self) -> int:
        return self.network.multiply_adds

    @property
    def takes_level(self) -> bool:
        return self.network.takes_level

    @property
    def restores(self) -> bool:
        """Whether its level means all damage, blur too. Only those look past 3×3 at first."""
        return self.takes_level and self.network.values[1].reach > 1

    @property
    def shares_tiles(self) -> bool:
        """Whether pictures can lie side by side in a tile. Zero padding needs the real edge."""
        return self.border == "extend"

    @property
    def keeps_flat_colour(self) -> bool:
        """Whether all flat colours move alike, as in any network that `train` makes."""
        return self.takes_level and self.border == "extend"

    @cached_property
    def cost_class(self) -> CostClass:
        """Models of one class are quickest on the same device."""
        fitting = (name for name, most in _MOST_MULTIPLY_ADDS.items() if self.multiply_adds <= most)
        return next(fitting, "heavy")

    @property
    def is_light(self) -> bool:
        """Whether it is quick on any device."""
        return self.cost_class in ("tiny", "light")

    @cached_property
    def has_shuffle(self) -> bool:
        return any(isinstance(layer, L.Shuffle) for layer in self.network.layers)

    @cached_property
    def architecture(self) -> str:
        """For display. It is told from the layers, since a converted file has nothing else."""
        kinds = {type(layer) for layer in self.network.layers}
        if self.takes_level:
            return "Neural Enlarge"
        if {L.Sigmoid, L.Multiply, L.Concat} <= kinds:
            return "SPAN"
        if {L.LeakyRelu, L.Concat, L.Add} <= kinds:
            return "ESRGAN"
        return "Compact" if L.Prelu in kinds and L.Concat not in kinds else "Other"
