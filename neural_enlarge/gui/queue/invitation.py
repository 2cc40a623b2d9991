"""What the window shows while the queue is empty."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.actions import Actions
from neural_enlarge.gui.common.widgets import STRETCH, button, column, frame, heading, label, row
from neural_enlarge.gui.common.words import tr

FORMATS = "JPEG · PNG · WebP · HEIC · AVIF · JPEG XL · TIFF · GIF · BMP · TGA · DDS · CBZ"


def invitation(actions: Actions) -> QWidget:
    logo = QLabel()
    logo.setPixmap(theme.app_icon().pixmap(88))
    title = heading(tr("Drop pictures or folders here"), 1.9)
    promise = label(tr("They come out bigger and sharp. Originals are never changed."), "muted")
    formats = label(FORMATS, "muted", wrap=True)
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
