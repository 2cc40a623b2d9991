"""The manual, read from the pages that ship with the app."""

import re
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from neural_enlarge.gui.common.widgets import named, row
from neural_enlarge.gui.common.words import tr

FIRST_PAGES = ("window", "preview", "jobs", "models", "sizes", "pictures", "formats", "batches")
FIGURE_WIDTH = 640


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Manual"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._folder = Path(str(files("neural_enlarge.manual") / "window.md")).parent
        self.contents, self.page = named(QListWidget(), tr("Contents")), _Page(self._folder)
        found = sorted(path.stem for path in self._folder.glob("*.md"))
        self._names = [name for name in dict.fromkeys([*FIRST_PAGES, *found]) if name in found]
        for name in self._names:
            self.contents.addItem(QListWidgetItem(self._text(name).split("\n")[0].lstrip("# ")))
        self.contents.setFixedWidth(16 * self.fontMetrics().height())
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.currentRowChanged.connect(self._open)
        self.page.anchorClicked.connect(self._follow)
        self.setLayout(row(self.contents, self.page, spacing=0))
        self.resize(parent.size().boundedTo(QSize(960, 680)))
        self.contents.setCurrentRow(0)

    def _text(self, name: str) -> str:
        return (self._folder / f"{name}.md").read_text(encoding="utf-8")

    def _open(self, number: int) -> None:
        self.page.show_markdown(self._text(self._names[number]))

    def _follow(self, link: QUrl) -> None:
        if link.scheme():
            QDesktopServices.openUrl(link)
            return
        if (name := link.path().removesuffix(".md")) in self._names:
            self.contents.setCurrentRow(self._names.index(name))
        self.page.scrollToAnchor(link.fragment())


class _Page(QTextBrowser):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self.setAccessibleName(tr("Page"))
        self.setOpenLinks(False)
        self.document().setDocumentMargin(20)

    def show_markdown(self, text: str) -> None:
        self.setMarkdown(text)
        block = self.document().begin()
        while block.isValid():  # Qt gives headings no anchors, and no room
            if (shape := block.blockFormat()).headingLevel():
                cursor, letters = QTextCursor(block), block.charFormat()
                shape.setTopMargin(18 * bool(block.position()))
                shape.setBottomMargin(8)
                cursor.setBlockFormat(shape)
                cursor.movePosition(cursor.MoveOperation.EndOfBlock, cursor.MoveMode.KeepAnchor)
                letters.setAnchor(True)
                letters.setAnchorNames(
                    [re.sub(r"[^\w -]", "", block.text()).lower().replace(" ", "-")]
                )
                cursor.mergeCharFormat(letters)
            block = block.next()

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        image = QImage(str(self._folder / QUrl(name).path()))
        if kind != QTextDocument.ResourceType.ImageResource.value or image.isNull():
            return None
        ratio = self.devicePixelRatio()
        width = min(image.width(), round(FIGURE_WIDTH * ratio))
        image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image
