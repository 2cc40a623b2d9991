"""Trains the network by which `auto` judges a picture.

python -m neural_enlarge.training.judge_trainer PICTURES judge.safetensors
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFilter
from safetensors.numpy import save_file

from neural_enlarge.enlarging.choosing.judge import FEATURES, levels_of, sample_blocks, spectra
from neural_enlarge.training.backend import keras, ops
from neural_enlarge.training.data.damage import add_noise, compress, reduce
from neural_enlarge.training.data.drawn import draw_picture
from neural_enlarge.training.data.examples import TILE_SIDE, magnified, varied
from neural_enlarge.training.data.sharp_pictures import training_tiles
from neural_enlarge.training.data.wear import Wear, mar, wear_out
from neural_enlarge.training.selection import split

_LAYERS = {
    "first": (FEATURES, 64),
    "second": (64, 48),
    "attention": (48, 32),
    "values": (48, 32),
    "pooled": (32, 48),
    "last": (48, 2),
}
_SIDE, _BLOCKS = 68, 49  # of an example; it has that many blocks however its grid is shifted
_BATCH_SIZE = 128
_EPOCHS = 12


class JudgeNet(keras.Model):
    def __init__(self) -> None:
        super().__init__()
        self.matrices = {
            name: self.add_weight((inputs + 1, outputs), "glorot_uniform")
            for name, (inputs, outputs) in _LAYERS.items()
        }
        self.built = True

    def call(self, features: Any) -> Any:
        return levels_of(features, self.matrices, ops)


def train_judge(tiles: Sequence[np.ndarray], examples: int) -> tuple[dict[str, np.ndarray], float]:
    """The weights, and their loss on held-out tiles."""
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    lessons, held_out = split(tiles)
    lessons += [draw_picture(TILE_SIDE, rng) for _ in range(len(lessons) // 8)]
    model = JudgeNet()
    steps = _EPOCHS * -(-examples // _BATCH_SIZE)
    rate = keras.optimizers.schedules.CosineDecay(4e-3, steps)
    model.compile(keras.optimizers.AdamW(rate, weight_decay=0.05), _loss)
    features, levels = _examples(lessons, examples, rng)
    for _ in range(_EPOCHS):
        for batch in np.array_split(rng.permutation(examples), steps // _EPOCHS):
            model.train_on_batch(features[batch], levels[batch])
    error = float(model.test_on_batch(*_examples(held_out, examples // 30 + 1, rng)))
    return {name: matrix.numpy() for name, matrix in model.matrices.items()}, error


def _loss(truth: Any, judged: Any) -> Any:
    """Huber's, so that doubt gives a level in between. Below 0 counts as 0."""
    return keras.losses.huber(truth, ops.where(truth > 0, judged, ops.relu(judged)), delta=0.25)


def _examples(
    tiles: Sequence[np.ndarray], count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    features = np.empty((count, _BLOCKS, FEATURES), np.float32)
    levels = np.empty((count, 2), np.float32)
    for number in range(count):
        small, wear = _example(tiles[int(rng.integers(len(tiles)))], rng)
        top, left = rng.integers(8, size=2) * (rng.random() < 0.3)  # cropped or turned since
        blocks = sample_blocks(np.asarray(small)[top:, left:])
        features[number] = spectra(blocks[rng.permutation(len(blocks))[:_BLOCKS]])
        levels[number] = wear.damage_level, wear.noise_level
    return features, levels


def _example(tile: np.ndarray, rng: np.random.Generator) -> tuple[Image.Image, Wear]:
    scale = int(rng.choice(4, p=(0.15, 0.4, 0.25, 0.2))) + 1
    if scale > 1 and rng.random() < 0.4:
        tile = magnified(tile, rng, TILE_SIDE)
    sharp = Image.fromarray(varied(tile, rng, _SIDE * scale))
    if rng.random() < 0.3:
        sharp = _with_background(sharp, scale, rng)
    if (fate := rng.random()) < 0.66:
        return (mar if fate < 0.22 else wear_out)(sharp, scale, rng)
    if scale > 1 and rng.random() < 0.4:  # reducing a good JPEG leaves a clean picture
        sharp = compress(sharp, int(rng.integers(92 - 7 * scale, 96)))
    small = reduce(sharp, scale, str(rng.choice(["bicubic", "bicubic", "lanczos", "box"])))
    return (add_noise(small, rng.uniform(0.5, 3), rng) if rng.random() < 0.2 else small), Wear()


def _with_background(sharp: Image.Image, scale: int, rng: np.random.Generator) -> Image.Image:
    """A part of the picture out of focus, or of one colour. Neither is damage."""
    if rng.random() < 0.7:
        background = sharp.filter(ImageFilter.GaussianBlur(rng.uniform(1, 5) * scale))
    else:
        background = Image.new("RGB", sharp.size, (int(rng.choice([0, 128, 240, 255])),) * 3)
    patches = rng.permutation(9).reshape(3, 3) < rng.integers(2, 7)
    mask = Image.fromarray(patches.astype(np.uint8) * 255).resize(
        (12, 12), Image.Resampling.NEAREST
    )
    return Image.composite(sharp, background, mask.resize(sharp.size, Image.Resampling.BILINEAR))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--examples", type=int, default=80_000)
    args = parser.parse_args()
    paths = sorted(path for path in args.pictures.rglob("*") if path.is_file())
    weights, error = train_judge(training_tiles(paths, print), args.examples)
    save_file(weights, args.output)
    print(f"Wrote {args.output}; its loss on held-out tiles is {error:.4f}")


if __name__ == "__main__":
    main()
