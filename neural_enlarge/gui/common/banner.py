"""A strip across the window for news that needs no answer."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QPushButton, QToolButton

from neural_enlarge.gui.common import theme, words
from neural_enlarge.gui.common.widgets import button, label, named, row
from neural_enlarge.gui.common.words import tr

Offer = tuple[str, Callable[[], object]]  # a button's text, and what it does
WARNING_COLOUR = "#e5484d"  # reads on both themes


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(100)
        self._mark = label()
        self._mark.setPixmap(theme.icon("failed", WARNING_COLOUR).pixmap(16))
        self._offers = row()
        close = named(QToolButton(), tr("Dismiss"))
        close.setIcon(theme.icon("close"))
        close.clicked.connect(self.hide)
        layout = row(6, self._mark, self.text, self._offers, close, margin=8)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.hide()

    def warn(self, text: str, *offers: Offer) -> None:
        self.tell(text, *offers)
        self._mark.show()

    def tell(self, text: str, *offers: Offer) -> None:
        self._mark.hide()
        self.text.setText(words.sentence(text))
        for old in self.findChildren(QPushButton):
            old.hide()
            old.deleteLater()
        for title, action in offers:
            self._offers.addWidget(button(title, action))
        self.show()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))
