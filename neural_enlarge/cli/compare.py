"""Time the deconvolution against the phase shift, on a picture and as a layer alone."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from neural_enlarge.errors import EnlargeError, PictureError
from neural_enlarge.settings import DEFAULT_SCALE, Settings

if TYPE_CHECKING:
    from neural_enlarge.comparison.report import Report, Row, Timing
    from neural_enlarge.pictures.picture import Picture

_HEADING = f"  {'milliseconds':<16}{'first call':>11}{'steady':>11}{'spread':>9}{'backward':>11}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", nargs="?", type=Path, metavar="IMAGE", help="default: the bundled sample")
    add("--quick", action="store_true", help="only the four smallest layer shapes")
    add("--json", action="store_true", help="print one JSON object instead of the table")
    add("--csv", type=Path, metavar="FILE", help="also save the results in a new CSV file")
    add("-m", "--model", default=Settings.model, metavar="NAME|FILE", help="default: %(default)s")
    add("-s", "--scale", type=float, default=DEFAULT_SCALE, help="default: %(default)s")
    add("--device", default=Settings.device, help="auto, cpu, cuda:N or vulkan:N")


def main(args: argparse.Namespace) -> int:
    from neural_enlarge.comparison.run import compare

    settings = Settings(args.scale, model=args.model, device=args.device)
    if args.csv and (args.csv.exists() or not args.csv.parent.is_dir()):
        raise EnlargeError(f"{args.csv} must be a new file in a folder that exists")
    picture = _read(args.image) if args.image else None
    # With --json the table is progress, and so belongs on standard error.
    table = sys.stderr if args.json else sys.stdout
    shown = 0
    for report in compare(picture, settings, quick=args.quick):
        blocks = _blocks(report)
        print(*blocks[shown:], sep="\n", file=table, flush=True)
        shown = len(blocks)
    print(*(f"Skipped: {line}" for line in report.skipped), report.verdict(), sep="\n", file=table)
    if args.json:
        print(report.to_json())
    if args.csv:
        try:
            with args.csv.open("x", encoding="utf-8") as file:
                file.write(report.to_csv())
        except OSError as error:
            raise EnlargeError(f"cannot write {args.csv}: {error.strerror}") from None
    return 0 if all(row.identical for row in (report.image, *report.layers) if row) else 1


def _read(path: Path) -> Picture:
    from neural_enlarge.pictures.reading import read_picture

    try:
        return read_picture(path)
    except OSError as error:
        raise PictureError(f"{path}: {error.strerror}") from None
    except PictureError as error:
        raise PictureError(f"{path}: {error}") from None


def _blocks(report: Report) -> list[str]:
    blocks = []
    if image := report.image:
        blocks.append(f"Model {image.model} on {image.device} ({image.device_name})\n{_HEADING}")
        blocks.append(_block(image.label, image, ""))
    blocks.append(f"The layer alone on {report.device} ({report.device_name})\n{_HEADING}")
    for row in report.layers:
        blocks.append(_block(row.label, row, f" (GTX 1060: {row.published_speedup:.2f}x)"))
    return blocks


def _block(label: str, row: Row, beside: str) -> str:
    same = "identical" if row.identical else "DIFFERENT"
    title = f"{label.replace('×', 'x')}: {same}, deconvolution {row.speedup:.2f}x as fast{beside}"
    return "\n".join([title, *(_line(*timed) for timed in row.timings.items()), ""])


def _line(method: str, timing: Timing) -> str:
    first, steady, spread = (
        1e3 * s for s in (timing.first_call_s, timing.median_s, timing.spread_s)
    )
    backward = "" if timing.backward_s is None else f"{1e3 * timing.backward_s:>11.2f}"
    return f"  {method:<16}{first:>11.1f}{steady:>11.2f}{spread:>9.2f}{backward}"
