"""`neural-enlarge score`: a model's PSNR and SSIM beside bicubic, on a folder of sharp pictures."""

import argparse
import json
from statistics import fmean

from neural_enlarge.cli.sharp_folder import add_folder_argument, pictures_in, report_skipped
from neural_enlarge.errors import PictureError
from neural_enlarge.printable import printable
from neural_enlarge.settings import DEFAULT_SCALE, Settings
from neural_enlarge.training.recipe import REDUCTIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder_argument(parser)
    add = parser.add_argument
    add("-m", "--model", default="standard", metavar="NAME|FILE", help="default: %(default)s")
    add("-s", "--scale", type=int, help="a whole number; default: a model file's own, or 2")
    add("--reduce", choices=REDUCTIONS, default=REDUCTIONS[0], help="how the inputs are made")
    add(
        "--jpeg", type=int, choices=range(1, 101), metavar="Q", help="save the inputs as JPEG first"
    )
    add("--device", default=Settings.device)
    add("--json", action="store_true", help="print one JSON object instead of a table")


def main(args: argparse.Namespace) -> int:
    from neural_enlarge.models.library.library import load_model
    from neural_enlarge.training.scoring import Quality, score

    scale = args.scale
    if scale is None:
        scales = load_model(args.model).specs or [DEFAULT_SCALE]
        scale = min(scales, key=lambda own: abs(own - DEFAULT_SCALE))
    settings = Settings(scale=scale, model=args.model, device=args.device)
    scores = list(score(pictures_in(args.folder), settings, args.reduce, args.jpeg, report_skipped))
    if not scores:
        raise PictureError(f"there is no picture to score in {args.folder}")
    rows = [(str(each.path), each.model, each.bicubic) for each in scores]
    _, *columns = zip(*rows, strict=True)
    model, bicubic = (Quality(*map(fmean, zip(*column, strict=True))) for column in columns)
    if args.json:
        pictures = [{"source": n, "model": m._asdict(), "bicubic": b._asdict()} for n, m, b in rows]
        means = {"model": model._asdict(), "bicubic": bicubic._asdict()}
        print(json.dumps({"scale": scale, "pictures": pictures, "mean": means}))
        return 0
    print(f"{'model':^14}  {'bicubic':^14}\n" + f"{'PSNR':>6} {'SSIM':>7}  " * 2)
    for name, *qualities in [*rows, (f"mean at {scale}x", model, bicubic)]:
        print("".join(f"{psnr:6.2f} {ssim:7.4f}  " for psnr, ssim in qualities) + printable(name))
    return 0
