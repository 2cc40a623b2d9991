"""The control for how large the results are."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox, QWidget

from neural_enlarge.gui.common.option_titles import SIZE_AND_FIT
from neural_enlarge.gui.common.widgets import ComboBox, Segments, column, frame, named, row
from neural_enlarge.gui.common.words import tr
from neural_enlarge.measures import MAX_SIDE
from neural_enlarge.settings import MAX_SCALE, SIZE_OPTIONS, Settings

QUICK_SCALES = (2, 3, 4)
OTHER = "other"
GOALS = {
    "scale": tr("Scale"),
    "long_edge": tr("Long edge"),
    "width": tr("Width"),
    "height": tr("Height"),
    "size": tr("Exact size"),
    "print": tr("Print size"),
}
BOXES = ("2000x2000", "1080x1080", "1920x1080", "2560x1440", "3840x2160")
PAPERS = ("A4", "A3", "A5", "Letter", "10x15cm", "13x18cm", "20x30cm", "4x6in", "5x7in", "8x10in")
_INSIDE = tr("Fit the whole picture inside")
_EXACT: dict[str | None, str] = {
    "crop": tr("Fill it, and crop the rest"),
    "pad": tr("Fit inside, and add a border"),
}
FITS = {  # the first of each is its default
    "size": {None: _INSIDE, **_EXACT},
    "print": {None: tr("Cover the paper, uncropped"), "inside": _INSIDE, **_EXACT},
}


class SizeField(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        quick: dict[Any, str] = {scale: f"{scale}×" for scale in QUICK_SCALES}
        self.quick = Segments(tr("Size"), quick | {OTHER: tr("Other")})
        self.goal, self.fit = ComboBox(tr("Size by"), GOALS), ComboBox(tr("If the shape differs"))
        self.scale = QDoubleSpinBox(minimum=1, maximum=MAX_SCALE, singleStep=0.5, value=6)
        named(self.scale, tr("Scale")).setSuffix("×")
        self.length = QSpinBox(minimum=1, maximum=MAX_SIDE, singleStep=100, value=3000)
        named(self.length, tr("Length in pixels")).setSuffix(tr(" px"))
        self.box = ComboBox(tr("Width and height in pixels"), {b: b for b in BOXES}, editable=True)
        self.paper = ComboBox(tr("Print size"), {paper: paper for paper in PAPERS}, editable=True)
        self._amounts = self.scale, self.length, self.box, self.paper
        goal = row(self.goal, *self._amounts, spacing=6)
        for part in (self.goal, *self._amounts):
            goal.setStretchFactor(part, 1)
        self._other = frame(column(goal, self.fit, spacing=6))
        self.setLayout(column(self.quick, self._other, spacing=6))
        self.setFocusProxy(self.quick.buttons[2])
        for number in (self.scale, self.length):
            number.setKeyboardTracking(False)
            number.valueChanged.connect(self.edited)
        for text in (self.box, self.paper):
            text.currentTextChanged.connect(self.edited)
        self.fit.activated.connect(self.edited)
        self.quick.chosen.connect(self._kind_chosen)
        self.goal.activated.connect(self._kind_chosen)

    def read(self) -> dict[str, Any]:
        options = dict.fromkeys(SIZE_AND_FIT)
        if self.quick.value != OTHER:
            return options | {"scale": self.quick.value}
        goal, amount = self.goal.currentData(), self._amount()
        value = amount.currentText() if isinstance(amount, ComboBox) else amount.value()
        return options | {goal: value, "fit": self.fit.currentData()}

    def write(self, settings: Settings) -> None:
        goal = next(name for name in SIZE_OPTIONS if getattr(settings, name) is not None)
        with QSignalBlocker(self):
            self.quick.choose(settings.scale if settings.scale in QUICK_SCALES else OTHER)
            self.goal.choose(goal)
            if isinstance(amount := self._amount(), ComboBox):
                amount.setCurrentText(getattr(settings, goal))
            elif self.quick.value == OTHER:
                amount.setValue(getattr(settings, goal))
            self._arrange(settings.fit)

    def _amount(self) -> QDoubleSpinBox | QSpinBox | ComboBox:
        amounts: dict[str, Any] = {"scale": self.scale, "size": self.box, "print": self.paper}
        return amounts.get(self.goal.currentData(), self.length)

    def _kind_chosen(self) -> None:
        self._arrange(self.fit.currentData())
        self.edited.emit()

    def _arrange(self, fit: str | None) -> None:
        self._other.setVisible(self.quick.value == OTHER)
        for amount in self._amounts:
            amount.setVisible(amount is self._amount())
        self.fit.clear()
        for value, text in FITS.get(self.goal.currentData(), {}).items():
            self.fit.addItem(text, value)
        self.fit.choose(fit)
        self.fit.setVisible(self.fit.count() > 0)
