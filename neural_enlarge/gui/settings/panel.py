"""The right of the window: a control for every setting, with the rarer ones folded away."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QCheckBox,
    QComboBox,
    QGridLayout,
    QLabel,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QToolButton,
    QWidget,
)

from neural_enlarge.gui.common import theme, words
from neural_enlarge.gui.common.option_titles import TITLES, listed
from neural_enlarge.gui.common.widgets import (
    STRETCH,
    column,
    frame,
    heading,
    label,
    row,
    set_role,
)
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.models.library import Library
from neural_enlarge.gui.models.menu import ModelMenu
from neural_enlarge.gui.models.titles import model_title
from neural_enlarge.gui.settings import fields
from neural_enlarge.gui.settings.devices import DeviceList, DeviceMenu
from neural_enlarge.gui.settings.fields import AUTOMATIC
from neural_enlarge.gui.settings.preset_menu import PresetMenu
from neural_enlarge.gui.settings.size_field import SizeField
from neural_enlarge.models.library.library import PIXELS
from neural_enlarge.settings import DEFAULT_PRINT_DPI, Settings

USUAL_QUALITY = 90  # where the arrows start from Automatic
TURNED_BY_THE_WHEEL = (QComboBox, QAbstractSpinBox, QSlider)
IN_VIEW = ("model", "scale", "denoise", "strength", "format", "output")
FOLDED = ("quality", "max_file_size", "dpi", "background", "suffix", "metadata", "alpha", "device")
FOLDED_SWITCHES = ("seamless", "normal_map", "overwrite")
FORMATS = {"same": tr("Same as the original"), "webp": "WebP", "jxl": "JPEG XL"}
METADATA = {"all": tr("Keep all"), "no-location": tr("Remove location"), "none": tr("Remove all")}
ALPHA = {"transparency": tr("Ordinary"), "data": tr("Game texture data")}
TIPS = {
    "strength": tr("Less gives a softer result, nearer to plain stretching."),
    "denoise": tr("How much grain and compression damage to take out."),
    "quality": tr("Higher looks better and makes larger files. For JPEG, WebP and the like."),
    "max_file_size": tr("Takes the best quality that fits, such as 500KB or 1MB."),
    "dpi": tr("Pixels to the inch of paper."),
    "background": tr("For a border, and for see-through parts in a format that has none."),
    "suffix": tr("What is added to each result's name, such as _2x."),
    "metadata": tr("The camera, date, place and captions that are stored in the file."),
    "alpha": tr("Some game textures keep data, such as shininess, in place of transparency."),
    "seamless": tr("For a pattern whose edges meet, so that they still do."),
    "normal_map": tr("For a game's bluish texture that holds the directions of a surface."),
    "overwrite": tr("Redoes every picture. Other files of a result's name go to the trash."),
}


class Chosen(NamedTuple):
    """The model and the noise level that the current picture gets under its settings."""

    model: str
    level: float
    settings: Settings


class SettingsPanel(QScrollArea):
    edited = Signal(object)  # the options that the user has just set, by name, unchecked

    def __init__(self, library: Library, devices: DeviceList) -> None:
        super().__init__()
        self.shown = Settings()
        self.presets, self.model, self.sizing = PresetMenu(), ModelMenu(library), SizeField()
        self.strength, self.denoise = fields.ShareField("strength"), fields.ShareField("denoise")
        self.auto_denoise = QCheckBox(AUTOMATIC)
        self.auto_denoise.setAccessibleName(tr("Remove noise automatically"))
        self.format, self.device = fields.ChoiceField("format", FORMATS), DeviceMenu(devices)
        self.fields: dict[str, fields.Field | DeviceMenu] = {
            "strength": self.strength,
            "format": self.format,
            "output": fields.FolderField("output"),
            "quality": fields.NumberField("quality", USUAL_QUALITY),
            "max_file_size": fields.FileSizeField("max_file_size", tr("No limit"), "500KB", "1MB"),
            "dpi": fields.NumberField("dpi", DEFAULT_PRINT_DPI),
            "background": fields.ColourField("background"),
            "suffix": fields.TextField("suffix", AUTOMATIC, "", "_large"),
            "metadata": fields.ChoiceField("metadata", METADATA),
            "alpha": fields.ChoiceField("alpha", ALPHA),
            "device": self.device,
            **{name: fields.SwitchField(name) for name in FOLDED_SWITCHES},
        }
        self.auto_choice = label(role="accent")
        self.changed_options = label(role="accent", wrap=True)  # where it cannot scroll away
        self.changed_options.setParent(self)
        self.more = QToolButton()
        self.more.setCheckable(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._titles = {name: label(TITLES[name]) for name in FOLDED}
        self._chosen: Chosen | None = None
        self._is_writing = False
        self._lay_out()
        self._connect()
        self.write(self.shown)
        self._unfold(False)

    def load(self, settings: Settings) -> None:
        """As if the user had set every control."""
        options = dict(vars(settings))
        if settings.crop_position == self.shown.crop_position:
            del options["crop_position"]  # so that other selected pictures keep theirs
        self.write(settings)
        self.edited.emit(options)

    def write(self, settings: Settings) -> None:
        """Show these settings, and send no signal."""
        with self._quietly():
            self.sizing.write(settings)
            if self.model.model != settings.model:
                self.model.choose(settings.model)
            self.auto_denoise.setChecked(settings.denoise == "auto")
            if settings.denoise != "auto":
                self.denoise.write(settings.denoise)
            for name, field in self.fields.items():
                field.write(getattr(settings, name))
        self.mark(settings)

    def mark(self, settings: Settings) -> None:
        """Take note of the settings that the controls now stand for."""
        self.shown, changed = settings, settings.changed().keys() & {*FOLDED, *FOLDED_SWITCHES}
        self.presets.write(settings)
        for name in (*FOLDED, *FOLDED_SWITCHES):
            set_role(self._titles.get(name) or self.fields[name], "accent" * (name in changed))
        self.changed_options.setText(tr("Changed: {}").format(listed(changed)) * bool(changed))
        self.more.setText(
            tr("More options") + tr(" ({} changed)").format(len(changed)) * bool(changed)
        )
        self._show_what_applies()

    def show_choice(self, chosen: Chosen | None) -> None:
        self._chosen = chosen
        self._show_what_applies()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The wheel scrolls the panel, and changes no setting on its way."""
        if event.type() == QEvent.Type.Wheel and isinstance(watched, TURNED_BY_THE_WHEEL):
            event.ignore()
            return True
        return super().eventFilter(watched, event)

    def _connect(self) -> None:
        for name, field in self.fields.items():
            field.edited.connect(partial(self._field_edited, name))
        self.sizing.edited.connect(lambda: self._send(self.sizing.read()))
        for kind_chosen in (self.sizing.quick.chosen, self.sizing.goal.activated):
            kind_chosen.connect(lambda: QTimer.singleShot(0, self, self._scroll_to_size))
        self.presets.chosen.connect(self.load)
        self.model.changed.connect(self._model_changed)
        self.model.choice.activated.connect(self._model_picked)
        self.denoise.edited.connect(self._denoise_moved)
        self.auto_denoise.clicked.connect(lambda: self._send({"denoise": self._level()}))
        self.more.toggled.connect(self._unfold)
        self.more.clicked.connect(lambda: QTimer.singleShot(0, self, self._scroll_to_more))
        for kind in TURNED_BY_THE_WHEEL:
            for control in self.findChildren(kind):
                control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
                control.installEventFilter(self)

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        was_writing, self._is_writing = self._is_writing, True
        yield
        self._is_writing = was_writing

    def _send(self, options: dict[str, Any]) -> None:
        if options and not self._is_writing:
            self.edited.emit(options)

    def _field_edited(self, name: str) -> None:
        self._send({name: self.fields[name].read()})

    def _level(self) -> float | str:
        is_auto = self.auto_denoise.isChecked() or not self.model.takes_level
        return "auto" if is_auto else self.denoise.read()

    def _denoise_moved(self) -> None:
        if not self._is_writing:
            self.auto_denoise.setChecked(False)
            self._send({"denoise": self._level()})

    def _model_changed(self) -> None:
        """The menu also says so on learning that its model takes a noise level."""
        now = {"model": self.model.model, "denoise": self._level()}
        self._send({name: now[name] for name in now if now[name] != getattr(self.shown, name)})
        self._show_what_applies()

    def _model_picked(self, index: int) -> None:
        """The model that was shown already may be new to some of the selected pictures."""
        if self.model.choice.itemData(index) == self.model.model:
            self._send({"model": self.model.model})

    def _show_what_applies(self) -> None:
        chosen, text, level = self._chosen, "", None
        if chosen and chosen.settings.model == self.model.model:  # a picture may have its own
            title = model_title(chosen.model) or tr("none needed")
            text = tr("For this picture: {}").format(title)
            level = chosen.level if chosen.model and chosen.settings.denoise == "auto" else None
        self.auto_choice.setText(text)
        self.auto_choice.setVisible(self.model.model == "auto")
        if self.auto_denoise.isChecked():
            with self._quietly():
                self.denoise.write(level or 0)
        is_known = level is not None or not self.auto_denoise.isChecked()
        self.denoise.figure.setText(f"{self.denoise.value()}%" if is_known else "–")
        self._noise.setVisible(self.model.takes_level)
        self._strength.setVisible(self.model.model != PIXELS)
        self.changed_options.setVisible(bool(self.changed_options.text()) and self._rare.isHidden())

    def _unfold(self, unfolded: bool) -> None:
        self.more.setIcon(theme.icon("unfolded" if unfolded else "folded"))
        self._rare.setVisible(unfolded)
        self._show_what_applies()

    def _scroll_to_size(self) -> None:
        """On a low screen, its new fields would open out of sight."""
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self.ensureVisible(0, self.sizing.geometry().bottom(), 0, 8)

    def _scroll_to_more(self) -> None:
        if self.more.isChecked():
            self.verticalScrollBar().setValue(self.more.y() - 8)

    def _lay_out(self) -> None:
        for name, tip in TIPS.items():
            self.fields.get(name, self.denoise).setToolTip(words.tooltip(tip))
        titles = {name: heading(TITLES[name]) for name in IN_VIEW}
        noise = row(titles["denoise"], STRETCH, self.auto_denoise)
        self._noise = frame(column(noise, row(self.denoise, self.denoise.figure), spacing=2))
        self._strength = frame(row(titles["strength"], self.strength, self.strength.figure))
        rare = _form(*((self._titles[name], self.fields[name]) for name in FOLDED))
        self._rare = frame(column(rare, *(self.fields[name] for name in FOLDED_SWITCHES)))
        contents = column(
            _form((heading(tr("Preset")), self.presets)),
            column(titles["model"], self.model, self.auto_choice, spacing=4),
            column(titles["scale"], self.sizing, spacing=4),
            self._noise,
            self._strength,
            _form(*((titles[name], self.fields[name]) for name in ("format", "output"))),
            column(row(self.more, STRETCH), self._rare, spacing=4),
            STRETCH,
            spacing=10,
        )
        contents.setContentsMargins(14, 10, 14, 6)
        # Never wider than the panel, or Tab would scroll it sideways.
        contents.setHorizontalSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setWidget(page := frame(contents))
        page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


def _form(*lines: tuple[QLabel, QWidget]) -> QLayout:
    grid = QGridLayout()
    grid.setSpacing(8)
    grid.setColumnStretch(1, 1)
    for number, (title, control) in enumerate(lines):
        title.setToolTip(control.toolTip())
        grid.addWidget(title, number, 0)
        grid.addWidget(control, number, 1)
    return grid
