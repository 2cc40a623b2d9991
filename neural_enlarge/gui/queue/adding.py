"""Everything that comes in, whether dropped, pasted, chosen or named on the command line."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from shutil import rmtree
from uuid import uuid4

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QImage

from neural_enlarge.batch.planning.sources import scan
from neural_enlarge.batch.source import Source
from neural_enlarge.errors import reason_for
from neural_enlarge.gui.common import words
from neural_enlarge.gui.common.background import Background
from neural_enlarge.gui.common.words import tr
from neural_enlarge.gui.queue.item import Item
from neural_enlarge.gui.queue.model import Queue
from neural_enlarge.locations import data_folder, resource
from neural_enlarge.models.files import is_model_file, models_in

ROWS_AT_ONCE = 500
PAINTING_SECONDS = 0.03  # the search rests, so that the window has the interpreter to itself
# Taken as they are, which keeps their profile, depth and metadata.
ENCODED = {"image/png": ".png", "image/jpeg": ".jpg", "image/webp": ".webp"}


def pasted_folder() -> Path:
    return data_folder() / "pasted"


def can_take(data: QMimeData) -> bool:
    return data.hasUrls() or data.hasImage() or any(map(data.hasFormat, ENCODED))


class PictureAdder(QObject):
    arrived = Signal(object)  # the path of the first of the pictures given
    model_given = Signal(object)  # the path of a model file, or of a folder of them
    preset_given = Signal(object)  # the path of its file
    failed = Signal(str)

    def __init__(self, queue: Queue) -> None:
        super().__init__(queue)
        self._queue = queue
        self._background = Background("adding", self)
        queue.removed.connect(self._delete_pasted)

    def add_paths(self, paths: Iterable[Path], then: Callable[[], object] | None = None) -> None:
        """With `then`, which is called after the search, it is no failure to find nothing."""
        roots = {item.source.root for item in self._queue.items}
        output = self._queue.settings.output  # not searched for pictures
        search = partial(self._search, paths, roots - {None}, output, then is not None)
        self._background.submit(search, lambda _: then and then(), self._fail)

    def add_sample(self) -> None:
        self._add([Item(Source(resource("sample.jpg"), pasted=True))])

    def add_data(self, data: QMimeData) -> None:
        files = [url for url in data.urls() if url.isLocalFile()]
        encoded = next(filter(data.hasFormat, ENCODED), None)
        if files:
            self.add_paths(Path(url.toLocalFile()) for url in files)
        elif encoded:
            contents = bytes(data.data(encoded).data())
            self._keep(ENCODED[encoded], lambda path: bool(path.write_bytes(contents)))
        elif data.hasImage():
            image = QImage(data.imageData())
            self._keep(".png", lambda path: image.save(str(path)))
        elif data.hasUrls():
            self.failed.emit(tr("That is a link. Copy the picture itself, or save it first."))
        else:
            self.failed.emit(tr("There is no picture to paste."))

    def _search(
        self, given: Iterable[Path], roots: set[Path | None], output: Path | None, quiet: bool
    ) -> None:
        paths = [path.absolute() for path in given]
        models = [path for path in paths if is_model_file(path) and path.is_file()]
        presets = [path for path in paths if path.suffix.lower() == ".toml"]
        paths = [path for path in paths if path not in models and path not in presets]
        passed_over: list[str] = []
        sources, found = scan(paths, output, bool(roots - set(paths)), passed_over.append), False
        while items := [Item(source) for source in islice(sources, ROWS_AT_ONCE)]:
            self._background.check()
            self._background.post(self._queue.add if found else self._add, items)
            found = True
            time.sleep(PAINTING_SECONDS)
        if not found:
            models += [path for path in paths if models_in(path)]
        for model in models:
            self._background.post(self.model_given.emit, model)
        for preset in presets:
            self._background.post(self.preset_given.emit, preset)
        if passed_over:
            self._background.post(self.failed.emit, words.first_few(passed_over))
        elif not (found or models or presets or quiet):
            self._background.post(self.failed.emit, tr("No pictures were found there."))

    def _keep(self, extension: str, write: Callable[[Path], bool]) -> None:
        """Pasted pixels get a file, so that they outlast a restart like any other picture."""
        name = tr("Pasted {}").format(time.strftime("%Y-%m-%d %H.%M.%S")) + extension
        path = pasted_folder() / uuid4().hex / name

        def save() -> list[Item]:
            path.parent.mkdir(parents=True)
            if not write(path):
                raise OSError(tr("The pasted picture could not be saved."))
            return [Item(Source(path, pasted=True))]

        self._background.submit(save, self._add, self._fail)

    def _delete_pasted(self, items: list[Item]) -> None:
        for item in items:
            if item.source.pasted and item.path.parent.parent == pasted_folder():
                self._background.submit(partial(rmtree, item.path.parent, ignore_errors=True))

    def _add(self, items: list[Item]) -> None:
        self._queue.add(items)
        self.arrived.emit(items[0].path)

    def _fail(self, error: Exception) -> None:
        self.failed.emit(reason_for(error))
