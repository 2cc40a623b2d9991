"""The control for how large the results are."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox, QWidget

from neural_enlarge.gui.common.widgets import Choice, Segments, column, row
from neural_enlarge.gui.common.words import tr
from neural_enlarge.settings import MAX_SCALE, SIZE_GOALS, Settings

QUICK_SCALES = (2, 3, 4)
OTHER = "other"
PAPER = ("10x15cm", "13x18cm", "20x30cm", "210x297mm", "297x420mm", "50x70cm", "4x6in", "8x10in")


class SizeField(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        quick: dict[Any, str] = {scale: f"{scale}×" for scale in QUICK_SCALES}
        self.quick = Segments(tr("Size"), quick | {OTHER: tr("Other")})
        goals = tr("Scale"), tr("Long edge"), tr("Width"), tr("Height"), tr("Print size")
        self.goal = Choice(tr("Size by"), dict(zip(SIZE_GOALS, goals, strict=True)))
        self.scale = QDoubleSpinBox(minimum=1, maximum=MAX_SCALE, singleStep=0.5, value=6)
        self.scale.setSuffix("×")
        self.scale.setAccessibleName(tr("Scale"))
        self.length = QSpinBox(minimum=1, maximum=1_000_000, singleStep=100, value=3000)
        self.length.setSuffix(tr(" px"))
        self.length.setAccessibleName(tr("Length in pixels"))
        self.paper = Choice(tr("Print size"), {size: size for size in PAPER})
        self.paper.setEditable(True)
        self.paper.setCurrentText("20x30cm")
        self._other = QWidget()
        self._other.setLayout(row(self.goal, self.scale, self.length, self.paper, spacing=6))
        self.setLayout(column(self.quick, self._other, spacing=6))
        self.setFocusProxy(self.quick.buttons[2])
        for box in (self.scale, self.length):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self._edited)
        self.quick.chosen.connect(self._edited)
        self.goal.currentIndexChanged.connect(self._edited)
        self.paper.currentTextChanged.connect(self._edited)
        self._edited()

    def value(self) -> dict[str, Any]:
        if self.quick.value != OTHER:
            return {"scale": self.quick.value}
        goal = self.goal.currentData()
        values = {"scale": self.scale.value(), "print": self.paper.currentText()}
        return {goal: values.get(goal, self.length.value())}

    def load(self, settings: Settings) -> None:
        with QSignalBlocker(self):
            goal = next(name for name in SIZE_GOALS if getattr(settings, name) is not None)
            self.quick.choose(settings.scale if settings.scale in QUICK_SCALES else OTHER)
            self.goal.choose(goal)
            if settings.print:
                self.paper.setCurrentText(settings.print)
            elif settings.scale is None:
                self.length.setValue(getattr(settings, goal))
            elif settings.scale not in QUICK_SCALES:
                self.scale.setValue(settings.scale)
            self._edited()

    def _edited(self) -> None:
        goal = self.goal.currentData()
        self._other.setVisible(self.quick.value == OTHER)
        self.scale.setVisible(goal == "scale")
        self.paper.setVisible(goal == "print")
        self.length.setVisible(goal not in ("scale", "print"))
        self.changed.emit()
