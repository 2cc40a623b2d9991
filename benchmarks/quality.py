"""The bundled models' scores, as `neural-enlarge score` gives them.

    python benchmarks/quality.py FOLDER

FOLDER holds Set5/ and Set14/. Prints Markdown tables of mean luma PSNR in dB.
"""

import argparse
import os
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from tables import heading, row

from neural_enlarge.models.library.library import BUNDLED_SCALES, load_model
from neural_enlarge.settings import Settings
from neural_enlarge.training.recipe import REDUCTIONS
from neural_enlarge.training.scoring import score

MODELS = ("fast", "standard")


def psnr(folder: Path, model: str, scale: int, reduction: str = "bicubic", jpeg: int | None = None):
    """The model's and bicubic's."""
    settings = Settings(scale=scale, model=model, device="cpu")
    scores = list(score(sorted(folder.iterdir()), settings, reduction, jpeg, print))
    return fmean(s.model.psnr for s in scores), fmean(s.bicubic.psnr for s in scores)


def slashed(values, layout: str = ".2f") -> str:
    return " / ".join(format(value, layout) for value in values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    set5, set14 = folder / "Set5", folder / "Set14"

    heading("", "multiply-adds", "Set5", "Set14", "Set14 2x from JPEG q75 / q50")
    clean = {}
    for model in MODELS:
        columns = [[psnr(each, model, s) for s in BUNDLED_SCALES] for each in (set5, set14)]
        columns.append([psnr(set14, model, 2, jpeg=quality) for quality in (75, 50)])
        clean[model] = [ours for ours, _ in columns[1]]
        work = slashed((n.multiply_adds / 1000 for n in load_model(model).networks.values()), ".0f")
        row(f"`{model}`", f"{work} K", *(slashed(ours for ours, _ in c) for c in columns))
    row("bicubic", "", *(slashed(plain for _, plain in column) for column in columns))

    heading("Set14, over bicubic", *REDUCTIONS[1:], "lost to half precision")
    for model in MODELS:
        columns = [[psnr(set14, model, s, how) for s in BUNDLED_SCALES] for how in REDUCTIONS[1:]]
        gains = (slashed((ours - plain for ours, plain in column), "+.2f") for column in columns)
        with patch.dict(os.environ, NEURAL_ENLARGE_PRECISION="float32"):
            exact = [psnr(set14, model, scale)[0] for scale in BUNDLED_SCALES]
        losses = (full - half for full, half in zip(exact, clean[model], strict=True))
        row(f"`{model}`", *gains, slashed(losses, "z.3f"))


if __name__ == "__main__":
    main()
