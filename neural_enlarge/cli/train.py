"""`neural-enlarge train`: make or fine-tune a model from a folder of sharp pictures."""

import argparse
from pathlib import Path

from neural_enlarge.cli.sharp_folder import add_folder_argument, pictures_in, report_skipped
from neural_enlarge.cli.terminal import say
from neural_enlarge.errors import EnlargeError, SettingsError
from neural_enlarge.training.recipe import SHUFFLE_KERNELS, SIZES, Budget, Recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder_argument(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="default: model-<scale>x.safetensors")
    add("-s", "--scale", type=int, default=Recipe.scale, help="2 (default), 3 or 4")
    start = parser.add_mutually_exclusive_group().add_argument
    start("--size", choices=SIZES, default=Recipe.size, help="of a new network; default: fast")
    start("--from", dest="start_from", metavar="MODEL", help="fine-tune this model")
    add("--depth", type=int, metavar="N", help="middle layers; default: as the size or model has")
    limit = parser.add_mutually_exclusive_group().add_argument
    limit("--minutes", type=float, default=Budget.minutes, help="time budget; default: 10")
    limit("--steps", type=int, help="a number of steps instead, which a seed repeats exactly")
    add("--seed", type=int, default=Recipe.seed)
    add("--learning-rate", type=float, metavar="RATE", help="default: 0.003, or 0.001 with --from")
    add(
        "--clean-share",
        type=float,
        default=Recipe.clean_share,
        metavar="0..1",
        help="of the examples; the rest get JPEG damage or noise; default: %(default)s",
    )
    add(
        "--shuffle-kernel",
        choices=SHUFFLE_KERNELS,
        default=Recipe.shuffle_kernel,
        help="frozen (default), or trained from a one-hot or a random start",
    )
    add("--teacher", metavar="MODEL", help="a larger model for a restoring one to learn from")
    add("--vgg", metavar="FILE", help="VGG16's weights, for a restoring model's perceptual loss")
    add(
        "--perceptual",
        type=float,
        default=Recipe.perceptual,
        metavar="WEIGHT",
        help="of that loss: more is crisper and less true; default: %(default)s",
    )
    add("--overwrite", action="store_true", help="replace an existing model file")


def main(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from neural_enlarge.models.library.library import load_model
    from neural_enlarge.training.checkpoint import checkpoint_path
    from neural_enlarge.training.data.sharp_pictures import training_tiles

    rate = args.learning_rate
    if rate is None:
        rate = Recipe.learning_rate / (3 if args.start_from else 1)
    recipe = Recipe(
        scale=args.scale,
        size=args.size,
        start_from=args.start_from,
        shuffle_kernel=args.shuffle_kernel,
        learning_rate=rate,
        seed=args.seed,
        depth=args.depth,
        clean_share=args.clean_share,
        restoring=load_model(args.start_from or args.size).restores,
        teacher=args.teacher,
        vgg=args.vgg,
        perceptual=args.perceptual,
    )
    budget = Budget(args.minutes, args.steps)
    output = args.output or Path(f"model-{recipe.scale}x.safetensors")
    if output.suffix != ".safetensors":
        raise SettingsError(f"the model file's name must end in .safetensors, not {output.name!r}")
    if checkpoint_path(output).exists():
        say(f"Resuming from {checkpoint_path(output)}")
    elif output.exists() and not args.overwrite:
        raise EnlargeError(f"{output} exists; choose another name or give --overwrite")
    tiles = training_tiles(pictures_in(args.folder), report_skipped)
    output.parent.mkdir(parents=True, exist_ok=True)

    from neural_enlarge.training.trainer import train

    status = "it was finished already"  # if it was killed after its last step
    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=1, bar_format=layout, disable=None, smoothing=0) as bar:
        for progress in train(tiles, output, recipe, budget):
            status = f"step {progress.steps}, held-out score {progress.best_psnr:.2f} dB"
            bar.set_postfix_str(status, refresh=False)
            bar.update(progress.fraction - bar.n)
    say(f"Wrote {output} ({status}). Use it with --model.")
    return 0
