"""The options of a training run."""

from dataclasses import dataclass, field
from typing import NamedTuple

from neural_enlarge.errors import SettingsError


class Shape(NamedTuple):
    width: int  # a multiple of 16, which is what vector units fill
    depth: int  # middle layers
    first_kernel: int = 3


# Removing colour noise takes a pixel's difference from a wide mean, hence restore's first kernel.
SIZES = {"fast": Shape(16, 9), "standard": Shape(32, 12), "restore": Shape(48, 9, 7)}
SHUFFLE_KERNELS = ("frozen", "one-hot", "random")
REDUCTIONS = ("bicubic", "box", "lanczos", "blurred")
CLEAN_SHARE = 0.72
# A checkpoint names these only where they were given, so that one from any release resumes.
_LATER_OPTIONS = ("depth", "clean_share", "restoring", "vgg", "perceptual", "teacher")


@dataclass(frozen=True)
class Recipe:
    scale: int = 2
    size: str = "fast"
    start_from: str | None = None  # a model to fine-tune, which then decides the size
    shuffle_kernel: str = "frozen"  # or how one that learns starts
    learning_rate: float = 3e-3
    seed: int = 0
    depth: int | None = field(default=None, repr=False)  # middle layers, if not the size's
    clean_share: float = field(default=CLEAN_SHARE, repr=False)  # of the examples
    restoring: bool = field(default=False, repr=False)  # from every kind of damage, blur too
    vgg: str | None = field(default=None, repr=False)  # the file for a perceptual loss
    perceptual: float = field(default=1.0, repr=False)  # that loss's weight
    teacher: str | None = field(default=None, repr=False)  # a model to learn from as well

    def __str__(self) -> str:
        """What a checkpoint knows the options by."""
        changed = [name for name in _LATER_OPTIONS if getattr(self, name) != getattr(Recipe, name)]
        return repr(self) + "".join(f" {name} {getattr(self, name)}" for name in changed)

    def __post_init__(self) -> None:
        if self.scale not in (2, 3, 4):
            raise SettingsError(f"scale must be 2, 3 or 4, not {self.scale}")
        if not 0 < self.learning_rate < 1:
            raise SettingsError(f"learning rate must be between 0 and 1, not {self.learning_rate}")
        if self.depth is not None and not 1 <= self.depth <= 30:
            raise SettingsError(f"depth must be from 1 to 30, not {self.depth}")
        if not 0 <= self.clean_share <= 1:
            raise SettingsError(f"clean share must be from 0 to 1, not {self.clean_share}")
        if (self.vgg or self.teacher) and not self.restoring:
            raise SettingsError("a perceptual loss or a teacher is only for a restoring model")
        if not 0 < self.perceptual <= 10:
            raise SettingsError(
                f"perceptual weight must be above 0, up to 10, not {self.perceptual}"
            )
        if self.seed < 0:
            raise SettingsError(f"seed must not be negative, not {self.seed}")


@dataclass(frozen=True)
class Budget:
    """When to stop: after `steps` if given, which is repeatable, else after `minutes`."""

    minutes: float = 10.0
    steps: int | None = None

    def __post_init__(self) -> None:
        if not (self.minutes > 0 and (self.steps is None or self.steps > 0)):
            raise SettingsError("minutes and steps must be above 0")

    def spent(self, steps: int, seconds: float) -> float:
        return min(1.0, steps / self.steps if self.steps else seconds / 60 / self.minutes)
