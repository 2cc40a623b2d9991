"""The right of the window: a control for every setting, with the rarer ones folded away."""

from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QScrollArea,
    QSlider,
    QSpinBox,
    QToolButton,
    QWidget,
)

from neural_enlarge.gui.common import dialogs, theme, words
from neural_enlarge.gui.common.widgets import (
    STRETCH,
    Choice,
    Part,
    column,
    frame,
    heading,
    label,
    named,
    row,
)
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.models.library import Library
from neural_enlarge.gui.models.menu import ModelMenu
from neural_enlarge.gui.settings.devices import DeviceList, DeviceMenu
from neural_enlarge.gui.settings.size_field import SizeField
from neural_enlarge.settings import CHOICES, Settings

CHOOSE = "\0choose"
AUTOMATIC = tr("Automatic")
_LABELS = {
    "format": (tr("Same as the original"), "PNG", "JPEG", "WebP", "TIFF", "AVIF", "TGA"),
    "alpha": (tr("Is transparency"), tr("Is data (game textures)")),
    "metadata": (tr("Keep all"), tr("Remove the location"), tr("Remove all")),
}


class SettingsPanel(QScrollArea):
    changed = Signal()

    def __init__(self, library: Library, devices: DeviceList) -> None:
        super().__init__()
        self.model, self.sizing, self.device = ModelMenu(library), SizeField(), DeviceMenu(devices)
        self.denoise, self.strength = _slider(tr("Remove noise")), _slider(tr("Strength"))
        self.auto_denoise = QCheckBox(AUTOMATIC)
        self.auto_denoise.setAccessibleName(tr("Remove noise automatically"))
        self.auto_denoise.setToolTip(tr("As much as each file's compression calls for"))
        self.format = _choice("format", tr("Format"))
        self.alpha = _choice("alpha", tr("Alpha channel"))
        self.metadata = _choice("metadata", tr("Camera details and other metadata"))
        self.destination = Choice(tr("Save to"))
        self.quality = _number(tr("Quality"), 100, AUTOMATIC)
        self.dpi = _number(tr("Resolution (dpi)"), 10_000, AUTOMATIC)
        self.suffix = Choice(tr("Add to names"), {0: AUTOMATIC, 1: "", 2: "_large"})
        self.suffix.setEditable(True)
        self.suffix.setCompleter(None)  # type: ignore[arg-type]
        self.seamless = QCheckBox(tr("Repeating texture"))
        self.seamless.setToolTip(tr("Wraps the edges, so that the result still tiles"))
        self.overwrite = QCheckBox(tr("Replace files in the way"))
        self.overwrite.setToolTip(tr("Originals are never replaced"))
        self.more = QToolButton()
        self.more.setText(tr("More options"))
        self.more.setCheckable(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._output: Path | None = None
        self._lay_out()
        self.load(Settings())
        for signal in (
            *(each.changed for each in (self.model, self.sizing, self.device)),
            *(each.valueChanged for each in (self.denoise, self.strength, self.quality, self.dpi)),
            *(each.toggled for each in (self.auto_denoise, self.seamless, self.overwrite)),
            *(each.currentIndexChanged for each in (self.format, self.alpha, self.metadata)),
            self.suffix.currentTextChanged,
        ):
            signal.connect(self._edited)
        self.destination.activated.connect(self._destination_chosen)
        self.more.toggled.connect(self._unfold)
        self._unfold(False)
        for kind in (QComboBox, QAbstractSpinBox, QSlider):
            for control in self.findChildren(kind):
                control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
                control.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The wheel scrolls the panel, and changes no setting on its way."""
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return super().eventFilter(watched, event)

    def value(self, subpixel: str) -> Settings:
        """Raises SettingsError while something typed makes no sense."""
        suffix = self.suffix.currentText()
        is_auto = self.auto_denoise.isChecked() or not self.model.takes_level
        return Settings(
            **self.sizing.value(),
            model=self.model.model,
            denoise="auto" if is_auto else self.denoise.value() / 100,
            strength=self.strength.value() / 100,
            seamless=self.seamless.isChecked(),
            alpha=self.alpha.currentData(),
            format=self.format.currentData(),
            quality=self.quality.value() or None,
            dpi=self.dpi.value() or None,
            metadata=self.metadata.currentData(),
            output=self._output,
            suffix=None if suffix == AUTOMATIC else suffix,
            overwrite=self.overwrite.isChecked(),
            subpixel=subpixel,
            device=self.device.device_id,
        )

    def load(self, settings: Settings) -> None:
        with QSignalBlocker(self):
            self.sizing.load(settings)
            self.model.choose(settings.model)
            self.auto_denoise.setChecked(is_auto := isinstance(settings.denoise, str))
            self.denoise.setValue(50 if is_auto else round(100 * float(settings.denoise)))
            self.strength.setValue(round(100 * settings.strength))
            self.seamless.setChecked(settings.seamless)
            self.overwrite.setChecked(settings.overwrite)
            for name in _LABELS:
                getattr(self, name).choose(getattr(settings, name))
            self.quality.setValue(settings.quality or 0)
            self.dpi.setValue(settings.dpi or 0)
            self.suffix.setCurrentText(AUTOMATIC if settings.suffix is None else settings.suffix)
            self.device.select(settings.device)
            self.save_to(settings.output)
        self._edited()

    def save_to(self, folder: Path | None) -> None:
        self._output = folder
        self.destination.clear()
        self.destination.addItem(tr("Beside the originals"))
        if folder:
            self.destination.addItem(theme.icon("folder"), folder.name or str(folder), str(folder))
        self.destination.addItem(tr("Choose a folder…"), CHOOSE)
        self.destination.setCurrentIndex(1 if folder else 0)
        self.destination.setToolTip(words.tooltip(str(folder or "")))
        self._edited()

    def _destination_chosen(self) -> None:
        chosen = self.destination.currentData()
        self.save_to(chosen and self._output)
        if chosen == CHOOSE:
            dialogs.choose_folder(self, tr("Save Results In"), self.save_to)

    def _edited(self) -> None:
        self._denoise_row.setHidden(self.auto_denoise.isChecked())
        self._noise.setVisible(self.model.takes_level)
        self.changed.emit()

    def _unfold(self, unfolded: bool) -> None:
        self.more.setIcon(theme.icon("unfolded" if unfolded else "folded"))
        self._rare.setVisible(unfolded)
        if unfolded:
            QTimer.singleShot(0, self, lambda: self.verticalScrollBar().setValue(self.more.y() - 8))

    def _lay_out(self) -> None:
        self._denoise_row = _with_percentage(self.denoise)
        noise = row(heading(tr("Remove noise")), STRETCH, self.auto_denoise)
        self._noise = frame(column(noise, self._denoise_row, spacing=4))
        rare = column(
            column(heading(tr("Strength")), _with_percentage(self.strength), spacing=4),
            row(_titled(self.quality), _titled(self.dpi)),
            _titled(self.suffix),
            _titled(self.metadata, tr("Metadata")),
            _titled(self.alpha),
            _titled(self.device),
            self.seamless,
            self.overwrite,
            spacing=12,
        )
        self._rare = frame(rare)
        contents = column(
            _titled(self.model, tr("Model")),
            _titled(self.sizing, tr("Size")),
            self._noise,
            _titled(self.format),
            _titled(self.destination),
            row(self.more, STRETCH),
            self._rare,
            STRETCH,
            margin=14,
            spacing=14,
        )
        self.setWidget(frame(contents))
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


def _titled(control: QWidget, title: str = "") -> Part:
    return column(heading(title or control.accessibleName()), control, spacing=5)


def _choice(setting: str, name: str) -> Choice:
    return Choice(name, dict(zip(CHOICES[setting], _LABELS[setting], strict=True)))


def _slider(name: str) -> QSlider:
    slider = named(QSlider(Qt.Orientation.Horizontal), name)
    slider.setMaximum(100)
    slider.setSingleStep(5)
    return slider


def _with_percentage(slider: QSlider) -> QWidget:
    figure = label("0%", "muted")
    figure.setMinimumWidth(figure.fontMetrics().horizontalAdvance("100%"))
    slider.valueChanged.connect(lambda value: figure.setText(f"{value}%"))
    return frame(row(slider, figure))


def _number(name: str, largest: int, at_zero: str) -> QSpinBox:
    box = named(QSpinBox(maximum=largest), name)
    box.setSpecialValueText(at_zero)
    box.setKeyboardTracking(False)
    box.setMinimumWidth(box.fontMetrics().horizontalAdvance(at_zero) + 36)  # two share a row
    return box
