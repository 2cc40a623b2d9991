"""Whole folders, files in to files out, beside the peers.

    uv run --group peers python benchmarks/speed.py PHOTOS PEER_MODELS [--only TABLE...]

PEER_MODELS holds opencv/ESPCN_x{2,4}.pb, ncnn/upscayl-lite-4x.{param,bin},
ncnn/realesr-animevideov3-x4.{param,bin}, ncnn/spanx2_ch48.{param,bin} and
pth/realesr-animevideov3.pth. Prints Markdown tables.
"""

import argparse
import os
import tempfile
from pathlib import Path

import contenders
import features
import floors
import fronts
import inputs
from race import Contender, Finish, race
from tables import heading, row

from neural_enlarge.engines.devices.drivers import processor_name
from neural_enlarge.engines.processor import has_bfloat16, processor_engine
from neural_enlarge.engines.tile_size import processor_side
from neural_enlarge.models.library.library import load_model

# What this processor's default is set beside, and the environment that gives it.
OTHERWISE, OTHER = (
    (" on TensorFlow", (("NEURAL_ENLARGE_CPU_ENGINE", "tensorflow"),))
    if processor_engine() == "ncnn"
    else (" in float32", (("NEURAL_ENLARGE_PRECISION", "float32"),))
)
NETWORKS = ("fast", "standard", "restore")
UPSCAYL_TILE, UPSCAYL_OVERLAP = 200, 10


def ours(model: str | Path, scale: int, environment: tuple = ()) -> Contender:
    return Contender(fronts.python, (model, (("scale", scale),)), environment)


def timed(finish: Finish) -> str:
    return f"{finish.seconds:.2f} s ±{finish.spread / 2:.0%}"


def against(finish: Finish, peer: Finish) -> str:
    return f"{timed(finish)}, **{peer.seconds / finish.seconds:.1f}x**"


class Tables:
    def __init__(self, photos: Path, models: Path, work: Path, rounds: int) -> None:
        self.photos = inputs.read_photos(photos)
        self.models, self.work, self.rounds = models, work, rounds
        mixed = self.photos
        self.mixed = {kind: inputs.save(mixed, work / kind, f".{kind}") for kind in ("png", "jpg")}
        few = [*mixed[1:3], inputs.collage(self.photos, 800, 600)]
        self.few = inputs.save(few, work / "few", ".png")
        self.large = inputs.save(mixed * 4, work / "large", ".jpg")
        print(f"{processor_name()}, {os.cpu_count()} cores, on {processor_engine()}.")
        print(f"Medians of {rounds} rounds.")
        for name, pictures in (("The folder", mixed), ("The small folder", few)):
            print(f"{name}: {len(pictures)} pictures, {inputs.megapixels(pictures):.1f} MP.")

    def espcn(self) -> None:
        names = [f"`{model}`{how}" for how in ("", OTHERWISE) for model in ("fast", "standard")]
        heading("the folder", "OpenCV's ESPCN", *names, "our bytes over its")
        for scale in (2, 4):
            for kind, folder in self.mixed.items():
                entrants = [
                    ours(m, scale, how) for how in ((), OTHER) for m in ("fast", "standard")
                ]
                field = {"peer": Contender(contenders.espcn, (self.models, scale))}
                field |= zip(names, entrants, strict=True)
                peer, *finishes = race(folder, field, self.rounds).values()
                size = max(finish.bytes_written for finish in finishes) / peer.bytes_written
                cells = (against(finish, peer) for finish in finishes)
                row(f"{kind.upper()} at {scale}x", timed(peer), *cells, f"{size:.2f}")

    def icons(self) -> None:
        folder = inputs.save(inputs.icons(self.photos, 2000), self.work / "icons", ".png")
        field = {"peer": Contender(contenders.espcn, (self.models, 2)), "fast": ours("fast", 2)}
        peer, fast = race(folder, field, self.rounds).values()
        heading("", "OpenCV's ESPCN", "`fast`", "our bytes over its")
        size = f"{fast.bytes_written / peer.bytes_written:.2f}"
        row("2,000 icons of 32 to 128 px, at 2x", timed(peer), against(fast, peer), size)

    def upscayl(self) -> None:
        lite = self.models / "ncnn/upscayl-lite-4x.param"
        field = {"peer": Contender(contenders.on_ncnn, (lite, UPSCAYL_TILE, UPSCAYL_OVERLAP))}
        field |= {f"`{model}`": ours(model, 4) for model in ("restore", "standard", "auto")}
        field[f"`restore`{OTHERWISE}"] = ours("restore", 4, OTHER)
        peer, *finishes = race(self.mixed["png"], field, self.rounds).values()
        heading("", "Upscayl's lite model on ncnn", *list(field)[1:])
        row("the folder, PNG at 4x", timed(peer), *(against(each, peer) for each in finishes))

    def community(self) -> None:
        heading("the small folder, same weights and tiles", "peer", "its time", "ours")
        for name, peer_name, run in (
            ("ncnn/upscayl-lite-4x.param", "ncnn", contenders.on_ncnn),
            ("ncnn/realesr-animevideov3-x4.param", "ncnn", contenders.on_ncnn),
            ("ncnn/spanx2_ch48.param", "ncnn", contenders.on_ncnn),
            ("pth/realesr-animevideov3.pth", "spandrel", contenders.on_spandrel),
        ):
            path = self.models / name
            [spec] = load_model(path).specs.values()
            peer = Contender(run, (path, processor_side(spec), spec.overlap))
            field = {"peer": peer, "ours": ours(path, spec.scale)}
            theirs, mine = race(self.few, field, self.rounds).values()
            row(path.stem, peer_name, timed(theirs), against(mine, theirs))

    def overhead(self) -> None:
        heading("the folder four times, JPEG at 2x", "network and codecs alone", "batch", "ratio")
        for model in NETWORKS:
            field = {
                "floor": Contender(floors.network_and_codecs, (model, 2)),
                "all": ours(model, 2),
            }
            floor, whole = race(self.large, field, self.rounds).values()
            row(f"`{model}`", timed(floor), timed(whole), f"{whole.seconds / floor.seconds:.2f}")

    def fronts(self) -> None:
        field = {name: Contender(way, ("standard",)) for name, way in fronts.FRONTS.items()}
        finishes = race(self.large, field, self.rounds)
        heading("the folder four times, `standard` at 2x", "time", "over the command line's")
        for name, finish in finishes.items():
            row(name, timed(finish), f"{finish.seconds / finishes['command line'].seconds:.2f}")

    def features(self) -> None:
        features.print_table(self.photos, self.work, self.rounds)

    def libraries(self) -> None:
        features.print_library_table(self.photos, self.work, self.rounds)

    def cold(self) -> None:
        one = inputs.save([self.photos[0].resize((320, 240))], self.work / "one", ".jpg")
        field = {
            "import": Contender(fronts.bare_import),
            "run": Contender(fronts.new_process, ("standard",)),
        }
        bare, run = race(one, field, 2 * self.rounds + 1).values()
        heading("in new processes", "peer", "its time", "`neural-enlarge run`", "ours over its")
        ratio = f"{run.seconds / bare.seconds:.2f}"
        row("one 320×240 picture", "`import tensorflow`", timed(bare), timed(run), ratio)
        field = {"peer": Contender(fronts.espcn_process, (self.models,))}
        field |= {model: Contender(fronts.new_process, (model,)) for model in NETWORKS}
        finishes = race(self.large, field, self.rounds)
        for model in NETWORKS:
            peer, run = finishes["peer"], finishes[model]
            label, ratio = f"the folder four times, `{model}`", f"{run.seconds / peer.seconds:.2f}"
            row(label, "OpenCV's ESPCN", timed(peer), timed(run), ratio)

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
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        bench = Tables(args.photos, args.models, Path(work), args.rounds)
        for name in args.only:
            getattr(bench, name)()


if __name__ == "__main__":
    main()
