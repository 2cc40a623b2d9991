"""The controls that lie on the view of four models: a menu and a button in each cell."""

from functools import partial

from PySide6.QtCore import QObject, QPoint, Signal

from neural_enlarge.gui.common.widgets import ComboBox, button, frame, row
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.models.library import Library
from neural_enlarge.gui.models.titles import model_title
from neural_enlarge.gui.preview.viewer import Viewer
from neural_enlarge.models.library.library import AUTO

MARGIN = 6
FIRST = "restore", "standard"


class FourModels(QObject):
    changed = Signal()
    chosen = Signal(str)

    def __init__(self, viewer: Viewer, library: Library) -> None:
        super().__init__(viewer)
        self._viewer, self._library = viewer, library
        self._in_use = AUTO
        self._picked: dict[int, str] = {}  # by the user, for a cell
        self.menus = [ComboBox(tr("Model {}").format(number + 1)) for number in range(4)]
        self.buttons = [button("", partial(self._use, number), "primary") for number in range(4)]
        self._bars = []
        for index, (menu, use) in enumerate(zip(self.menus, self.buttons, strict=True)):
            menu.activated.connect(lambda _, index=index: self._pick(index))
            menu.setMinimumWidth(60)
            self._bars.append(bar := frame(row(menu, use, margin=4, spacing=4), "overlay"))
            bar.setParent(viewer)
        library.changed.connect(self.fill)
        viewer.moved.connect(self._place)
        self.fill()
        self._place()

    @property
    def models(self) -> list[str]:
        return [menu.currentData() for menu in self.menus]

    def set_in_use(self, model: str) -> None:
        self._in_use = model
        self._label_buttons()

    def fill(self) -> None:
        """The model in use and the user's own come before the lesser built-in ones."""
        models = self._library.models
        own = [name for name, model in models.items() if model.source != "bundled"]
        ranked = dict.fromkeys([*FIRST, self._in_use, *own, *models])
        names = [name for name in ranked if name in models and name != AUTO] + 4 * [AUTO]
        picked = {index: name for index, name in self._picked.items() if name in models}
        others = (name for name in names if name == AUTO or name not in picked.values())
        for index, menu in enumerate(self.menus):
            menu.clear()
            for name in models:
                menu.addItem(model_title(name), name)
            menu.choose(picked.get(index) or next(others))
        self._label_buttons()
        self.changed.emit()

    def _use(self, index: int) -> None:
        self.chosen.emit(self.models[index])

    def _pick(self, index: int) -> None:
        self._picked[index] = self.menus[index].currentData()
        self._label_buttons()
        self.changed.emit()

    def _label_buttons(self) -> None:
        for model, use in zip(self.models, self.buttons, strict=True):
            use.setEnabled(model != self._in_use)
            use.setText(tr("Use this one") if use.isEnabled() else tr("In use"))
        self._place()

    def _place(self) -> None:
        scene = self._viewer.scene
        is_shown = scene.layout == "four" and self._viewer.viewport is not None
        for bar in self._bars:
            bar.setVisible(is_shown)
        for bar, area in zip(self._bars * is_shown, scene.cells(self._viewer.size()), strict=False):
            cell, size = area.toRect(), bar.sizeHint()
            bar.resize(min(size.width(), cell.width() - 2 * MARGIN), size.height())
            bar.move(cell.bottomLeft() + QPoint(MARGIN, -MARGIN - size.height()))
