"""Small pieces that several panels share."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QStyledItemDelegate,
    QToolButton,
    QWidget,
)

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.words import APP_NAME, tooltip

STRETCH = None
Part = QWidget | QLayout | int | None


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    """Widgets and layouts from left to right; a number is a gap and STRETCH takes the slack."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, margin, spacing)


def _box(way: QBoxLayout.Direction, parts: tuple[Part, ...], margin: int, gap: int) -> QBoxLayout:
    box = QBoxLayout(way)
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(gap)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def frame(layout: QLayout, name: str = "") -> QFrame:
    """A container, which the style sheet can find by `name`."""
    result = QFrame()
    result.setObjectName(name)
    result.setLayout(layout)
    return result


def named[AnyWidget: QWidget](widget: AnyWidget, name: str) -> AnyWidget:
    """With the name that a screen reader gives it."""
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    result = QLabel(text)
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setProperty("role", role)
    result.setWordWrap(wrap)
    return result


def set_role(widget: QWidget, role: str) -> None:
    """Its colour in the style sheet, which Qt does not look up again by itself."""
    if (widget.property("role") or "") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def heading(text: str = "", scale: float = 1.0) -> QLabel:
    result = label(text)
    result.setFont(theme.font(scale, strong=True))
    return result


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    result = QPushButton(text)
    result.setProperty("role", role)
    result.clicked.connect(lambda: clicked())
    return result


def action_button(text: str, action: QAction) -> QPushButton:
    result = button(text, action.trigger)
    result.setEnabled(action.isEnabled())
    action.enabledChanged.connect(result.setEnabled)
    return result


def tool_button(action: QAction) -> QToolButton:
    result = QToolButton()
    result.setDefaultAction(action)
    result.setAccessibleName(action.iconText())
    return result


def message(parent: QWidget | None, text: str, detail: str = "") -> QMessageBox:
    """A plain-text box, to be shown with `open()` so that no event loop is nested."""
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle(APP_NAME)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setInformativeText(detail)
    return box


class ElidedLabel(QLabel):
    """One line of plain text that never widens the window. The tooltip holds all of it."""

    def __init__(self, role: str = "", elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight):
        super().__init__()
        self._elide = elide
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tooltip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), self._elide, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class ComboBox(QComboBox):
    """A menu of values, each under its label."""

    def __init__(
        self, name: str, labels: Mapping[Any, str] | None = None, editable: bool = False
    ) -> None:
        super().__init__(editable=editable, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        if editable:
            self.setCompleter(None)  # type: ignore[arg-type]
        self.setAccessibleName(name)
        self.setItemDelegate(QStyledItemDelegate(self))  # the default ignores the style sheet
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setMaxVisibleItems(20)
        self.setIconSize(QSize(14, 14))
        self.view().setIconSize(QSize(14, 14))
        for value, text in (labels or {}).items():
            self.addItem(text, value)

    def choose(self, value: object) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(max(self.findData(value), 0))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()


class CommandComboBox(ComboBox):
    """A menu with entries that do something. A key opens it, and never picks one unseen."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_letter = event.text().isprintable() and event.text()
        if is_letter or Qt.Key.Key_Home <= event.key() <= Qt.Key.Key_PageDown:  # with the arrows
            self.showPopup()
        else:
            super().keyPressEvent(event)


class Segments(QFrame):
    """A row of buttons of which one is down."""

    chosen = Signal(object)

    def __init__(
        self, name: str, labels: Mapping[Any, str], icons: Mapping[Any, QIcon] | None = None
    ) -> None:
        super().__init__()
        self.setObjectName("segments")
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.buttons = {value: QToolButton() for value in labels}
        group = QButtonGroup(self)
        for value, each in self.buttons.items():
            each.setText(labels[value])
            each.setCheckable(True)
            each.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            each.clicked.connect(lambda _=False, value=value: self.chosen.emit(value))
            if icons:
                each.setIcon(icons[value])
                each.setIconSize(QSize(16, 16))
                each.setToolTip(labels[value])
            group.addButton(each)
        self.setLayout(row(*self.buttons.values(), margin=2, spacing=0))
        self.choose(next(iter(labels)))

    @property
    def value(self) -> Any:
        return next(value for value, each in self.buttons.items() if each.isChecked())

    def choose(self, value: object) -> None:
        self.buttons[value].setChecked(True)
