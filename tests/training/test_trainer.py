import json
from itertools import islice

import numpy as np
import pytest

from neural_enlarge.cli.main import main
from neural_enlarge.errors import ModelError
from neural_enlarge.models.library.library import load_model
from neural_enlarge.training import trainer
from neural_enlarge.training.convnet import ConvNet, matrices_of, new_matrices
from neural_enlarge.training.data import feed
from neural_enlarge.training.data.examples import Batch, BatchShape, Examples
from neural_enlarge.training.lesson import outcome_of, shuffled
from neural_enlarge.training.recipe import Budget, Recipe, Shape
from tests.engines import reference


def test_a_trained_model_loads_by_its_file_and_beats_bicubic(folder, tmp_path, capsys):
    model = str(tmp_path / "mine.safetensors")
    assert main(["train", str(folder), "-o", model, "-s", "3", "--steps", "120"]) == 0
    assert "tiny.png: it is under 288 pixels" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["mine.safetensors"]
    assert main(["score", str(folder), "-m", model, "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["scale"] == 3
    assert scores["mean"]["model"]["psnr"] > scores["mean"]["bicubic"]["psnr"]
    assert main(["train", str(folder), "-o", model]) == 1
    assert "--overwrite" in capsys.readouterr().err


def test_a_killed_run_resumes_to_the_very_same_model(tiles, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
    recipe, budget = Recipe(seed=3), Budget(steps=6)
    whole, broken = tmp_path / "whole.safetensors", tmp_path / "broken.safetensors"
    list(trainer.train(tiles, whole, recipe, budget))
    list(islice(trainer.train(tiles, broken, recipe, budget), 4))
    with pytest.raises(ModelError, match="other pictures or options"):
        next(trainer.train(tiles[:3], broken, recipe, budget))
    assert [progress.steps for progress in trainer.train(tiles, broken, recipe, budget)] == [5, 6]
    assert broken.read_bytes() == whole.read_bytes()


def test_too_few_pictures_is_a_clear_error(tmp_path, capsys):
    assert main(["train", str(tmp_path), "-o", str(tmp_path / "m.safetensors")]) == 1
    assert "at least two 288×288 tiles" in capsys.readouterr().err


def test_a_time_budget_ends_the_run():
    assert Budget(minutes=2).spent(steps=10**6, seconds=30) == 0.25
    assert Budget(minutes=2).spent(steps=1, seconds=121) == 1


@pytest.mark.parametrize(("scale", "side"), [(2, 3), (3, 3), (4, 7)])
def test_the_exported_network_computes_what_was_trained_with_its_kernel_folded_in(
    tiles, scale, side
):
    rng = np.random.default_rng(0)
    matrices = new_matrices(Shape(8, 1, side), scale, rng)
    matrices = [matrix + rng.normal(0, 0.03, matrix.shape) for matrix in matrices]
    # Exporting rounds the first kernel for bfloat16, so start from one that is rounded already.
    matrices = matrices_of(ConvNet(matrices, None, "float32").to_network(), scale, rng)
    model = ConvNet(matrices, rng.normal(0, 0.3, (3 * scale**2,) * 2), "float32")
    small = tiles[0][: 27 + side, : 27 + side]
    batch = Batch(small[None], np.zeros((1, 28 * scale, 28 * scale, 3)), np.float32([0.7]))
    result = np.asarray(outcome_of(model, batch).result)[0, 2:-2, 2:-2]
    expected = reference.shuffle(result, scale) * 256 + 128
    inside = slice(side // 2 + 2, -(side // 2) - 2)
    assert np.abs(expected[::scale, ::scale] - small[inside, inside]).max() > 10
    exported = reference.run(model.to_network(), small / 255, 0.7) * 255
    np.testing.assert_allclose(exported, expected, atol=0.5)


def test_fine_tuning_starts_from_the_model_itself():
    network = load_model("fast").networks[4]
    again = ConvNet(matrices_of(network, 4, np.random.default_rng(0)), None, "float32").to_network()
    for before, after in zip(network.layers[::2], again.layers[::2], strict=True):
        np.testing.assert_allclose(after.kernel, before.kernel, atol=1e-5)


def test_another_scale_starts_from_the_result_reduced(tiles):
    network, tile = load_model("fast").networks[4], tiles[0][:36, :36] / 255
    halved = ConvNet(matrices_of(network, 2, np.random.default_rng(0)), None, "float32")
    large = reference.run(network, tile, 0.5)
    expected = large.reshape(len(large) // 2, 2, -1, 2, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(reference.run(halved.to_network(), tile, 0.5), expected, atol=1e-4)


def test_added_layers_change_nothing_until_they_are_trained(tiles):
    network = load_model("fast").networks[4]
    matrices = matrices_of(network, 4, np.random.default_rng(0), depth=network.reach + 1)
    deeper, tile = ConvNet(matrices, None, "float32").to_network(), tiles[0][:36, :36] / 255
    expected = reference.run(network, tile[3:-3, 3:-3], 0.5)
    np.testing.assert_allclose(reference.run(deeper, tile, 0.5), expected, atol=1e-4)


def test_fine_tuning_to_fewer_layers_keeps_the_first_ones(tiles, tmp_path):
    model = tmp_path / "other.safetensors"
    recipe = Recipe(scale=4, start_from="fast", learning_rate=1e-9, depth=2)
    list(trainer.train(tiles, model, recipe, Budget(steps=1)))
    before, after = load_model("fast").networks[4], load_model(model).networks[4]
    assert after.reach == 4
    np.testing.assert_allclose(after.layers[4].kernel, before.layers[4].kernel, atol=1e-5)


def test_a_checkpoint_of_release_0_1_knows_its_options():
    assert f"{Recipe()}" == (
        "Recipe(scale=2, size='fast', start_from=None, shuffle_kernel='frozen', "
        "learning_rate=0.003, seed=0)"
    )
    assert f"{Recipe(depth=3)}" != f"{Recipe()}"


@pytest.mark.parametrize(("share", "least", "most"), [(0, 0, 0.2), (0.5, 0.3, 0.7), (1, 1, 1)])
def test_the_clean_share_is_that_of_the_examples(tiles, share, least, most):
    batches = islice(feed.batches(tiles, Recipe(clean_share=share), 1), 20)
    levels = np.concatenate([batch.levels for batch in batches])
    assert least <= np.mean(levels == 0) <= most


def test_the_stream_goes_on_from_any_step_and_repeats_a_batch_only_turned(tiles):
    def seen(start, count):
        batches = islice(feed.batches(tiles, Recipe(), 1, start), count)
        return [(np.asarray(batch.small).tobytes(), int(batch.turn)) for batch in batches]

    whole = seen(0, 140)
    assert seen(120, 20) == whole[120:]
    assert len(set(whole)) == 140 > len({pixels for pixels, _ in whole})


@pytest.mark.parametrize(("scale", "margin"), [(2, 1), (3, 3), (4, 3)])
def test_in_every_turn_the_truth_lies_on_its_small_patch(tiles, scale, margin):
    rng = np.random.default_rng(0)
    network = ConvNet(new_matrices(Shape(8, 1, 2 * margin + 1), scale, rng), None, "float32")
    batch = Examples(tiles, Recipe(scale, clean_share=1), BatchShape(6, 64), margin).batch(0)
    pictures = set()
    for turn in range(8):
        small, _, truth, *_ = map(
            np.asarray, outcome_of(network, batch._replace(turn=np.int32(turn)))
        )
        picture = np.asarray(shuffled(truth, scale))
        np.testing.assert_array_equal(picture[0], reference.shuffle(truth[0], scale))
        reduced = picture.reshape(6, 64, scale, 64, scale, 3).mean(axis=(2, 4))
        assert np.abs(reduced - small[:, margin:-margin, margin:-margin]).mean() < 3 / 256
        pictures.add(picture.tobytes())
    assert len(pictures) == 8
