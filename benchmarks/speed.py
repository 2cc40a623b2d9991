"""Whole folders, files in to files out, beside the peers.

    uv run --group peers python benchmarks/speed.py PHOTOS PEER_MODELS [--only TABLE...]
        [--rows PATTERN]

PEER_MODELS holds opencv/ESPCN_x{2,4}.pb, ncnn/upscayl-lite-4x.{param,bin},
ncnn/realesr-animevideov3-x4.{param,bin}, ncnn/spanx2_ch48.{param,bin},
ncnn/realesrgan-x4plus-anime.{param,bin} and pth/realesr-animevideov3.pth. Prints Markdown tables.
"""

import argparse
import os
import re
import tempfile
from collections import Counter
from functools import cached_property
from itertools import product
from pathlib import Path

import contenders
import features
import floors
import fronts
import inputs
import serial_share
from PIL import Image
from race import Contender, Finish, race
from tables import heading, row

from neural_enlarge.engines.devices.drivers import processor_name
from neural_enlarge.engines.processor import has_bfloat16, processor_engine
from neural_enlarge.engines.tile_size import processor_side
from neural_enlarge.enlarging.passes import choice_for
from neural_enlarge.models.library.library import load_model
from neural_enlarge.pictures.reading import read_picture
from neural_enlarge.settings import Settings

NETWORKS = ("fast", "standard", "restore")
UPSCAYL_TILE, UPSCAYL_OVERLAP = 200, 10


def ours(model: str | Path, scale: int) -> Contender:
    return Contender(fronts.python, (model, (("scale", scale),)))


def timed(finish: Finish) -> str:
    return f"{finish.seconds:.2f} s ±{finish.spread / 2:.0%}"


def against(finish: Finish, peer: Finish) -> str:
    return f"{timed(finish)}, **{peer.seconds / finish.seconds:.2f}x**"


class Tables:
    def __init__(self, photos: Path, models: Path, work: Path, rounds: int, rows: str) -> None:
        self.photos = inputs.read_photos(photos)
        self.models, self.work, self.rounds = models, work, rounds
        self.wants = re.compile(rows).search
        mixed = self.photos
        self.mixed = {kind: inputs.save(mixed, work / kind, f".{kind}") for kind in ("png", "jpg")}
        few = [*mixed[1:3], inputs.collage(self.photos, 800, 600)]
        self.few = inputs.save(few, work / "few", ".png")
        print(f"{processor_name()}, {os.cpu_count()} cores, on {processor_engine()}.")
        print(f"Medians of {rounds} rounds.")
        for name, pictures in (("The folder", mixed), ("The small folder", few)):
            print(f"{name}: {len(pictures)} pictures, {inputs.megapixels(pictures):.1f} MP.")

    @cached_property
    def _icons(self) -> list[Image.Image]:
        return inputs.icons(self.photos, 2000)

    @cached_property
    def _icon_folder(self) -> Path:
        return inputs.save(self._icons, self.work / "icons", ".png")

    def espcn(self) -> None:
        heading("the folder", "OpenCV's ESPCN", "`fast`", "`standard`", "our bytes over its")
        for scale, (kind, folder) in product((2, 4), self.mixed.items()):
            if not self.wants(label := f"{kind.upper()} at {scale}x"):
                continue
            field = {"peer": Contender(contenders.espcn, (self.models, scale))}
            field |= {model: ours(model, scale) for model in ("fast", "standard")}
            peer, *finishes = race(folder, field, self.rounds).values()
            size = max(finish.bytes_written for finish in finishes) / peer.bytes_written
            row(label, timed(peer), *(against(each, peer) for each in finishes), f"{size:.2f}")

    def icons(self) -> None:
        field = {"peer": Contender(contenders.espcn, (self.models, 2)), "fast": ours("fast", 2)}
        field["threads"] = Contender(fronts.without_processes, ("fast",))
        peer, fast, threads = race(self._icon_folder, field, self.rounds).values()
        heading("", "OpenCV's ESPCN", "`fast`", "without child processes", "our bytes over its")
        cells = timed(peer), against(fast, peer), against(threads, peer)
        size = f"{fast.bytes_written / peer.bytes_written:.2f}"
        row("2,000 icons of 32 to 128 px, at 2x", *cells, size)

    def upscayl(self) -> None:
        lite = self.models / "ncnn/upscayl-lite-4x.param"
        field = {"peer": Contender(contenders.on_ncnn, (lite, UPSCAYL_TILE, UPSCAYL_OVERLAP))}
        field |= {f"`{model}`": ours(model, 4) for model in ("restore", "standard", "auto")}
        peer, *finishes = race(self.mixed["png"], field, self.rounds).values()
        heading("", "Upscayl's lite model on ncnn", *list(field)[1:])
        row("the folder, PNG at 4x", timed(peer), *(against(each, peer) for each in finishes))
        pictures = map(read_picture, self.mixed["png"].iterdir())
        print("\n`auto` chose", dict(Counter(choice_for(p, Settings()).model for p in pictures)))

    def community(self) -> None:
        one = inputs.save(self.photos[1:2], self.work / "single", ".png")
        heading("same weights and tiles", "peer", "its time", "ours")
        for name, peer_name, run, folder in (
            ("ncnn/upscayl-lite-4x.param", "ncnn", contenders.on_ncnn, self.few),
            ("ncnn/realesr-animevideov3-x4.param", "ncnn", contenders.on_ncnn, self.few),
            ("ncnn/spanx2_ch48.param", "ncnn", contenders.on_ncnn, self.few),
            ("ncnn/realesrgan-x4plus-anime.param", "ncnn", contenders.on_ncnn, one),
            ("pth/realesr-animevideov3.pth", "spandrel", contenders.on_spandrel, self.few),
        ):
            if not self.wants(name):
                continue
            path = self.models / name
            [spec] = load_model(path).specs.values()
            peer = Contender(run, (path, processor_side(spec), spec.overlap))
            field = {"peer": peer, "ours": ours(path, spec.scale)}
            theirs, mine = race(folder, field, self.rounds).values()
            row(path.stem, peer_name, timed(theirs), against(mine, theirs))

    def overhead(self) -> None:
        heading("the folder, JPEG at 2x", "network and codecs alone", "batch", "ratio")
        for model in filter(self.wants, NETWORKS):
            field = {
                "floor": Contender(floors.network_and_codecs, (model, 2)),
                "all": ours(model, 2),
            }
            floor, whole = race(self.mixed["jpg"], field, self.rounds).values()
            row(f"`{model}`", timed(floor), timed(whole), f"{whole.seconds / floor.seconds:.2f}")

    def serial(self) -> None:
        heading("", "processor time", "serial", "cores at the limit", "MP a second at the limit")
        photos, icons = (self.mixed["jpg"], self.photos), (self._icon_folder, self._icons)
        for label, (folder, pictures), *how in (
            ("JPEG at 2x, `standard`", photos, "standard", 2, False, False),
            ("JPEG at 2x, `fast`", photos, "fast", 2, False, False),
            ("JPEG at 4x, `fast`", photos, "fast", 4, False, False),
            ("icons, `fast`", icons, "fast", 2, True, True),
            ("icons, `fast`, network in the parent", icons, "fast", 2, True, False),
        ):
            if self.wants(label):
                total, serial = serial_share.processor_seconds(folder, *how, self.rounds)
                limits = total / serial, inputs.megapixels(pictures) / serial
                row(label, f"{total:.1f} s", f"{serial:.2f} s", *(f"{n:.0f}" for n in limits))

    def fronts(self) -> None:
        field = {name: Contender(way, ("standard",)) for name, way in fronts.FRONTS.items()}
        finishes = race(self.mixed["jpg"], field, self.rounds)
        heading("the folder, `standard` at 2x", "time", "over the command line's")
        for name, finish in finishes.items():
            row(name, timed(finish), f"{finish.seconds / finishes['command line'].seconds:.2f}")

    def features(self) -> None:
        features.print_table(self.photos, self.work, self.rounds, self.wants)

    def libraries(self) -> None:
        features.print_library_table(self.photos, self.work, self.rounds)

    def cold(self) -> None:
        one = inputs.save([self.photos[0].resize((320, 240))], self.work / "one", ".jpg")
        field = {"import": Contender(fronts.bare_import)}
        field |= {model: Contender(fronts.new_process, (model,)) for model in ("standard", "auto")}
        bare, *runs = race(one, field, 2 * self.rounds + 1).values()
        heading("one 320×240 JPEG", "`import tensorflow`", "`neural-enlarge run`", "ours over its")
        for model, run in zip(list(field)[1:], runs, strict=True):
            row(f"`{model}`", timed(bare), timed(run), f"{run.seconds / bare.seconds:.2f}")
        print("\n`auto` chose", choice_for(read_picture(min(one.iterdir())), Settings()).model)

    def arithmetic(self) -> None:
        precisions = ["bfloat16", "float32"] if has_bfloat16() else ["float32"]
        heading("billion multiply-adds a second", *precisions)
        peaks = [floors.peak_rate(precision) for precision in precisions]
        row("the best large product or convolution", *(f"{peak / 1e9:.0f}" for peak in peaks))
        for model in NETWORKS:
            for scale in (2, 4):
                rates = (floors.network_rate(model, scale, each) for each in precisions)
                pairs = zip(rates, peaks, strict=True)
                row(f"`{model}` at {scale}x", *(f"{r / 1e9:.0f} ({r / p:.0%})" for r, p in pairs))


def main() -> None:
    tables = [name for name in vars(Tables) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path, help="a folder of photos, each 130 px or more a side")
    parser.add_argument("models", type=Path, help="the peers' models")
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", default="", help="of the long tables, only rows that match")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        bench = Tables(args.photos, args.models, Path(work), args.rounds, args.rows)
        for name in args.only:
            getattr(bench, name)()


if __name__ == "__main__":
    main()
