"""Draws shuffle.svg from the real kernel: python docs/figures/draw_shuffle.py"""

from pathlib import Path

import numpy as np

from neural_enlarge.models.graph.layers import shuffle_kernel

COLOURS = ("#f2b04e", "#6fc29a", "#7c9cf2", "#e98ba8")
CELL, SIDE, SCALE = 26, 3, 2


def grid(left: float, channels: np.ndarray, caption: str) -> str:
    top = 90 - CELL * len(channels) / 2
    cells = "".join(
        f'<rect x="{left + x * CELL}" y="{top + y * CELL}" width="{CELL}" height="{CELL}" '
        f'fill="{COLOURS[channel]}" stroke="white"/>'
        + text(left + (x + 0.5) * CELL, top + (y + 0.7) * CELL, str(channel))
        for (y, x), channel in np.ndenumerate(channels)
    )
    return cells + text(left + CELL * len(channels) / 2, 190, caption)


def text(x: float, y: float, words: str) -> str:
    return f'<text x="{x}" y="{y}">{words}</text>'


def main() -> None:
    kernel = shuffle_kernel(SCALE, 1)[:, :, 0].argmax(axis=2)
    parts = [grid(16 + 92 * c, np.full((SIDE, SIDE), c), f"channel {c}") for c in range(SCALE**2)]
    parts += [text(398, 96, "→"), grid(426, kernel, "kernel"), text(506, 96, "→")]
    parts.append(grid(534, np.tile(kernel, (SIDE, SIDE)), "one channel at 2x"))
    Path(__file__).with_name("shuffle.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 706 206" font-family="sans-serif" '
        'font-size="14" text-anchor="middle"><rect width="706" height="206" fill="white"/>'
        + "".join(parts)
        + "</svg>\n",
        encoding="utf-8",
    )


if __name__ == "__main__":
    main()
