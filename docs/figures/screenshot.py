"""Make window.png from a real batch in the real window: `python docs/figures/screenshot.py`."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QEventLoop, QPointF, QTimer

from neural_enlarge.gui.app import Application, open_window
from neural_enlarge.gui.window import Window
from neural_enlarge.locations import resource

# Parts of the sample stand in for a folder of pictures.
DETAILS = {
    "Regatta": (10, 160, 220, 300),
    "Rocks": (300, 200, 480, 320),
    "Sunset": (80, 110, 290, 250),
    "To print/Pier 3": (20, 10, 300, 200),
    "To print/Tower": (290, 20, 470, 140),
    "To print/Waves": (120, 200, 300, 320),
}


def wait(until: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=20)
    timer.timeout.connect(lambda: loop.quit() if until() else None)
    timer.start()
    loop.exec()


def fill(folder: Path) -> None:
    (folder / "To print").mkdir(parents=True)
    with Image.open(resource("sample.jpg")) as sample:
        sample.save(folder / "North Light.jpg", quality=35)
        for name, box in DETAILS.items():
            sample.crop(box).resize((900, 600)).save(folder / f"{name}.jpg", quality=92)


def pose(window: Window, folder: Path) -> None:
    viewer, queue = window.pane.viewer, window.queue
    window.resize(1280, 780)
    window.commands["dark_theme"].trigger()
    wait(lambda: "Device: " in window.run_bar.device.accessibleName())
    window.panel.sizing.quick.buttons[4].click()
    window.adder.add_paths([folder])
    wait(lambda: viewer.scene.sides[1].patch)
    to_print = [item for item in queue.items if item.path.parent != folder]
    queue.change_settings({"scale": None, "print": "A4", "fit": "crop"}, to_print)
    viewer.scene.split = 0.2  # through the lettering
    viewer.zoom_to(1)
    viewer.pan(QPointF(-1000, 1000))
    viewer.pan(QPointF(110, -40))
    wait(lambda: "enlarging" not in viewer.scene.sides[1].caption)
    window.commands["start"].trigger()
    wait(lambda: queue.counts["done"] >= 4 and any(0.3 < f < 1 for f in queue.working.values()))


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        os.environ |= {"NEURAL_ENLARGE_DATA": temporary, "QT_SCALE_FACTOR": "1.5"}
        fill(folder := Path(temporary, "Family", "Pictures", "Summer holiday"))
        app = Application()
        window = open_window(app, [])
        pose(window, folder)
        window.grab().save(str(Path(__file__).with_name("window.png")))
        window.close_without_asking()
        window.wait_for_threads()


if __name__ == "__main__":
    main()
