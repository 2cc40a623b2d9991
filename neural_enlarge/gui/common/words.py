"""Translation, and figures put into words."""

import gettext
import html
import re

from PySide6.QtCore import QLocale

from neural_enlarge.locations import resource
from neural_enlarge.measures import Size

APP_NAME = "Neural Enlarge"

_catalogue = gettext.translation(
    "neural-enlarge", resource("locale"), [QLocale.system().name()], fallback=True
)
tr = _catalogue.gettext


def plural(one: str, many: str, count: int, **fields: object) -> str:
    """The translated text for `count`, with `{count}` and the other fields filled in."""
    return _catalogue.ngettext(one, many, count).format(count=f"{count:,}", **fields)


def pictures(count: int) -> str:
    return plural("{count} picture", "{count} pictures", count)


def first_few(lines: list[str], most: int = 3) -> str:
    rest = [tr("And {:,} more.").format(len(lines) - most)] if len(lines) > most else []
    return "\n".join([*lines[:most], *rest])


def tooltip(text: str) -> str:
    """Qt reads a tooltip as HTML when it looks like it, so users' text is escaped."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def pixels(size: Size) -> str:
    return tr("{} × {} pixels").format(*size)


def duration(seconds: float) -> str:
    if seconds < 0.001:
        return tr("{:.2f} ms").format(seconds * 1000)
    if seconds < 1:
        return tr("{:.3g} ms").format(min(seconds * 1000, 999))
    if seconds < 10:
        return tr("{:.1f} s").format(seconds)
    minutes, seconds = divmod(round(seconds), 60)
    if minutes == 0:
        return tr("{} s").format(seconds)
    if minutes < 60:
        return tr("{} min {} s").format(minutes, seconds)
    return tr("{} h {} min").format(*divmod(minutes, 60))


def rough_duration(seconds: float) -> str:
    if seconds < 90:
        return tr("{} s").format(max(1, round(seconds)))
    minutes = round(seconds / 60)
    return tr("{} min").format(minutes) if minutes < 60 else duration(60 * minutes)


def file_size(count: int) -> str:
    decimals = int(10**6 <= count < 10**8 or count >= 10**9)
    return QLocale().formattedDataSize(count, decimals, QLocale.DataSizeFormat.DataSizeSIFormat)


def print_size(size: Size, dpi: int, paper: str | None = None) -> str:
    """In the unit of the paper that was asked for, or else in the user's own."""
    is_american = QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
    in_inches = "in" in paper.lower() if paper else is_american
    unit, per_inch = (tr("in"), 1) if in_inches else (tr("cm"), 2.54)
    width, height = (side / dpi * per_inch for side in size)
    return tr("Prints {:.1f} × {:.1f} {} at {} dpi").format(width, height, unit, dpi)


def sentence(text: str) -> str:
    """An error message, which starts in lower case for the terminal's sake, as a sentence."""
    starts_with_a_name = re.match(r"\S*[^a-z\s,:]|[^:/\\]*\.\w+:", text)
    return text if starts_with_a_name else text[:1].upper() + text[1:]
