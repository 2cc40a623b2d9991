"""The middle of the window: the viewer with its controls."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QToolButton, QWidget

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.actions import Actions
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.common.widgets import (
    STRETCH,
    ComboBox,
    Segments,
    button,
    column,
    frame,
    label,
    row,
    tool_button,
)
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.models.library import Library
from neural_enlarge.gui.models.titles import model_title
from neural_enlarge.gui.preview.four_models import FourModels
from neural_enlarge.gui.preview.live_preview import ORIGINAL, PREVIEW, SAVED, Preview
from neural_enlarge.gui.preview.painting import MARGIN
from neural_enlarge.gui.preview.samples import Samples
from neural_enlarge.gui.preview.selection import Saved
from neural_enlarge.gui.preview.viewer import ZOOM_STEP, Viewer
from neural_enlarge.settings import Settings

LAYOUTS = {"slider": tr("Slider"), "beside": tr("Side by side"), "four": tr("Compare four models")}
HINT = tr("Hold Space to see the original. Drag to move, scroll to zoom.")
CROP_HINT = tr("The dark part will be cut off. Drag the frame to choose what is kept.")


class PreviewPane(QWidget):
    choice_made = Signal(str, float)  # the model and noise level that the picture gets
    model_chosen = Signal(str)
    crop_moved = Signal(float)
    failed = Signal(object)

    def __init__(self, engine: EngineThread, library: Library, actions: Actions) -> None:
        super().__init__()
        self.viewer = viewer = Viewer()
        self.preview = preview = Preview(viewer, engine)
        self._library, self._selection = library, preview.selection
        self._showing: tuple[Path | None, Saved | None] = None, None
        self._text = ""
        self.sides = ComboBox(tr("Left side")), ComboBox(tr("Right side"))
        icons = {"slider": "split", "beside": "beside", "four": "four"}
        self.layouts = Segments(tr("Layout"), LAYOUTS, {k: theme.icon(v) for k, v in icons.items()})
        self.four = FourModels(viewer, library)
        self.real_pixels = QCheckBox(tr("Original as real pixels"))
        self.notice, self.switch = label(wrap=True), button("", self._switch)
        self.details = label(role="muted", wrap=True)
        self._lay_out(actions)
        Samples(library, self._selection, viewer, engine)
        actions.handle(
            zoom_in=lambda: viewer.zoom_by(ZOOM_STEP),
            zoom_out=lambda: viewer.zoom_by(1 / ZOOM_STEP),
            fit=viewer.fit,
            actual_size=lambda: viewer.zoom_to(1),
            beside=lambda: self._toggle("beside"),
            four_models=lambda: self._toggle("four"),
        )
        for choice in self.sides:
            choice.activated.connect(self._apply)
        self.layouts.chosen.connect(self._layout_chosen)
        self.real_pixels.toggled.connect(preview.set_real_pixels)
        self.four.changed.connect(self._apply)
        self.four.chosen.connect(self.model_chosen)
        viewer.moved.connect(self._show_zoom)
        viewer.crop_moved.connect(self._crop_moved)
        preview.choice_made.connect(self.choice_made)
        preview.failed.connect(self.failed)
        self._selection.changed.connect(self._follow_selection)
        library.changed.connect(preview.forget)
        library.changed.connect(self._fill_sides)
        self._fill_sides()
        self._show_zoom()

    def _lay_out(self, actions: Actions) -> None:
        self._zoom = label(role="muted")
        self._zoom.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._zoom.setMinimumWidth(self.fontMetrics().horizontalAdvance("3200%"))
        self.details.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.details.setMinimumWidth(100)
        self._result_buttons = [tool_button(actions[n]) for n in ("open_result", "show_result")]
        self._pixels_box = frame(row(self.real_pixels, margin=6), "overlay")
        self._pixels_box.setParent(self.viewer)
        names = "zoom_out", "zoom_in", "fit", "actual_size"
        less, more, *presets = (tool_button(actions[name]) for name in names)
        zooms = row(less, self._zoom, more, *presets, spacing=0)
        for choice in self.sides:
            policy = choice.sizePolicy()
            policy.setRetainSizeWhenHidden(True)
            choice.setSizePolicy(policy)
            choice.setMinimumContentsLength(11)
            choice.setMinimumWidth(self.fontMetrics().horizontalAdvance(tr("Original")) + 40)
        left, right = self.sides
        top = row(left, STRETCH, self.layouts, zooms, STRETCH, right, margin=6, spacing=2)
        notice = row(4, self.notice, self.switch, margin=6)
        notice.setStretchFactor(self.notice, 1)
        self._notice_bar = frame(notice, "banner")
        bottom = row(4, self.details, *self._result_buttons, margin=6, spacing=4)
        bottom.setStretchFactor(self.details, 1)
        bottom.addStrut(QToolButton().sizeHint().height() + 6)
        self.setLayout(column(top, self.viewer, self._notice_bar, bottom, spacing=0))

    def show_picture(self, path: Path | None, settings: Settings, saved: Saved | None) -> None:
        self._selection.set(path, settings, saved)

    def describe(self, text: str, has_output: bool) -> None:
        """The row's reason or notes in full, which the queue may have to cut short."""
        self._text = text
        self._show_texts()
        for each in self._result_buttons:
            each.setVisible(has_output)

    def reload(self) -> None:
        self._selection.retry()

    def view_state(self) -> dict[str, object]:
        return {"layout": self.layouts.value, "real_pixels": self.real_pixels.isChecked()}

    def restore_view(self, state: Mapping[str, object]) -> None:
        self.real_pixels.setChecked(state.get("real_pixels") is True)
        if (layout := str(state.get("layout"))) in LAYOUTS:
            self.layouts.buttons[layout].click()

    def _follow_selection(self) -> None:
        """A row that has a result opens on it."""
        selection = self._selection
        self.four.set_in_use(selection.settings.model)
        showing = selection.source.path, None if selection.result.problem else selection.saved
        if showing != self._showing:
            self._showing = showing
            self._fill_sides(open_on_saved=True)
        self._show_texts()

    def _fill_sides(self, open_on_saved: bool = False) -> None:
        titles = {ORIGINAL: tr("Original"), PREVIEW: tr("Preview"), SAVED: tr("Saved")}
        if not self._showing[1]:
            del titles[SAVED]
        titles |= {name: model_title(name) for name in self._library.models}
        for choice, default in zip(self.sides, (ORIGINAL, PREVIEW), strict=True):
            shown = choice.currentData()
            if open_on_saved and shown == default == PREVIEW:
                shown = SAVED
            choice.clear()
            for value, title in titles.items():
                choice.addItem(title, value)
            choice.choose(shown if shown in titles else default)
        self._apply()

    @property
    def _shown(self) -> list[str]:
        if self.layouts.value == "four":
            return self.four.models
        return [choice.currentData() for choice in self.sides]

    def _apply(self) -> None:
        self.preview.set_sides(self._shown)
        self._show_texts()

    def _toggle(self, layout: str) -> None:
        self.layouts.buttons["slider" if self.layouts.value == layout else layout].click()

    def _layout_chosen(self, layout: str) -> None:
        if any(choice.hasFocus() for choice in self.sides) or self.switch.hasFocus():
            self.viewer.setFocus()  # they may be hidden, and Space must not press the next button
        for choice in self.sides:
            choice.setHidden(layout == "four")
        self.viewer.set_layout(layout)
        if layout == "four" and (viewport := self.viewer.viewport) and viewport.zoom < 1:
            self.viewer.zoom_to(1)  # reduced, all models look alike
        self.four.fill()

    def _switch(self) -> None:
        """Between the saved file and a preview of the current settings."""
        left, right = self.sides
        right.choose(PREVIEW if SAVED in self._shown else SAVED)
        if left.currentData() == SAVED:
            left.choose(ORIGINAL)
        self._apply()

    def _crop_moved(self, position: float) -> None:
        if SAVED in self._shown:
            self._switch()
        self.crop_moved.emit(position)

    def _show_texts(self) -> None:
        selection, shown, notice = self._selection, self._shown, ""
        if selection.result.problem:
            notice = tr("This is a preview, since the saved file cannot be shown: {}")
            notice = notice.format(selection.result.problem)
        elif SAVED in shown and selection.is_outdated:
            notice = tr("This file was saved with other settings.")
            self.switch.setText(tr("Preview the new ones"))
        elif selection.saved and SAVED not in shown and self.layouts.value != "four":
            notice = tr("This is a preview, not the saved file.")
            self.switch.setText(tr("Show the saved file"))
        self.notice.setText(notice)
        self.switch.setHidden(bool(selection.result.problem))
        self._notice_bar.setVisible(bool(notice))
        self.details.setText(self._text or (CROP_HINT if self.viewer.scene.can_move_crop else HINT))

    def _show_zoom(self) -> None:
        viewport, box = self.viewer.viewport, self._pixels_box
        self._zoom.setText(f"{viewport.zoom:.0%}" if viewport else "")
        box.setVisible(bool(viewport and viewport.zoom > 1 and self.layouts.value != "four"))
        box.adjustSize()
        box.move(
            self.viewer.rect().bottomRight() - box.rect().bottomRight() - QPoint(MARGIN, MARGIN)
        )
