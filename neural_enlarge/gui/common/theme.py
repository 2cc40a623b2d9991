"""Colours, the style sheet and icons, in a light and a dark theme."""

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from neural_enlarge.locations import resource


@dataclass(frozen=True)
class Colours:
    panel: str
    canvas: str
    field: str
    line: str
    hover: str
    selected: str
    text: str
    muted: str
    faint: str
    accent: str  # for text and lines; `button` is the shade that carries white text
    button: str
    second: str
    good: str
    bad: str


LIGHT = Colours(
    panel="#fbfbfd",
    canvas="#eceef3",
    field="#ffffff",
    line="#d9dce5",
    hover="#eceef4",
    selected="#e3e6fd",
    text="#1c1e29",
    muted="#62677a",
    faint="#a3a7b7",
    accent="#4b53dd",
    button="#4f57e3",
    second="#b36200",
    good="#187c48",
    bad="#c42f2f",
)
DARK = Colours(
    panel="#1f2028",
    canvas="#14151a",
    field="#2a2c36",
    line="#383a47",
    hover="#30323e",
    selected="#30345c",
    text="#e9eaf1",
    muted="#a0a4b6",
    faint="#666a7c",
    accent="#939bff",
    button="#5b63ea",
    second="#ffb757",
    good="#5fcf94",
    bad="#ff8585",
)

# Strokes on a 24-unit grid.
_ICONS = {
    "add": "M12 5v14M5 12h14",
    "less": "M5 12h14",
    "folder": "M3 7a2 2 0 0 1 2-2h4l2 3h8a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
    "more": "M5 11.5v1M12 11.5v1M19 11.5v1",
    "play": "M8 5v14l11-7z",
    "pause": "M9 5v14M15 5v14",
    "stop": "M6 6h12v12H6z",
    "done": "M5 13l4 4 10-10",
    "failed": "M12 3l10 17H2zM12 10v4M12 17v.1",
    "note": "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18zM12 11v6M12 7.5v.1",
    "own": "M3 7h18M3 17h18M9 3v8M16 13v8",
    "outdated": "M4 9h16M4 15h16M16 3L8 21",
    "close": "M6 6l12 12M18 6L6 18",
    "folded": "M9 6l6 6-6 6",
    "unfolded": "M6 9l6 6 6-6",
    "split": "M4 5h16v14H4zM12 2v20",
    "beside": "M2 6h8v12H2zM14 6h8v12h-8z",
    "four": "M3 4h7v6H3zM14 4h7v6h-7zM3 14h7v6H3zM14 14h7v6h-7z",
    "chip": "M7 7h10v10H7zM10 3v4M14 3v4M10 17v4M14 17v4M3 10h4M3 14h4M17 10h4M17 14h4",
    "download": "M12 4v11M7 10l5 5 5-5M5 20h14",
    "picture": "M4 5h16v14H4zM4 16l5-5 7 8M14 16l2-2 4 3M15.5 9v.1",
}

_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
THEMES = ("system", *_SCHEMES)
_colours, _chosen = LIGHT, THEMES[0]


def colours() -> Colours:
    return _colours


def install(app: QApplication) -> None:
    app.setStyle("Fusion")
    _apply(app, app.styleHints().colorScheme())
    app.styleHints().colorSchemeChanged.connect(lambda scheme: _apply(app, scheme))


def choose(name: str) -> None:
    """One of THEMES."""
    global _chosen
    app, _chosen = QApplication.instance(), name
    assert isinstance(app, QApplication)
    # For the title bar and the system's dialogs. Not every platform obeys.
    app.styleHints().setColorScheme(_SCHEMES.get(name, Qt.ColorScheme.Unknown))
    _apply(app, app.styleHints().colorScheme())


def _apply(app: QApplication, system: Qt.ColorScheme) -> None:
    global _colours
    chosen = DARK if _SCHEMES.get(_chosen, system) == Qt.ColorScheme.Dark else LIGHT
    if chosen == _colours and app.styleSheet():
        return
    _colours = chosen
    role, palette = QPalette.ColorRole, QPalette(QColor(chosen.field), QColor(chosen.panel))
    for roles, colour in (
        ((role.Base, role.ToolTipBase), chosen.field),
        ((role.AlternateBase,), chosen.canvas),
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), chosen.text),
        ((role.PlaceholderText,), chosen.muted),
        ((role.Highlight, role.Accent), chosen.button),
        ((role.HighlightedText,), "white"),
        ((role.Link,), chosen.accent),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.faint))
    app.setPalette(palette)
    sheet = resource("window.qss")
    template = Template(sheet.read_text(encoding="utf-8"))
    app.setStyleSheet(template.substitute(asdict(chosen), resources=sheet.parent.as_posix()))


@cache
def icon(name: str, colour: str = "#858aa0") -> QIcon:
    """The default grey reads on both themes."""
    drawing = (
        f'<svg viewBox="0 0 24 24"><path d="{_ICONS[name]}" fill="none" stroke="{colour}" '
        'stroke-width="2.2" stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(drawing.encode())).render(painter)
    return QIcon(pixmap)


def font(scale: float = 1.0, strong: bool = False) -> QFont:
    """A multiple of the system's font, so that the user's text size is respected."""
    result = QApplication.font()
    result.setPointSizeF(result.pointSizeF() * scale)
    result.setWeight(QFont.Weight.DemiBold if strong else QFont.Weight.Normal)
    return result


def app_icon() -> QIcon:
    return QIcon(str(resource("icon.png")))
