"""List the devices that can enlarge pictures, and say why any is not used."""

import argparse
import json
from dataclasses import asdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON list")


def main(args: argparse.Namespace) -> int:
    from neural_enlarge.engines.devices.discovery import advice, list_devices

    devices = list_devices()
    if args.json:
        print(json.dumps([asdict(device) for device in devices]))
        return 0
    for device in devices:
        print(f"{device.id:<10}{device.name}{'  (picked by auto)' if device is devices[0] else ''}")
        if device.problem:
            print(f"{'':<10}{device.problem}")
    if text := advice(devices):
        print(f"\n{text}")
    return 0
