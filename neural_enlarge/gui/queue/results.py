"""Handing results to the rest of the desktop."""

import sys
from pathlib import Path

from PySide6.QtCore import QMimeData, QProcess, QStringListModel, QUrl
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QApplication

from neural_enlarge.gui.common.background import Background, ignore

LARGEST_COPIED_PIXELS = 50_000_000


def open_file(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def show_in_folder(path: Path) -> None:
    if sys.platform == "darwin":
        QProcess.startDetached("open", ["-R", str(path)])
    elif sys.platform == "win32":
        QProcess.startDetached("explorer", ["/select,", str(path)])
    else:
        open_file(path.parent)


def as_files(paths: list[Path]) -> QMimeData:
    # Qt has to make the object: one made in Python crashes the exit if the clipboard still has it.
    maker = QStringListModel([""])
    data = maker.mimeData([maker.index(0)])
    data.clear()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    return data


def copy(paths: list[Path], background: Background) -> None:
    """As files at once. A single result gains its pixels, for programs that paste no files."""
    clipboard = QApplication.clipboard()
    clipboard.setMimeData(as_files(paths))

    def add_pixels(image: QImage | None) -> None:
        data = as_files(paths)
        if image and clipboard.mimeData().urls() == data.urls():
            data.setImageData(image)
            clipboard.setMimeData(data)

    if len(paths) == 1:
        background.submit(lambda: _pixels(paths[0]), add_pixels, ignore)


def _pixels(path: Path) -> QImage | None:
    from neural_enlarge.gui.preview.rendering import first_frame, header_of, pixels_in, reduced

    header = header_of(path)
    if pixels_in(header) > LARGEST_COPIED_PIXELS:
        return None
    return reduced(first_frame(path, header), max(header.size))
