"""The options of a job, shared by the window, the command line and the Python API."""

import math
import os
import re
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path

from neural_enlarge.errors import SettingsError

DEFAULT_SCALE = 2
MAX_SCALE = 16
DEFAULT_PRINT_DPI = 300

CHOICES = {
    "format": ("same", "png", "jpeg", "webp", "tiff", "avif", "tga"),
    "alpha": ("transparency", "data"),
    "metadata": ("all", "no-location", "none"),
    "subpixel": ("deconv", "phase-shift"),
}
SIZE_GOALS = ("scale", "long_edge", "width", "height", "print")

_LENGTH = r"\s*([0-9]{1,6}(?:[.,][0-9]{1,6})?)\s*"
_PRINT_SIZE = re.compile(rf"{_LENGTH}[x×]{_LENGTH}(cm|mm|in)\s*", re.IGNORECASE)
_UNITS_PER_INCH = {"cm": 2.54, "mm": 25.4, "in": 1.0}


@dataclass(frozen=True)
class Settings:
    """Every option of `neural-enlarge run`, checked on construction.

    At most one of `scale`, `long_edge`, `width`, `height` and `print` is given; with none, the
    scale is 2.
    """

    scale: float | None = None
    long_edge: int | None = None
    width: int | None = None
    height: int | None = None
    print: str | None = None
    dpi: int | None = None
    model: str = "standard"
    denoise: float | str = "auto"
    strength: float = 1.0
    seamless: bool = False
    alpha: str = "transparency"
    format: str = "same"
    quality: int | None = None
    metadata: str = "all"
    output: Path | None = None
    suffix: str | None = None
    overwrite: bool = False
    subpixel: str = "deconv"
    device: str = "auto"

    def __post_init__(self) -> None:
        goals = [name for name in SIZE_GOALS if getattr(self, name) is not None]
        if len(goals) > 1:
            raise SettingsError(f"give one size, not {' and '.join(goals)}")
        if not goals:
            self._set("scale", DEFAULT_SCALE)
        self._check_number("scale", float, 1, MAX_SCALE)
        for name in ("long_edge", "width", "height"):
            self._check_number(name, int, 1, 1_000_000)
        self._check_number("dpi", int, 1, 10_000)
        self._check_number("quality", int, 1, 100)
        self._check_number("strength", float, 0, 1)
        if self.denoise != "auto":
            self._check_number("denoise", float, 0, 1)
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise SettingsError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        if not re.fullmatch(r"auto|cpu|(cuda|vulkan):[0-9]+", str(self.device)):
            raise SettingsError(
                f"device must be auto, cpu, cuda:N or vulkan:N, not {self.device!r}"
            )
        if self.suffix and re.search(r'[\x00-\x1f/\\:*?"<>|]', self.suffix):
            raise SettingsError(f"suffix must be usable in a file name, not {self.suffix!r}")
        if self.print is not None:
            print_inches(self.print)
        self._set("model", os.fspath(self.model))
        if self.output is not None:
            self._set("output", Path(self.output))

    @property
    def size_suffix(self) -> str:
        """The default suffix, which names the size asked for: `_2x`, `_3000px`, `_20x30cm`."""
        if self.scale is not None:
            return f"_{self.scale:g}x"
        if self.print is not None:
            return "_" + "".join(self.print.lower().replace("×", "x").split())
        return f"_{self.long_edge or self.width or self.height}px"

    @property
    def output_dpi(self) -> int | None:
        """The resolution to record in results, or None to keep the source's."""
        return self.dpi or (DEFAULT_PRINT_DPI if self.print else None)

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _check_number(self, name: str, kind: type, low: float, high: float) -> None:
        value = getattr(self, name)
        if value is None and getattr(Settings, name) is None:
            return
        is_number = isinstance(value, Integral if kind is int else Real)
        if isinstance(value, bool) or not is_number or not low <= value <= high:
            what = "a whole number" if kind is int else "a number"
            raise SettingsError(f"{name} must be {what} from {low} to {high:,}, not {value!r}")
        self._set(name, kind(value))


def print_inches(text: str) -> tuple[float, float]:
    """The short and long side, in inches, of a paper size such as `20x30cm` or `8x10in`."""
    if match := _PRINT_SIZE.fullmatch(str(text)):
        per_inch = _UNITS_PER_INCH[match[3].lower()]
        short, long = sorted(float(side.replace(",", ".")) / per_inch for side in match.group(1, 2))
        if not math.isclose(short, 0):
            return short, long
    raise SettingsError(f"print must look like 20x30cm, 210x297mm or 8x10in, not {text!r}")
