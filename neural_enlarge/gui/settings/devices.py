"""The devices that were found, as a menu and as a dialog that says why one is not used."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLabel, QWidget

from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.widgets import STRETCH, ComboBox, column, frame, heading, label, row
from neural_enlarge.gui.common.words import tr

if TYPE_CHECKING:
    from neural_enlarge.engines.devices.device import Device


class DeviceList(QObject):
    """Found only when someone looks, since that runs a test on each GPU."""

    found = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.devices: list[Device] = []
        self.advice: str | None = None
        self._background = Background("devices", self)
        self._has_looked = False

    def look(self) -> None:
        if not self._has_looked:
            self._has_looked = True
            self._background.submit(_find, self._found)

    def _found(self, outcome: tuple[list[Device], str | None]) -> None:
        self.devices, self.advice = outcome
        self.found.emit()


def _find() -> tuple[list[Device], str | None]:
    from neural_enlarge.engines.listing import advice, list_devices

    devices = list_devices()
    return devices, advice(devices)


class DeviceMenu(ComboBox):
    edited = Signal()

    def __init__(self, devices: DeviceList) -> None:
        super().__init__(tr("Device"))
        self.device_id, self._list = "auto", devices
        self.activated.connect(lambda: self.select(self.currentData()))
        devices.found.connect(self._fill)

    def read(self) -> str:
        return self.device_id

    def write(self, device_id: str) -> None:
        self.device_id = device_id
        self._fill()

    def select(self, device_id: str) -> None:
        self.write(device_id)
        self.edited.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self._list.look()

    def _fill(self) -> None:
        self.clear()
        self.addItem(tr("Automatic"), "auto")
        for device in self._list.devices:
            is_broken = device.problem and not device.software
            text = tr("{} (not working)").format(device.name) if is_broken else device.name
            self.addItem(text, device.id)
            tip = words.tooltip(device.problem or "")
            self.setItemData(self.count() - 1, tip, Qt.ItemDataRole.ToolTipRole)
        if self.findData(self.device_id) < 0:
            self.addItem(self.device_id, self.device_id)
        self.choose(self.device_id)


class DeviceDialog(QDialog):
    def __init__(self, parent: QWidget, devices: DeviceList, setting: DeviceMenu) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Devices"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)
        self._list, self._cards = devices, column()
        self._advice = _copyable(tr("Looking for graphics cards…"))
        close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        close.rejected.connect(self.reject)
        self.menu = menu = DeviceMenu(devices)
        menu.write(setting.device_id)
        menu.edited.connect(lambda: setting.select(menu.device_id))
        bottom = row(label(tr("Use")), menu, 24, close)
        bottom.setStretchFactor(menu, 1)
        self.setLayout(column(self._cards, self._advice, STRETCH, bottom, margin=16, spacing=12))
        devices.found.connect(self._fill)
        devices.look()
        if devices.devices:
            self._fill()

    def _fill(self) -> None:
        for rank, device in enumerate(self._list.devices):
            working = tr("Ready.") if rank else tr("Ready, and the automatic choice.")
            title, status = heading(f"{device.name} ({device.id})"), device.problem or working
            card = column(title, _copyable(words.sentence(status)), margin=12, spacing=4)
            self._cards.addWidget(frame(card, "card"))
        self._advice.setText(self._list.advice or "")
        self._advice.setVisible(bool(self._list.advice))
        self.resize(self.width(), self.heightForWidth(self.width()))


def _copyable(text: str) -> QLabel:
    result = label(text, "muted", wrap=True)
    result.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return result
