"""How the memory and time of `neural-enlarge run` grow with pixels and with files.

    python benchmarks/growth.py

Prints Markdown tables. Every figure is from a whole process, TensorFlow included. The pictures are
drawn here, and need about 2 GB in the temporary folder. Linux and macOS only.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from tables import heading, row


class Run(NamedTuple):
    seconds: float
    peak_gb: float
    summary: dict


# Linux counts the memory of the starting process in a child's peak, so a small one starts it.
_MEASURED = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "neural_enlarge", "run", "--json", *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(folder: Path, *options: str, done: int, skipped: int = 0) -> Run:
    command = [sys.executable, "-c", _MEASURED, str(folder), "-o", str(results_of(folder))]
    environment = {**os.environ, "NEURAL_ENLARGE_DATA": str(folder.parent / "data")}
    began = time.perf_counter()
    process = subprocess.run([*command, *options], capture_output=True, text=True, env=environment)
    seconds = time.perf_counter() - began
    if process.returncode:
        sys.exit(process.stderr)
    *_, last_line, peak = process.stdout.splitlines()
    summary = json.loads(last_line)["summary"]
    if (summary["done"], summary["skipped"]) != (done, skipped):
        sys.exit(f"expected {done} done and {skipped} skipped, not {summary}")
    return Run(seconds, int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e9, summary)


def results_of(folder: Path) -> Path:
    return folder.with_name(folder.name + "-results")


def draw(folder: Path, count: int, size: tuple[int, int], extension: str) -> Path:
    """Smooth colour with grain, which compresses about as a photograph does."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for number in range(count):
        coarse = random.integers(8, 240, (size[1] // 16 + 1, size[0] // 16 + 1, 3), np.uint8)
        smooth = np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BILINEAR))
        grain = random.integers(0, 8, smooth.shape, np.uint8)
        Image.fromarray(smooth + grain).save(folder / f"{number}{extension}")
    return folder


def photo_size(megapixels: float) -> tuple[int, int]:
    width = round((megapixels * 1e6 * 4 / 3) ** 0.5)
    return width, width * 3 // 4


def peak_memory(work: Path, megapixels: float, options: list[str]) -> None:
    heading(f"{megapixels:g} MP at 4x", "peak memory", "time", "device")
    for count, format in [(1, "png"), (1, "jpeg"), (1, "tiff"), (3, "jpeg")]:
        folder = draw(work / f"{count}-{format}", count, photo_size(megapixels), ".jpg")
        result = run(folder, "-s", "4", "-f", format, *options, done=count)
        shutil.rmtree(results_of(folder))
        label = f"{count} as {format.upper()}"
        row(label, f"{result.peak_gb:.2f} GB", f"{result.seconds:.1f} s", result.summary["device"])


def time_by_pixels(work: Path, megapixels: float, options: list[str]) -> None:
    heading("one JPEG at 2x", "time", "each further megapixel")
    earlier = None
    for share in (1 / 16, 1 / 4, 1, 2):
        size = share * megapixels
        seconds = run(draw(work / f"{size}", 1, photo_size(size), ".jpg"), *options, done=1).seconds
        slope = f"{(seconds - earlier[1]) / (size - earlier[0]):.2f} s" if earlier else ""
        row(f"{size:g} MP", f"{seconds:.1f} s", slope)
        earlier = size, seconds


def growth_by_files(work: Path, files: int, options: list[str]) -> None:
    heading("32 px PNGs at 2x", "peak memory", "time", "each further file", "rerun")
    earlier = None
    for count in (files // 10, files // 2, files):
        folder = draw(work / f"{count}-icons", count, (32, 32), ".png")
        first = run(folder, *options, done=count)
        again = run(folder, *options, done=0, skipped=count)
        slope = (
            f"{(first.seconds - earlier[1]) / (count - earlier[0]) * 1000:.1f} ms"
            if earlier
            else ""
        )
        memory = f"{first.peak_gb:.2f} GB"
        row(f"{count:,}", memory, f"{first.seconds:.1f} s", slope, f"{again.seconds:.1f} s")
        earlier = count, first.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megapixels", type=float, default=12, help="of the photo; default 12")
    parser.add_argument("--files", type=int, default=10_000, help="default 10000")
    parser.add_argument("--model", default="standard")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--only", choices=("memory", "pixels", "files"), help="print one table")
    args = parser.parse_args()
    options = ["--model", args.model, "--device", args.device]
    with tempfile.TemporaryDirectory() as folder:
        if args.only in (None, "memory"):
            peak_memory(Path(folder), args.megapixels, options)
        if args.only in (None, "pixels"):
            time_by_pixels(Path(folder), args.megapixels, options)
        if args.only in (None, "files"):
            growth_by_files(Path(folder), args.files, options)


if __name__ == "__main__":
    main()
