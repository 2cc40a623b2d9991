"""Writes each model's int8 weights to the folder `int8` beside it.

python -m neural_enlarge.training.int8 PICTURES resources/models/*x.safetensors
"""

import argparse
from pathlib import Path

import numpy as np

from neural_enlarge.models.int8 import int8_path, int8_to_bytes
from neural_enlarge.models.model_file import read_network
from neural_enlarge.models.spec import ModelSpec
from neural_enlarge.training.data.sharp_pictures import training_tiles
from neural_enlarge.training.int8.examples import examples
from neural_enlarge.training.int8.rounding import to_int8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--examples", type=int, default=384)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--clipping-cost", type=float, default=1, help="more favours text, and less favours photos"
    )
    args = parser.parse_args()
    paths = sorted(path for path in args.pictures.rglob("*") if path.is_file())
    tiles = training_tiles(paths[:: len(paths) // args.examples + 1], print)
    for path in args.models:
        spec, rng = ModelSpec(read_network(path)), np.random.default_rng(args.seed)
        patches, levels = examples(tiles, spec, args.examples, rng)
        convs = list(to_int8(spec.network, patches, levels, args.clipping_cost))
        int8_path(path).parent.mkdir(exist_ok=True)
        int8_path(path).write_bytes(int8_to_bytes(convs, path))
        print(f"Wrote {int8_path(path)}")


if __name__ == "__main__":
    main()
