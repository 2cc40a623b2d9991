"""The training loop."""

import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from neural_enlarge.errors import ModelError
from neural_enlarge.locations import write_whole
from neural_enlarge.models.library.library import load_model
from neural_enlarge.models.model_file import network_to_bytes
from neural_enlarge.training import checkpoint
from neural_enlarge.training.backend import on_gpu, stepper, training_precision
from neural_enlarge.training.checkpoint import TrainingState
from neural_enlarge.training.convnet import ConvNet, matrices_of, new_matrices
from neural_enlarge.training.data import feed
from neural_enlarge.training.lesson import Lesson
from neural_enlarge.training.objectives import Fidelity, Restoration
from neural_enlarge.training.perception import Perception
from neural_enlarge.training.recipe import SIZES, Budget, Recipe
from neural_enlarge.training.selection import held_out_score, split
from neural_enlarge.training.soap import Soap
from neural_enlarge.training.teacher import Teacher

_STEPS_A_STRIDE_ON_GPU = 10
_WARM_UP_STRIDES = 60
_DECAYING_SHARE = 0.7
_WEIGHT_DECAY = 0.02
_STRIDES_BETWEEN_TURNS = 40
_CHECKPOINT_SECONDS = 60
_LONGEST_STRIDE_SECONDS = 60  # a computer that slept must not wake to find its budget gone


def train(
    tiles: Sequence[np.ndarray], output: Path, recipe: Recipe, budget: Budget
) -> Iterator[TrainingState]:
    """Train, yielding after each stride of steps, and keep the best model so far in `output`.

    A checkpoint lies beside `output` until the run ends; with one there, the run resumes.
    """
    lessons, held_out = split(tiles)
    network = _network(recipe)
    model = Lesson(network, _objective(network, recipe))
    optimizer = Soap(recipe.learning_rate, weight_decay=_WEIGHT_DECAY)
    optimizer.build(model.trainable_variables)
    model.compile(optimizer)
    teacher = Teacher(recipe.teacher, recipe.scale, network.precision) if recipe.teacher else None
    prepare = teacher.corrected if teacher else feed.as_it_is
    score = held_out_score(model, held_out, recipe, prepare)
    variables = [*model.trainable_variables, *model.optimizer.variables]
    run = f"{recipe} {len(tiles)} {sum(zlib.crc32(tile.tobytes()) for tile in tiles)}"
    state_path = checkpoint.checkpoint_path(output)
    progress = TrainingState()
    if state_path.exists():
        progress = checkpoint.load_checkpoint(state_path, run, variables)

    def keep() -> None:
        checkpoint.save_checkpoint(state_path, run, progress, variables)
        psnr = score()
        if not np.isfinite(psnr):
            state_path.unlink()
            raise ModelError("training diverged; try a lower --learning-rate")
        if psnr > progress.best_psnr or not output.exists():
            progress.best_psnr = psnr
            about = {"steps": str(progress.steps), "held_out_psnr": f"{psnr:.3f}"}
            write_whole(output, network_to_bytes(network.to_network(), about))
            checkpoint.save_checkpoint(state_path, run, progress, variables)

    if not output.exists():  # one that is to be replaced stays until there is something better
        keep()
    kept_at = progress.seconds
    take_steps, stride = stepper(model), _STEPS_A_STRIDE_ON_GPU if on_gpu() else 1
    batches = feed.batches(lessons, recipe, network.margin, progress.steps, prepare)
    with closing(batches):
        while progress.fraction < 1:
            started, strides = time.monotonic(), progress.steps // stride + 1
            rate = min(1, strides / _WARM_UP_STRIDES, (1 - progress.fraction) / _DECAYING_SHARE)
            optimizer.learning_rate = recipe.learning_rate * rate
            steps = min(stride, max(budget.steps - progress.steps, 0)) if budget.steps else stride
            take_steps(islice(batches, steps))
            progress.steps += steps
            if strides in (3, 10) or strides % _STRIDES_BETWEEN_TURNS == 0:
                optimizer.turn_to_gradients()
            progress.seconds += min(time.monotonic() - started, _LONGEST_STRIDE_SECONDS)
            progress.fraction = budget.spent(progress.steps, progress.seconds)
            if progress.fraction == 1 or progress.seconds - kept_at > _CHECKPOINT_SECONDS:
                keep()
                kept_at = progress.seconds
            yield progress
    state_path.unlink()


def _objective(network: ConvNet, recipe: Recipe) -> Fidelity | Restoration:
    if not recipe.restoring:
        return Fidelity(network.scale)
    perception = Perception(Path(recipe.vgg), network.precision) if recipe.vgg else None
    return Restoration(network, perception, recipe.perceptual)


def _network(recipe: Recipe) -> ConvNet:
    rng = np.random.default_rng(recipe.seed)
    if recipe.start_from is None:
        shape = SIZES[recipe.size]
        shape = shape._replace(depth=recipe.depth or shape.depth)
        matrices = new_matrices(shape, recipe.scale, rng)
    else:
        networks = load_model(recipe.start_from).networks
        if not networks:
            raise ModelError(f"{recipe.start_from} has no network of its own to fine-tune")
        nearest = min(networks, key=lambda scale: abs(scale - recipe.scale))
        matrices = matrices_of(networks[nearest], recipe.scale, rng, recipe.depth)
    side = 3 * recipe.scale**2
    mixings = {"one-hot": np.eye(side), "random": rng.normal(0, side**-0.5, (side, side))}
    return ConvNet(matrices, mixings.get(recipe.shuffle_kernel), training_precision())
