"""Does a shuffle kernel that learns beat a frozen one? Trains the `fast` network each way.

    python benchmarks/shuffle_kernel.py FOLDER [--steps N]

Prints a Markdown table of PSNR on the tiles held out from FOLDER, for three seeds.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from tables import heading, row

from neural_enlarge.batch.planning.sources import scan
from neural_enlarge.training.data.sharp_pictures import training_tiles
from neural_enlarge.training.recipe import SHUFFLE_KERNELS, Budget, Recipe
from neural_enlarge.training.trainer import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="sharp pictures")
    parser.add_argument("--steps", type=int, default=2000)
    args = parser.parse_args()
    tiles = training_tiles([source.path for source in scan([args.folder])], print)
    heading("shuffle kernel", "mean dB", "standard deviation", "seeds 0, 1, 2")
    for kernel in SHUFFLE_KERNELS:
        scores = []
        for seed in range(3):
            with tempfile.TemporaryDirectory() as work:
                recipe = Recipe(shuffle_kernel=kernel, seed=seed)
                *_, end = train(
                    tiles, Path(work, "m.safetensors"), recipe, Budget(steps=args.steps)
                )
            scores.append(end.best_psnr)
        mean, deviation = statistics.fmean(scores), statistics.stdev(scores)
        row(kernel, f"{mean:.3f}", f"{deviation:.3f}", ", ".join(f"{s:.3f}" for s in scores))


if __name__ == "__main__":
    main()
