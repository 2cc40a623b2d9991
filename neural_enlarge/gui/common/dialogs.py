"""Questions and file choosers. None blocks: each calls back with its answer."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from neural_enlarge import __version__
from neural_enlarge.gui.common import theme
from neural_enlarge.gui.common.widgets import message
from neural_enlarge.gui.common.words import APP_NAME, tr

Answer = Callable[[], object]


def ask(
    parent: QWidget,
    question: str,
    detail: str,
    answers: Mapping[str, Answer],
    cancelled: Answer = lambda: None,
    default_to_first: bool = False,
) -> None:
    box = message(parent, question, detail)
    buttons = {box.addButton(text, QMessageBox.ButtonRole.AcceptRole): text for text in answers}
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(next(iter(buttons)) if default_to_first else cancel)

    def answered() -> None:
        text = next((text for each, text in buttons.items() if each is box.clickedButton()), "")
        answers.get(text, cancelled)()

    box.finished.connect(answered)
    box.open()


def ask_for_text(parent: QWidget, title: str, name: str, given: Callable[[str], object]) -> None:
    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    dialog.setLabelText(name)
    dialog.textValueSelected.connect(lambda text: given(text.strip()))
    dialog.open()


def choose_files(
    parent: QWidget,
    title: str,
    kind: str,
    extensions: Iterable[str],
    chosen: Callable[[list[Path]], object],
) -> None:
    dialog = _chooser(parent, title, chosen)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    patterns = " ".join(f"*{each} *{each.upper()}" for each in sorted(extensions))
    dialog.setNameFilters([f"{kind} ({patterns})", tr("All files (*)")])
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    dialog.open()


def choose_folder(parent: QWidget, title: str, chosen: Callable[[Path], object]) -> None:
    dialog = _chooser(parent, title, lambda paths: chosen(paths[0]))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.open()


def choose_new_file(
    parent: QWidget, title: str, name: str, chosen: Callable[[Path], object]
) -> None:
    dialog = _chooser(parent, title, lambda paths: chosen(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.selectFile(name)
    dialog.open()


def _chooser(parent: QWidget, title: str, chosen: Callable[[list[Path]], object]) -> QFileDialog:
    dialog = QFileDialog(parent, title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.filesSelected.connect(lambda names: chosen([Path(name) for name in names]))
    return dialog


def about(parent: QWidget) -> None:
    credit = tr(
        "Enlarges pictures with a sub-pixel neural network (Shi et al., 2016). The phase shift "
        "follows Tetrachrome's subpixel, and the deconvolution an article by the author of the "
        "original Neural Enlarge.\n\nThe code is under the MIT licence and the bundled models "
        "under CC BY-SA 4.0. The window uses Qt under the LGPL."
    )
    box = message(parent, f"{APP_NAME} {__version__}", credit)
    box.setIconPixmap(theme.app_icon().pixmap(64))
    box.open()
