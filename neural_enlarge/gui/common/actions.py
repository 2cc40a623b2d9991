"""Every command in one table, and the menus that list them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.words import tr

Key = QKeySequence.StandardKey


class Command(NamedTuple):
    title: str
    keys: tuple[str | Key, ...] = ()  # on macOS, Qt reads Ctrl as Command
    icon: str | None = None
    role: QAction.MenuRole = QAction.MenuRole.NoRole


COMMANDS = {
    "open": Command(tr("&Add Pictures…"), (Key.Open,), "add"),
    "open_folder": Command(tr("Add &Folder…"), ("Ctrl+Shift+O",), "folder"),
    "watch": Command(tr("&Watch a Folder…")),
    "sample": Command(tr("Try the &Sample")),
    "open_result": Command(tr("&Open Result"), ("Ctrl+E",)),
    "show_result": Command(tr("Show &in Folder"), ("Ctrl+Shift+E",)),
    "quit": Command(tr("&Quit"), ("Ctrl+Q", Key.Close), role=QAction.MenuRole.QuitRole),
    "copy": Command(tr("&Copy Result"), (Key.Copy,)),
    "paste": Command(tr("&Paste Picture"), (Key.Paste,)),
    "select_all": Command(tr("Select &All"), (Key.SelectAll,)),
    "remove": Command(tr("&Remove from Queue"), (Key.Delete, "Ctrl+Backspace")),
    "start": Command(tr("&Start"), ("Ctrl+Return", "Ctrl+Enter")),
    "start_selected": Command(tr("Start Se&lected"), ("Ctrl+Shift+Return", "Ctrl+Shift+Enter")),
    "stop": Command(tr("St&op"), ("Ctrl+.",), "stop"),
    "retry": Command(tr("Retry &Failed")),
    "again": Command(tr("&Redo Selected"), ("Ctrl+R",)),
    "reset_selected": Command(tr("Reset Own Se&ttings")),
    "clear_finished": Command(tr("&Clear Finished")),
    "clear_queue": Command(tr("Clear &Queue")),
    "clear_history": Command(tr("Clear &History…")),
    "zoom_in": Command(tr("Zoom &In"), (Key.ZoomIn, "Ctrl+="), "add"),
    "zoom_out": Command(tr("Zoom &Out"), (Key.ZoomOut,), "less"),
    "fit": Command(tr("&Fit"), ("Ctrl+0",)),
    "actual_size": Command(tr("&100%"), ("Ctrl+1",)),
    "beside": Command(tr("&Switch Slider and Side by Side"), ("Ctrl+B",)),
    "four_models": Command(tr("&Compare Four Models"), ("Ctrl+4",)),
    "system_theme": Command(tr("S&ystem Theme")),
    "light_theme": Command(tr("&Light Theme")),
    "dark_theme": Command(tr("&Dark Theme")),
    "models": Command(tr("&Models…")),
    "devices": Command(tr("&Devices…")),
    "comparison": Command(tr("Speed &Comparison")),
    "manual": Command(tr("&Manual"), (Key.HelpContents, "F1")),
    "log": Command(tr("Show the &Log")),
    "about": Command(tr("&About Neural Enlarge"), role=QAction.MenuRole.AboutRole),
}

# A dash is a separator.
SELECTION = ("start_selected", "again", "reset_selected")
LAYOUTS = ("beside", "four_models")
THEMES = tuple(f"{name}_theme" for name in theme.THEMES)
ROW_MENU = ("open_result", "show_result", "copy", "-", *SELECTION, "-", "remove")
QUEUE_MENU = ("watch", "retry", "-", "clear_finished", "clear_queue", "clear_history")
MENUS = {
    tr("&File"): ("open", "open_folder", "sample", "-", "open_result", "show_result", "-", "quit"),
    tr("&Edit"): ("copy", "paste", "-", "select_all", "remove"),
    tr("&Queue"): ("start", "stop", "-", *SELECTION, "-", *QUEUE_MENU),
    tr("&View"): ("zoom_in", "zoom_out", "fit", "actual_size", "-", *LAYOUTS, "-", *THEMES),
    tr("&Tools"): ("models", "devices", "comparison"),
    tr("&Help"): ("manual", "log", "about"),
}


class Actions(dict[str, QAction]):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__()
        for name, command in COMMANDS.items():
            action = self[name] = QAction(command.title, window)
            keys = {each.toString(): each for key in command.keys for each in _sequences(key)}
            action.setShortcuts(list(keys.values()))  # one that is listed twice would not work
            action.setMenuRole(command.role)
            action.setIconVisibleInMenu(False)
            if command.icon:
                action.setIcon(theme.icon(command.icon))
        themes = QActionGroup(window)
        for name in THEMES:
            themes.addAction(self[name]).setCheckable(True)
        for title, names in MENUS.items():
            self.fill(window.menuBar().addMenu(title), names)

    def fill(self, menu: QMenu, names: Sequence[str]) -> QMenu:
        for name in names:
            if name == "-":
                menu.addSeparator()
            else:
                menu.addAction(self[name])
        return menu

    def handle(self, **handlers: Callable[[], object]) -> None:
        for name, handler in handlers.items():
            self[name].triggered.connect(lambda _=False, handler=handler: handler())

    def enable(self, **conditions: object) -> None:
        for name, condition in conditions.items():
            self[name].setEnabled(bool(condition))


def _sequences(key: str | Key) -> list[QKeySequence]:
    return [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
