"""The middle of the window: the viewer with its controls, or the invitation to drop pictures."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QToolButton, QWidget

from neural_enlarge.gui.common import theme, words
from neural_enlarge.gui.common.actions import Actions
from neural_enlarge.gui.common.engine_thread import EngineThread
from neural_enlarge.gui.common.widgets import (
    STRETCH,
    Choice,
    Segments,
    button,
    column,
    frame,
    heading,
    label,
    row,
    tool_button,
)
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.models.library import Library
from neural_enlarge.gui.models.menu import model_title
from neural_enlarge.gui.preview.live_preview import ORIGINAL, RESULT, Preview
from neural_enlarge.gui.preview.viewer import ZOOM_STEP, Viewer
from neural_enlarge.gui.queue.model import Item


class PreviewPane(QWidget):
    def __init__(self, engine: EngineThread, library: Library, actions: Actions) -> None:
        super().__init__()
        self.viewer = viewer = Viewer()
        self.preview = Preview(viewer, engine)
        self.sides = Choice(tr("Left side")), Choice(tr("Right side"))
        self._library = library
        self.layouts = Segments(
            tr("Layout"),
            {False: tr("Slider"), True: tr("Side by side")},
            {False: theme.icon("split"), True: theme.icon("beside")},
        )
        self._zoom = label(role="muted")
        self._zoom.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._zoom.setMinimumWidth(self.fontMetrics().horizontalAdvance("3200%"))
        self.details = label(role="muted", wrap=True)
        self.details.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.details.setMinimumWidth(100)
        self._result_buttons = [tool_button(actions[n]) for n in ("open_result", "show_result")]
        names = "zoom_out", "zoom_in", "fit", "actual_size"
        less, more, *presets = (tool_button(actions[name]) for name in names)
        zooms = row(less, self._zoom, more, *presets, spacing=0)
        left, right = self.sides
        top = row(left, STRETCH, self.layouts, zooms, STRETCH, right, margin=8)
        bottom = row(4, self.details, *self._result_buttons, margin=6, spacing=4)
        bottom.setStretchFactor(self.details, 1)
        bottom.addStrut(QToolButton().sizeHint().height() + 6)
        self.setLayout(column(top, viewer, bottom, spacing=0))
        for side, choice in enumerate(self.sides):
            choice.setMinimumContentsLength(11)
            choice.setMinimumWidth(self.fontMetrics().horizontalAdvance(tr("Original")) + 42)
            choice.activated.connect(lambda _, side=side: self._side_chosen(side))
        actions.handle(
            zoom_in=lambda: viewer.zoom_by(ZOOM_STEP),
            zoom_out=lambda: viewer.zoom_by(1 / ZOOM_STEP),
            fit=viewer.fit,
            actual_size=lambda: viewer.zoom_to(1),
            beside=lambda: self.layouts.buttons[not self.layouts.value].click(),
        )
        self.layouts.chosen.connect(viewer.set_beside)
        viewer.moved.connect(self._show_zoom)
        library.changed.connect(self._list_models)
        self._list_models()

    def describe(self, item: Item | None) -> None:
        """The row's reason or notes in full, which the queue may have to cut short."""
        text = tr("Hold Space to see the original. Drag to move, scroll to zoom.")
        if item and item.output:
            notes = map(words.sentence, item.result.notes if item.result else ())
            text = " · ".join([tr("Saved as {}").format(item.output.name), *notes])
        elif item and item.result:
            text = item.status_text
        self.details.setText(text)
        for each in self._result_buttons:
            each.setVisible(bool(item and item.output))

    def _list_models(self) -> None:
        for side, (choice, default) in enumerate(zip(self.sides, (ORIGINAL, RESULT), strict=True)):
            before = choice.currentData() or default
            choice.clear()
            choice.addItem(tr("Original"), ORIGINAL)
            choice.addItem(tr("Result"), RESULT)
            for name in self._library.models:
                choice.addItem(model_title(name), name)
            choice.choose(before if choice.findData(before) >= 0 else default)
            if choice.currentData() != before:
                self._side_chosen(side)

    def _side_chosen(self, side: int) -> None:
        self.preview.set_side(side, self.sides[side].currentData())

    def _show_zoom(self) -> None:
        viewport = self.viewer.viewport
        self._zoom.setText(f"{viewport.zoom:.0%}" if viewport else "")


def invitation(actions: Actions) -> QWidget:
    """What the window shows while the queue is empty."""
    logo = QLabel()
    logo.setPixmap(theme.app_icon().pixmap(88))
    title = heading(tr("Drop pictures or folders here"), 1.9)
    promise = label(tr("They come out bigger and sharp. Originals are never changed."), "muted")
    formats = label("JPEG · PNG · WebP · HEIC · TIFF · AVIF · GIF · BMP · TGA · DDS", "muted")
    formats.setFont(theme.font(0.9))
    for each in (logo, title, promise, formats):
        each.setAlignment(Qt.AlignmentFlag.AlignCenter)
    buttons = row(
        STRETCH,
        button(tr("Add pictures…"), actions["open"].trigger, "primary"),
        button(tr("Add a folder…"), actions["open_folder"].trigger),
        button(tr("Try the sample"), actions["sample"].trigger),
        STRETCH,
    )
    contents = column(STRETCH, logo, 12, title, promise, 16, buttons, STRETCH, formats, margin=20)
    return frame(row(frame(contents, "dropZone"), margin=24), "canvas")
