"""The options of a training run."""

from dataclasses import dataclass, field

from neural_enlarge.errors import SettingsError

# Channels, and middle layers. Widths are multiples of 16, which is what vector units fill.
SIZES = {"fast": (16, 9), "standard": (32, 12)}
SHUFFLE_KERNELS = ("frozen", "one-hot", "random")
REDUCTIONS = ("bicubic", "box", "lanczos", "blurred")
CLEAN_SHARE = 0.72
_LATER_OPTIONS = ("depth", "clean_share")  # than the first release, whose checkpoints still resume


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
