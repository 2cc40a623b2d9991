"""Sizes as people write them: boxes of pixels, paper and file sizes."""

import re
from decimal import Decimal

Size = tuple[int, int]  # width, height

MAX_SIDE = 1_000_000

# fmt: off
_A = (1189, 841, 594, 420, 297, 210, 148, 105, 74, 52, 37, 26)
_B = (1414, 1000, 707, 500, 353, 250, 176, 125, 88, 62, 44, 31)
_C = (1297, 917, 648, 458, 324, 229, 162, 114, 81, 57, 40, 28)
# The short and the long side, in inches. In an ISO series, a long side is the short one before it.
PAPERS = {
    f"{series}{n}": (sides[n + 1] / 25.4, sides[n] / 25.4)
    for series, sides in (("A", _A), ("B", _B), ("C", _C)) for n in range(11)
} | {
    "Letter": (8.5, 11.0), "Legal": (8.5, 14.0), "Tabloid": (11.0, 17.0), "Ledger": (11.0, 17.0),
    "Executive": (7.25, 10.5), "Statement": (5.5, 8.5),
}
# fmt: on

_NUMBER = r"\s*([0-9]{1,6}(?:[.,][0-9]{1,6})?)\s*"
_PAPER = re.compile(rf"{_NUMBER}[x×]{_NUMBER}(cm|mm|in)\s*", re.IGNORECASE | re.ASCII)
_BOX = re.compile(r"\s*([0-9]{1,7})\s*[x×]\s*([0-9]{1,7})\s*(?:px)?\s*", re.IGNORECASE | re.ASCII)
# No comma: 1,500KB means different things in different countries.
_BYTES = re.compile(
    r"\s*([0-9]{1,13}(?:\.[0-9]{1,6})?)\s*([kmg]i?)?b?\s*", re.IGNORECASE | re.ASCII
)
_UNITS_PER_INCH = {"cm": 2.54, "mm": 25.4, "in": 1.0}
_BYTES_PER_UNIT = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def paper_name(text: str) -> str | None:
    """The usual spelling of a paper's name, or None if the text names no paper."""
    return name if (name := text.strip().capitalize()) in PAPERS else None


def paper_inches(text: str) -> tuple[float, float]:
    """The short and the long side of `A4`, `20x30cm` or `8x10in`."""
    if name := paper_name(text):
        return PAPERS[name]
    if match := _PAPER.fullmatch(text):
        per_inch = _UNITS_PER_INCH[match[3].lower()]
        short, long = sorted(float(side.replace(",", ".")) / per_inch for side in match.group(1, 2))
        if short:
            return short, long
    raise ValueError(text)


def box_pixels(text: str) -> Size:
    """The width and height of `2000x1500`."""
    if match := _BOX.fullmatch(text):
        size = int(match[1]), int(match[2])
        if min(size) >= 1 and max(size) <= MAX_SIDE:
            return size
    raise ValueError(text)


def byte_count(text: str) -> int:
    """The bytes in `500KB` (500,000), `1.5MB` or `2MiB`. A bare number counts bytes."""
    if (match := _BYTES.fullmatch(text)) and (match[2] or "." not in match[1]):
        return int(Decimal(match[1]) * _BYTES_PER_UNIT[(match[2] or "").lower()])
    raise ValueError(text)


def byte_text(count: int) -> str:
    """A short text that `byte_count` reads as exactly this number."""
    for unit, size in (("GB", 10**9), ("MB", 10**6), ("KB", 10**3)):
        if count >= size and count * 100 % size == 0:
            return f"{Decimal(count) / size:f}{unit}"
    return f"{count}B"
