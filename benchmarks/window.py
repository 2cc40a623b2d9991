"""How soon the window is up, how long it ever keeps an event waiting, and a preview's delay.

    python benchmarks/window.py [--small]

Prints a Markdown table. It opens the real window, so it needs a display (`xvfb-run` will do).
A timer asks to run every 2 ms, and a wait is the time between two of its runs.
"""

import argparse
import itertools
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent

from neural_enlarge.gui.app import Application, open_window
from neural_enlarge.gui.preview.live_preview import PREVIEW
from neural_enlarge.gui.queue.results import as_files
from neural_enlarge.gui.window import Window
from neural_enlarge.locations import resource
from neural_enlarge.settings import Settings

PATIENCE_SECONDS = 600

_UNTIL_FIRST_PAINT = """
import os
from neural_enlarge.gui import app, window
window.Window.paintEvent = lambda *_: app.QTimer.singleShot(0, lambda: os._exit(0))
app.main([])
raise SystemExit("the window was never painted")
"""


def longest_wait(
    action: Callable[[], object], until: Callable[[], object], beat_ms: int = 2
) -> float:
    loop, beats = QEventLoop(), [time.perf_counter()]

    def beat() -> None:
        beats.append(time.perf_counter())
        if until() or beats[-1] - beats[0] > PATIENCE_SECONDS:
            loop.quit()

    timer = QTimer(interval=beat_ms, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(beat)
    action()
    timer.start()
    loop.exec()
    timer.stop()
    if not until():
        raise TimeoutError("the window never got there")
    return max(later - earlier for earlier, later in itertools.pairwise(beats))


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def report(what: str, seconds: float, limit: float) -> None:
    verdict = "yes" if seconds <= limit else "**no**"
    print(f"| {what} | {seconds * 1000:,.0f} | {limit * 1000:,.0f} | {verdict} |", flush=True)


def draw(folder: Path, count: int, size: tuple[int, int], extension: str) -> list[Path]:
    folder.mkdir()
    paths = [folder / f"{number:05}{extension}" for number in range(count)]
    Image.open(resource("sample.jpg")).resize(size).save(paths[0])
    contents = paths[0].read_bytes()
    for path in paths[1:]:
        path.write_bytes(contents)
    return paths


def drop(window: Window, paths: list[Path]) -> Callable[[], None]:
    data, buttons, keys = as_files(paths), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier

    def send() -> None:
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(400, 300), Qt.DropAction.CopyAction, data, buttons, keys)
            Application.sendEvent(window.windowHandle(), event)

    return send


def until_previewed(window: Window, action: Callable[[], object]) -> float:
    previews: list[None] = []
    connection = window.pane.preview.finished.connect(lambda: previews.append(None))
    wait = longest_wait(action, lambda: previews)
    window.pane.preview.disconnect(connection)
    return wait


def run_batch(window: Window, status: str = "done", beat_ms: int = 2) -> float:
    wait = longest_wait(
        window.commands["start"].trigger, lambda: window.runner.run is None, beat_ms
    )
    if window.queue.counts[status] != len(window.queue.items):
        raise RuntimeError(f"the batch did not finish: {window.queue.counts}")
    return wait


def change_settings(window: Window) -> float:
    """For all pictures, then for each as its own, and back."""
    sizes, scopes = window.panel.sizing.quick.buttons, window.scope.scope.buttons
    steps = [sizes[3].click, window.commands["select_all"].trigger, scopes["selected"].click]
    steps += [sizes[4].click, window.commands["reset_selected"].trigger, scopes["all"].click]
    return max(map(seconds_of, [*steps, sizes[2].click]))


def measure_batches(window: Window, icons: list[Path], photos: list[Path]) -> None:
    queue, clear = window.queue, window.commands["clear_queue"].trigger

    def is_planned() -> bool:
        return len(queue.items) == len(icons) and f"{len(icons):,}" in window.summary.totals.text()

    wait = longest_wait(drop(window, icons), is_planned)
    report(f"Longest wait, dropping {len(icons):,} files", wait, 0.1)
    report(f"Longest wait, enlarging those {len(icons):,} files", run_batch(window), 0.1)
    report("Longest wait, changing their settings", change_settings(window), 0.1)
    report("Longest wait, clearing them", longest_wait(clear, lambda: not queue.items), 0.1)
    until_previewed(window, drop(window, photos))
    report(f"Longest wait, enlarging {len(photos)} photos of 3 MP", run_batch(window), 0.1)
    right = window.pane.sides[1]
    right.choose(PREVIEW)  # in place of the saved file, which the toggle leaves alone
    until_previewed(window, lambda: right.activated.emit(0))
    flip = window.run_bar.subpixel.buttons
    wait = until_previewed(window, flip["phase-shift"].click)
    report("Longest wait, building a phase-shift graph", wait, 0.5)
    flip["deconv"].click()
    clear()


def measure_panning(window: Window, photo: Path) -> None:
    window.panel.load(Settings(scale=4))
    viewer, steps = window.pane.viewer, []
    wait = until_previewed(window, drop(window, [photo]))
    megapixels = math.prod(viewer.viewport.picture) / 1e6
    report(f"Longest wait, opening a {megapixels:.0f} MP result", wait, 0.1)

    def drag() -> None:
        steps.append(None)
        if len(steps) % 30 < 20:  # with rests, in which previews arrive
            viewer.pan(QPointF(-9, -5))

    hand = QTimer(interval=16)
    hand.timeout.connect(drag)
    wait = longest_wait(hand.start, lambda: len(steps) >= 300)
    hand.stop()
    report("Longest wait, panning it at 100%", wait, 0.1)
    report("Longest wait, fitting it in the view", until_previewed(window, viewer.fit), 0.1)
    for scale in (4, 2):
        window.panel.load(Settings(scale=scale))
        until_previewed(window, lambda: viewer.zoom_to(1))
        # The preview remembers recent tiles, so a move by a whole view is its worst case.
        short = [QPointF(-70 * n, 40 * n) for n in (1, -2, 3, -4, 5)]
        around = [(0, 1), (1.2, 0), (0, -1), (0, -1), (-1.2, 0)]
        long = [QPointF(*way) * viewer.height() for way in around]
        for kind, moves in (("a move", short), ("a move by a whole view", long)):
            jumps = [partial(until_previewed, window, partial(viewer.pan, move)) for move in moves]
            median = statistics.median(map(seconds_of, jumps))
            report(f"Preview after {kind}, {scale}x at 100% (median)", median, 0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--small", action="store_true", help="a quick run on less")
    small = parser.parse_args().small
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["NEURAL_ENLARGE_DATA"] = str(folder / "data")
        icons = draw(folder / "icons", 500 if small else 10_000, (32, 32), ".png")
        photos = draw(folder / "photos", 4 if small else 12, (2000, 1500), ".jpg")
        [large] = draw(folder / "large", 1, (2000, 1500) if small else (4000, 3000), ".jpg")

        print("| | ms | limit | met |\n|---|--:|--:|---|")
        command = [sys.executable, "-c", _UNTIL_FIRST_PAINT]
        starts = [seconds_of(lambda: subprocess.run(command, check=True)) for _ in range(5)]
        report("From launch to the first paint (median)", statistics.median(starts), 1)
        app, devices = Application(), []
        window = open_window(app, [])
        sys.excepthook = sys.__excepthook__
        window.engine.device_opened.connect(devices.append)
        try:
            wait = longest_wait(lambda: None, lambda: devices)
            report("Longest wait, opening the engine", wait, 0.5)
            measure_batches(window, icons, photos)
            measure_panning(window, large)
        finally:
            window.close_without_asking()
            window.wait_for_threads()
        print(
            f"\n{devices[0].name}, {os.cpu_count()} cores, a window of {window.size().toTuple()}."
        )


if __name__ == "__main__":
    main()
