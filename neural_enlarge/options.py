"""How a setting is declared: the values that it takes, its help text and what it affects."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from neural_enlarge import measures
from neural_enlarge.errors import SettingsError


class Affects(Enum):
    PIXELS = auto()
    METADATA = auto()
    ENCODING = auto()
    PLACE = auto()  # where a result is saved
    SPEED = auto()


@dataclass(frozen=True)
class Values:
    """The values that a setting takes."""

    expected: str  # completes "scale must be ..."
    accept: Callable[[Any], Any]  # returns the value to keep, or raises ValueError or TypeError
    metavar: str | None = None  # None for a switch
    from_text: Callable[[str], Any] = str
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Option:
    values: Values
    affects: Affects
    group: str
    help: str
    short: str | None = None

    def checked(self, name: str, value: object) -> Any:
        try:
            return self.values.accept(value)
        except ValueError, TypeError:
            raise SettingsError(f"{name} must be {self.values.expected}, not {value!r}") from None

    def parsed(self, text: str) -> Any:
        """A word of the command line as a value. What cannot be read is left for `checked`."""
        with suppress(ValueError):
            return self.values.from_text(text)
        return text


def number(kind: type, low: int, high: int, metavar: str, word: str | None = None) -> Values:
    """A number in a range, or else the word."""

    def accept(value: Any) -> Any:
        if isinstance(value, str) and value == word:
            return word
        _require(isinstance(value, Integral if kind is int else Real))
        _require(not isinstance(value, bool) and low <= value <= high)
        return kind(value)

    expected = f"a {'whole ' if kind is int else ''}number from {low} to {high:,}"
    expected += f", or {word}" if word else ""
    return Values(expected, accept, metavar, kind, limits=(low, high))


def one_of(*choices: str, **aliases: str) -> Values:
    """One of these words, in any letter case."""

    def accept(value: Any) -> str:
        word = str.lower(value)
        return choices[choices.index(aliases.get(word, word))]

    return Values(f"one of {', '.join(choices)}", accept, "|".join(choices), choices=choices)


def text(pattern: str, expected: str, metavar: str) -> Values:
    return Values(expected, _matching(pattern), metavar)


def _matching(pattern: str) -> Callable[[Any], str]:
    def accept(value: Any) -> str:
        _require(re.fullmatch(pattern, value))
        return value

    return accept


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _switch(value: Any) -> bool:
    _require(type(value).__name__ == "bool")  # Python's or NumPy's
    return bool(value)


def _path(value: Any) -> str:
    return _matching(r"[^\x00]+")(os.fspath(value))


def _paper(value: Any) -> str:
    _require(isinstance(value, str))
    measures.paper_inches(value)
    return measures.paper_name(value) or value


def _box(value: Any) -> str:
    if isinstance(value, tuple | list):
        _require(all(isinstance(side, Integral) for side in value))
        value = "x".join(map(str, value))
    return "{}x{}".format(*measures.box_pixels(value))


def _file_size(value: Any) -> int:
    count = measures.byte_count(value) if isinstance(value, str) else value
    return number(int, 1, 10**12, "").accept(count)


def _colour(value: Any) -> str:
    """`white` or `#rrggbb`, so that equal colours make equal settings."""
    if isinstance(value, tuple | list):
        red, green, blue = map(number(int, 0, 255, "").accept, value)
        value = f"#{red:02x}{green:02x}{blue:02x}"
    _require(isinstance(value, str))
    if value != "white":
        from PIL.ImageColor import getrgb

        value = re.sub(r"^(?=[0-9a-fA-F]{6}$)", "#", value.strip())  # a shell needs # quoted
        rgb = getrgb(value)
        _require(len(rgb) == 3)
        value = f"#{bytes(rgb).hex()}"
    return "white" if value == "#ffffff" else value


SWITCH = Values("true or false", _switch)
FOLDER = Values("a folder's path", lambda value: Path(_path(value)), "DIR")
MODEL = Values("a model's name or file", _path, "NAME|FILE")
PAPER = Values("a paper's name or size, such as A4, Letter, 20x30cm or 8x10in", _paper, "PAPER")
BOX = Values("a width and a height in pixels, such as 2000x1500", _box, "WxH")
FILE_SIZE = Values("a size such as 500KB or 1.5MB", _file_size, "SIZE")
COLOUR = Values("an opaque colour, such as white or #f0f0f0", _colour, "COLOUR")
