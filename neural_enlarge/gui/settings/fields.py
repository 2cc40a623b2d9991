"""Controls that each hold the value of one setting."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFocusEvent, QPainter, QPixmap, QValidator
from PySide6.QtWidgets import QCheckBox, QColorDialog, QSlider, QSpinBox

from neural_enlarge.gui.common import dialogs, theme, words
from neural_enlarge.gui.common.option_titles import TITLES
from neural_enlarge.gui.common.widgets import ComboBox, CommandComboBox, label
from neural_enlarge.gui.common.words import tr
from neural_enlarge.measures import byte_text
from neural_enlarge.settings import CHOICES, OPTIONS

AUTOMATIC = tr("Automatic")
OTHER = "\0other"  # the entry that opens a dialog


class ChoiceField(ComboBox):
    edited = Signal()

    def __init__(self, option: str, labels: Mapping[str, str]) -> None:
        super().__init__(TITLES[option], {v: labels.get(v, v.upper()) for v in CHOICES[option]})
        self.activated.connect(self.edited)

    def read(self) -> Any:
        return self.currentData()

    def write(self, value: Any) -> None:
        self.choose(value)


class SwitchField(QCheckBox):
    edited = Signal()

    def __init__(self, option: str) -> None:
        super().__init__(TITLES[option])
        self.toggled.connect(self.edited)

    def read(self) -> Any:
        return self.isChecked()

    def write(self, value: Any) -> None:
        self.setChecked(value)


class ShareField(QSlider):
    """From 0 to 1, with a `figure` that shows it as a percentage."""

    edited = Signal()

    def __init__(self, option: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(TITLES[option])
        self.setMaximum(100)
        self.setSingleStep(5)
        self.figure = label("0%", "muted")
        self.figure.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.figure.setMinimumWidth(self.fontMetrics().horizontalAdvance("100%"))
        self.valueChanged.connect(lambda value: self.figure.setText(f"{value}%"))
        self.valueChanged.connect(self.edited)

    def read(self) -> Any:
        return self.value() / 100

    def write(self, value: Any) -> None:
        self.setValue(round(100 * value))


class NumberField(QSpinBox):
    """A whole number or Automatic, which an emptied field returns to."""

    edited = Signal()

    def __init__(self, option: str, usual: int) -> None:
        super().__init__()
        self._usual = usual
        self.setAccessibleName(TITLES[option])
        limits = OPTIONS[option].values.limits
        assert limits is not None
        self.setMaximum(int(limits[1]))
        self.setSpecialValueText(AUTOMATIC)
        self.setKeyboardTracking(False)
        self.valueChanged.connect(self.edited)

    def read(self) -> Any:
        return self.value() or None

    def write(self, value: Any) -> None:
        self.setValue(value or 0)

    def stepBy(self, steps: int) -> None:
        self.interpretText()
        super().stepBy(steps if self.value() else self._usual)

    def stepEnabled(self) -> QSpinBox.StepEnabledFlag:
        both = self.StepEnabledFlag.StepUpEnabled | self.StepEnabledFlag.StepDownEnabled
        return super().stepEnabled() if self.value() else both

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        if not (digits := _digits(text)):  # the word, or what is left of it
            return QValidator.State.Acceptable, text, position
        return super().validate(digits, position if digits == text else len(digits))

    def valueFromText(self, text: str) -> int:
        return int(_digits(text) or 0)


class TextField(ComboBox):
    """Typed or picked. The first suggestion stands for no value."""

    edited = Signal()

    def __init__(self, option: str, *suggestions: str) -> None:
        super().__init__(TITLES[option], {text: text for text in suggestions}, editable=True)
        self.currentTextChanged.connect(self.edited)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if line := self.lineEdit():  # after the click, so that typing replaces the suggestion
            QTimer.singleShot(0, line, line.selectAll)

    def read(self) -> Any:
        return None if self.currentText() == self.itemText(0) else self.currentText()

    def write(self, value: Any) -> None:
        self.setCurrentText(self.itemText(0) if value is None else value)


class FileSizeField(TextField):
    """An emptied field returns to its first suggestion."""

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if not self.currentText():
            self.write(None)

    def read(self) -> Any:
        return super().read() or None

    def write(self, value: Any) -> None:
        super().write(value and byte_text(value))


class FolderField(CommandComboBox):
    edited = Signal()

    def __init__(self, option: str) -> None:
        super().__init__(TITLES[option])
        self._folder: Path | None = None
        self.activated.connect(self._activated)

    def read(self) -> Any:
        return self._folder

    def write(self, value: Any) -> None:
        self._folder = value
        self.clear()
        self.addItem(tr("Beside the originals"))
        if value:
            self.addItem(theme.icon("folder"), value.name or str(value), str(value))
        self.addItem(tr("Choose a folder…"), OTHER)
        self.setCurrentIndex(1 if value else 0)
        self.setToolTip(words.tooltip(str(value or "")))

    def _activated(self) -> None:
        if self.currentData() == OTHER:
            self.write(self._folder)
            dialogs.choose_folder(self, tr("Save Results In"), self._take)
        else:
            self._take(self.currentData() and self._folder)

    def _take(self, folder: Path | None) -> None:
        self.write(folder)
        self.edited.emit()


class ColourField(CommandComboBox):
    edited = Signal()

    def __init__(self, option: str) -> None:
        super().__init__(TITLES[option])
        self._colour = ""
        self.activated.connect(self._activated)

    def read(self) -> Any:
        return self._colour

    def write(self, value: Any) -> None:
        self._colour = value
        self.clear()
        names = {"white": tr("White"), "#000000": tr("Black")}
        for colour in dict.fromkeys([*names, value]):
            swatch = QPixmap(self.iconSize())
            swatch.fill(QColor(theme.colours().faint))
            with QPainter(swatch) as painter:
                painter.fillRect(swatch.rect().adjusted(1, 1, -1, -1), QColor(colour))
            self.addItem(swatch, names.get(colour, colour), colour)
        self.addItem(tr("Another colour…"), OTHER)
        self.choose(value)

    def _activated(self) -> None:
        if self.currentData() != OTHER:
            self._take(self.currentData())
            return
        self.choose(self._colour)
        dialog = QColorDialog(QColor(self._colour), self.window())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(lambda colour: self._take(colour.name()))
        dialog.open()

    def _take(self, colour: str) -> None:
        self.write(colour)
        self.edited.emit()


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


Field = ChoiceField | SwitchField | ShareField | NumberField | TextField | FolderField | ColourField
