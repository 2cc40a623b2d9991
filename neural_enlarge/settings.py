"""Every setting, declared once for the window, the command line, presets and the Python API."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from neural_enlarge import options
from neural_enlarge.errors import SettingsError
from neural_enlarge.measures import MAX_SIDE, Size, box_pixels, paper_inches, paper_name
from neural_enlarge.options import Affects, Option, Values, number, one_of, text

DEFAULT_SCALE = 2
MAX_SCALE = 16
DEFAULT_PRINT_DPI = 300
SIZE_OPTIONS = ("scale", "long_edge", "width", "height", "size", "print")

_SIDE = number(int, 1, MAX_SIDE, "PX")
_SHARE = number(float, 0, 1, "0..1")


def _setting(
    default: Any,
    values: Values,
    help: str,
    group: str,
    affects: Affects = Affects.PIXELS,
    short: str | None = None,
) -> Any:
    return field(default=default, metadata={"option": Option(values, affects, group, help, short)})


# fmt: off
@dataclass(frozen=True)
class Settings:
    """Every option of `neural-enlarge run`, checked on construction.

    At most one of the `SIZE_OPTIONS` is given; with none, the scale is 2.
    """

    scale: float | None = _setting(
        None, number(float, 1, MAX_SCALE, "S"),
        f"above 1, up to {MAX_SCALE}; default {DEFAULT_SCALE}", "size", short="-s")
    long_edge: int | None = _setting(None, _SIDE, "the longer side, in pixels", "size")
    width: int | None = _setting(None, _SIDE, "the width, in pixels", "size")
    height: int | None = _setting(None, _SIDE, "the height, in pixels", "size")
    size: str | None = _setting(
        None, options.BOX, "a box in pixels; a larger picture is reduced to it", "size")
    print: str | None = _setting(
        None, options.PAPER, "a paper, such as A4, Letter, 20x30cm or 8x10in", "size")
    fit: str | None = _setting(
        None, one_of("inside", "crop", "pad"),
        "how the picture meets --size (default inside) or --print (default: covers it, uncropped)",
        "size")
    crop_position: float = _setting(
        0.5, _SHARE, "what --fit crop keeps: 0 is the left or top, 1 the right or bottom", "size")
    dpi: int | None = _setting(
        None, number(int, 1, 10_000, "N"),
        f"the resolution; {DEFAULT_PRINT_DPI} with --print", "size")

    model: str = _setting(
        "auto", options.MODEL,
        "auto picks restore, standard or pixels for each picture; see `neural-enlarge models`",
        "picture", short="-m")
    denoise: float | str = _setting(
        "auto", number(float, 0, 1, "auto|0..1", "auto"), "how damaged the source is", "picture")
    strength: float = _setting(1.0, _SHARE, "blends with plain Lanczos, which is 0", "picture")
    seamless: bool = _setting(
        False, options.SWITCH, "wrap the edges of a repeating texture", "picture")
    normal_map: bool = _setting(
        False, options.SWITCH, "the pixels are directions: keep them at unit length", "picture")
    alpha: str = _setting(
        "transparency", one_of("transparency", "data"),
        "data: colour and alpha never affect each other", "picture")
    background: str = _setting(
        "white", options.COLOUR, "for padding, and for formats without transparency", "picture")

    format: str = _setting(
        "same", one_of("same", "png", "jpeg", "webp", "tiff", "avif", "jxl", "tga", "dds",
                       jpg="jpeg", tif="tiff"),
        "the results' file format", "files", Affects.ENCODING, "-f")
    quality: int | None = _setting(
        None, number(int, 1, 100, "Q"), "1 to 100, for lossy formats", "files", Affects.ENCODING)
    max_file_size: int | None = _setting(
        None, options.FILE_SIZE, "take the highest quality that fits, such as 500KB or 1MB",
        "files", Affects.ENCODING)
    metadata: str = _setting(
        "all", one_of("all", "no-location", "none"), "what to keep", "files", Affects.METADATA)
    output: Path | None = _setting(  # noqa: RUF009
        None, options.FOLDER, "where results go; default: beside what is given", "files",
        Affects.PLACE, "-o")
    suffix: str | None = _setting(
        None, text(r'[^\x00-\x1f/\\:*?"<>|]*', "usable in a file name", "TEXT"),
        "added to names; default: the size (_2x), or none with -o", "files", Affects.PLACE)
    overwrite: bool = _setting(
        False, options.SWITCH, "redo every picture; other files in the way go to the trash",
        "files", Affects.PLACE)

    subpixel: str = _setting(
        "deconv", one_of("deconv", "phase-shift"),
        "how the sub-pixel shuffle is computed; the pixels are the same", "running", Affects.SPEED)
    device: str = _setting(
        "auto", text(r"auto|cpu|(cuda|vulkan):[0-9]+", "auto, cpu, cuda:N or vulkan:N",
                     "auto|cpu|cuda:N|vulkan:N"),
        "where the network runs", "running", Affects.SPEED)
    # fmt: on

    def __post_init__(self) -> None:
        goals = [name for name in SIZE_OPTIONS if getattr(self, name) is not None]
        if len(goals) > 1:
            raise SettingsError(f"give one size, not {' and '.join(goals)}")
        if not goals:
            object.__setattr__(self, "scale", DEFAULT_SCALE)
        for name, option in OPTIONS.items():
            if (value := getattr(self, name)) is not DEFAULTS[name]:
                object.__setattr__(self, name, option.checked(name, value))
        if self.fit and not (self.size or self.print):
            raise SettingsError("fit needs a size in pixels (size) or a paper (print)")

    def updated(self, **changes: Any) -> Settings:
        """With other options on top. A new size replaces the old one, whatever its kind."""
        if any(changes.get(name) is not None for name in SIZE_OPTIONS):
            has_box = changes.get("size") is not None or changes.get("print") is not None
            dropped = SIZE_OPTIONS if has_box else (*SIZE_OPTIONS, "fit")
            changes = dict.fromkeys(dropped) | changes
        return replace(self, **changes)

    def changed(self, *affecting: Affects) -> dict[str, Any]:
        """The options that are not at their defaults; a size is always among them."""
        return {
            name: value
            for name in (options_affecting(*affecting) if affecting else OPTIONS)
            if (value := getattr(self, name)) != DEFAULTS[name]
        }

    def for_result(self) -> dict[str, Any]:
        """All that decides a result's bytes.

        Defaults are left out, so that a release with a new option still knows its older results.
        """
        return self.changed(Affects.PIXELS, Affects.METADATA, Affects.ENCODING)

    def for_pixels(self) -> Settings:
        """On the same device, without the options that leave the pixels as they are."""
        return Settings(**self.changed(Affects.PIXELS), device=self.device)

    @property
    def box(self) -> Size | None:
        """The width and height that `size` names."""
        return box_pixels(self.size) if self.size else None

    @property
    def paper(self) -> tuple[float, float] | None:
        """The short and the long side, in inches, of the paper that `print` names."""
        return paper_inches(self.print) if self.print else None

    @property
    def fills_transparency(self) -> bool:
        """A padded picture lies on the background, or a cut-out would stand between two bars."""
        return self.fit == "pad" and self.alpha != "data" and not self.normal_map

    @property
    def background_rgb(self) -> tuple[int, int, int]:
        red, green, blue = bytes.fromhex(self.background.replace("white", "#ffffff")[1:])
        return red, green, blue

    @property
    def size_suffix(self) -> str:
        """The default suffix, which names the size asked for: `_2x`, `_3000px`, `_A4`."""
        if self.scale is not None:
            return f"_{self.scale:g}x"
        if self.print is not None:
            measured = "".join(self.print.lower().replace("×", "x").split())
            return f"_{paper_name(self.print) or measured}"
        return f"_{self.size or self.long_edge or self.width or self.height}px"

    @property
    def output_dpi(self) -> int | None:
        """The resolution to record in results, or None to keep the source's."""
        return self.dpi or (DEFAULT_PRINT_DPI if self.print else None)


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings)}
DEFAULTS: dict[str, Any] = {each.name: each.default for each in fields(Settings)}
CHOICES = {name: each.values.choices for name, each in OPTIONS.items() if each.values.choices}


def options_affecting(*affected: Affects) -> list[str]:
    return [name for name, option in OPTIONS.items() if option.affects in affected]


# What `enlarge()`, which writes no file, has no use for.
FILE_OPTIONS = options_affecting(Affects.ENCODING, Affects.PLACE)
