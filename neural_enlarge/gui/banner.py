"""A strip across the window for news that needs no answer."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QToolButton

from neural_enlarge.gui import theme, words
from neural_enlarge.gui.widgets import button, label, named, row
from neural_enlarge.gui.words import tr

Offer = tuple[str, Callable[[], object]]  # a button's text, and what it does


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(100)
        self._mark = label()
        self._offer: Offer | None = None
        self.offer = button("", self._accept)
        close = named(QToolButton(), tr("Dismiss"))
        close.setIcon(theme.icon("close"))
        close.clicked.connect(self.hide)
        layout = row(6, self._mark, self.text, self.offer, close, margin=8)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.hide()

    def warn(self, text: str, offer: Offer | None = None) -> None:
        self.tell(text, offer)
        self._mark.setPixmap(theme.icon("failed", theme.colours().bad).pixmap(16))
        self._mark.show()

    def tell(self, text: str, offer: Offer | None = None) -> None:
        self._mark.hide()
        self._offer = offer
        self.text.setText(words.sentence(text))
        self.offer.setText(offer[0] if offer else "")
        self.offer.setVisible(offer is not None)
        self.show()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def _accept(self) -> None:
        self.hide()
        if self._offer:
            self._offer[1]()
