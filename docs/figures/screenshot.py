"""Make window.png from a real batch in the real window: `python docs/figures/screenshot.py`."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QEventLoop, QPointF, Qt, QTimer

from neural_enlarge.gui.app import Application, open_window
from neural_enlarge.gui.common import theme
from neural_enlarge.gui.window import Window
from neural_enlarge.locations import resource

# Parts of the sample stand in for a folder of pictures.
DETAILS = {
    "Pier 3": (20, 10, 300, 200),
    "Regatta": (10, 160, 220, 300),
    "Rocks": (300, 200, 480, 320),
    "Sunset": (80, 110, 290, 250),
    "Tower": (290, 20, 470, 140),
    "Waves": (120, 200, 300, 320),
    "Wings": (200, 80, 320, 160),
}


def wait(until: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=20)
    timer.timeout.connect(lambda: loop.quit() if until() else None)
    timer.start()
    loop.exec()


def fill(folder: Path) -> None:
    folder.mkdir(parents=True)
    (folder / "North Light.jpg").write_bytes(resource("sample.jpg").read_bytes())
    with Image.open(resource("sample.jpg")) as sample:
        for name, box in DETAILS.items():
            sample.crop(box).resize((1800, 1200)).save(folder / f"{name}.jpg", quality=92)


def pose(window: Window, folder: Path) -> None:
    viewer = window.pane.viewer
    window.resize(1280, 720)
    wait(lambda: "Device: " in window.run_bar.device.accessibleName())
    window.panel.sizing.quick.buttons[4].click()
    window.adder.add_paths([folder])
    wait(lambda: viewer.scene.sides[1].patch)
    viewer.scene.split = 0.763  # down the middle of the lighthouse
    viewer.zoom_to(1)
    viewer.pan(QPointF(-1000, 1000))
    viewer.pan(QPointF(110, -40))
    wait(lambda: "enlarging" not in viewer.scene.sides[1].caption)
    window.commands["start"].trigger()
    reports = []
    window.runner.progressed.connect(lambda progress: reports.append(progress.ended))
    wait(lambda: max(reports, default=0) >= 5)


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        os.environ |= {"NEURAL_ENLARGE_DATA": temporary, "QT_SCALE_FACTOR": "1.5"}
        fill(folder := Path(temporary, "Family", "Pictures", "Summer holiday"))
        app = Application()
        theme.apply(app, Qt.ColorScheme.Dark)
        window = open_window(app, [])
        pose(window, folder)
        window.grab().save(str(Path(__file__).with_name("window.png")))
        window.close_without_asking()
        window.wait_for_threads()


if __name__ == "__main__":
    main()
