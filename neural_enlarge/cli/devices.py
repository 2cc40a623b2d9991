"""List the devices that can enlarge pictures, and say why any is not used."""

import argparse
import json
from dataclasses import asdict

from neural_enlarge.printable import printable

_JSON_FIELDS = ("id", "name", "software", "problem")
_COLUMNS = "{:<13}{:<10}{:<12}{:<10}{:>9}{:>12}{:>11}  {}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--benchmark",
        action="store_true",
        help="time and check each kind of model on each device, and let auto go by the result",
    )
    parser.add_argument("--json", action="store_true", help="print a JSON list")


def main(args: argparse.Namespace) -> int:
    (_benchmark if args.benchmark else _list)(args.json)
    return 0


def _list(as_json: bool) -> None:
    from neural_enlarge.engines.listing import advice, list_devices

    devices = list_devices()
    if as_json:
        print(json.dumps([{key: getattr(each, key) for key in _JSON_FIELDS} for each in devices]))
        return
    for device in devices:
        picked = "  (picked by auto)" if device is devices[0] else ""
        print(printable(f"{device.id:<10}{device.name}{picked}"))
        if device.problem:
            print(printable(f"{'':<10}{device.problem}"))
    if text := advice(devices):
        print(f"\n{text}")


def _benchmark(as_json: bool) -> None:
    from neural_enlarge.engines.benchmark import benchmark

    if as_json:
        print(json.dumps([asdict(row) for row in benchmark()]))
        return
    names = {}
    _print_row("model", "device", "backend", "precision", "MP/s", "plain ncnn", "agreement", "")
    for row in benchmark():
        names[row.device] = row.device_name
        rates = row.megapixels_per_second, row.plain_ncnn_megapixels_per_second
        _print_row(
            *(f"{row.model} {row.scale}x", row.device, row.backend, row.precision or "-"),
            *(f"{rate:.3g}" if rate else "-" for rate in rates),
            f"{row.agreement_db:.1f} dB" if row.agreement_db else "-",
            row.problem or ("picked by auto" if row.picked_by_auto else ""),
        )
    print("", *(printable(f"{key:<10}{name}") for key, name in names.items()), sep="\n")
    print("\nMP/s: millions of input pixels a second, without reading or writing files.")
    print("Agreement: PSNR against float32 on the processor. Rounding alone gives about 59 dB.")
    print("compact and esrgan are random weights in the shapes of those community models.")


def _print_row(*cells: str) -> None:
    print(printable(_COLUMNS.format(*cells).rstrip()), flush=True)
