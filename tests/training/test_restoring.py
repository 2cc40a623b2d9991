"""Training a restoring model, and the judge that chooses it."""

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from neural_enlarge import enlarge
from neural_enlarge.cli.main import main
from neural_enlarge.enlarging.choosing.judge import levels_of, sample_blocks, spectra
from neural_enlarge.models.graph import layers as L
from neural_enlarge.models.graph.network import Network
from neural_enlarge.models.library.library import load_model
from neural_enlarge.models.model_file import network_to_bytes
from neural_enlarge.training.convnet import ConvNet, new_matrices
from neural_enlarge.training.data.damage import add_noise
from neural_enlarge.training.data.examples import Batch
from neural_enlarge.training.data.wear import wear_out
from neural_enlarge.training.judge_trainer import train_judge
from neural_enlarge.training.lesson import outcome_of
from neural_enlarge.training.perception import Perception
from neural_enlarge.training.recipe import Shape
from neural_enlarge.training.teacher import Teacher
from tests.engines import reference


@pytest.fixture(scope="module")
def narrow_vgg(tmp_path_factory):
    rng, weights = np.random.default_rng(0), {}
    for index in 0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28:
        weights[f"features.{index}.weight"] = rng.normal(0, 0.17, (8, 8 if index else 3, 3, 3))
        weights[f"features.{index}.bias"] = np.full(8, 0.1)
    path = tmp_path_factory.mktemp("vgg") / "vgg.safetensors"
    save_file({name: array.astype(np.float32) for name, array in weights.items()}, path)
    return path


def test_a_new_restoring_model_learns_to_remove_noise(folder, tmp_path):
    model = str(tmp_path / "mine.safetensors")
    options = ["--size", "restore", "--depth", "1", "--steps", "200"]
    assert main(["train", str(folder), "-o", model, *options]) == 0
    assert load_model(model).restores
    noisy = np.random.default_rng(0).normal(128, 12, (64, 64)).round().astype(np.uint8)
    assert np.std(enlarge(noisy, model=model)) < 0.7 * np.std(noisy)


def compact(path, tint=0.0):
    rng = np.random.default_rng(0)
    first, last = (rng.normal(0, 0.03, (3, 3, *sides)) for sides in ((3, 8), (8, 48)))
    layers = (
        L.Conv((0,), first, np.zeros(8)),
        L.Prelu((1,), rng.uniform(-1, 2, 8)),
        L.Conv((2,), last, np.full(48, tint)),
        L.Shuffle((3,), L.shuffle_kernel(4, 3)),
    )
    path.write_bytes(network_to_bytes(network := Network(layers, "zeros", adds_input=True)))
    return str(path), network


def test_restore_is_fine_tuned_with_a_teacher_and_a_perceptual_loss(folder, tmp_path, narrow_vgg):
    model, (teacher, _) = str(tmp_path / "mine.safetensors"), compact(tmp_path / "t.safetensors")
    options = ["--from", "restore", "--vgg", str(narrow_vgg), "--teacher", teacher, "--steps", "2"]
    assert main(["train", str(folder), "-o", model, *options]) == 0
    assert load_model(model).restores


def test_a_teacher_gives_its_fine_detail_but_not_its_tint(tmp_path):
    path, network = compact(tmp_path / "tinting.safetensors", tint=0.1)
    small = np.random.default_rng(0).integers(80, 160, (30, 30, 3))
    taught = reference.run(network, small / 255)[12:-12, 12:-12] * 255

    def correction(truth):
        batch = Batch(np.float32([small]), np.float32([truth]), None)
        return np.asarray(Teacher(path, 4, "float32").corrected(batch).correction)[0]

    stripes = np.resize([13, -13], 96)[:, None]
    np.testing.assert_allclose(correction(taught - 25), 0, atol=0.03)
    np.testing.assert_allclose(correction(taught - stripes) - stripes, 0, atol=2.6)


def test_a_teachers_correction_turns_with_its_patch():
    rng = np.random.default_rng(0)
    network = ConvNet(new_matrices(Shape(8, 1), 2, rng), None, "float32")
    small, sharp = (rng.integers(256, size=(1, side, side, 3)) for side in (10, 16))
    for turn in range(8):
        batch = Batch(small, sharp, np.float32([1]), np.int32(turn), np.float32(sharp))
        outcome = outcome_of(network, batch)
        np.testing.assert_allclose(outcome.correction, outcome.truth + 0.5, atol=1e-6)


def test_a_wrong_vgg_file_or_model_is_named(folder, tmp_path, capsys):
    command = ["train", str(folder), "-o", str(tmp_path / "m.safetensors"), "--vgg"]
    assert main([*command, str(folder / "0.png"), "--size", "restore"]) == 1
    assert "0.png is not VGG16" in capsys.readouterr().err
    assert main([*command, "vgg.safetensors", "--size", "fast"]) != 0
    assert "only for a restoring model" in capsys.readouterr().err
    assert main([*command[:-1], "--teacher", "fast", "--size", "restore"]) == 1
    assert "must be a Compact model" in capsys.readouterr().err


def test_the_perceptual_distance_grows_from_nothing(tiles, narrow_vgg):
    truth = np.stack([tiles[0][:64, :64] / 255] * 3).astype(np.float32)
    noise = np.random.default_rng(0).standard_normal(truth.shape[1:], np.float32)
    results = truth + np.array([0, 0.03, 0.2], np.float32)[:, None, None, None] * noise
    same, near, far = np.asarray(Perception(narrow_vgg, "float32").distances(results, truth))
    assert same == pytest.approx(0, abs=1e-3)
    assert same < near < far


def test_the_drift_that_is_trained_away_is_the_exported_networks():
    rng = np.random.default_rng(0)
    matrices = [m + rng.normal(0, 0.05, m.shape) for m in new_matrices(Shape(8, 2, 7), 2, rng)]
    model = ConvNet(matrices, None, "float32")
    drift = np.asarray(model.on_flat_colour(np.float32([0.6]))) * 256 / 255
    result = reference.run(model.to_network(), np.full((13, 13, 3), 0.3), 0.6)
    np.testing.assert_allclose(result - 0.3, reference.shuffle(drift[None], 2), atol=1e-5)


def test_the_damage_level_follows_the_harm_done(tiles):
    sharp, rng = Image.fromarray(tiles[0]), np.random.default_rng(0)
    truth = np.asarray(sharp.resize((96, 96)), float)
    worn = [wear_out(sharp, 3, rng) for _ in range(60)]
    errors = [np.abs(np.asarray(small) - truth).mean() for small, _ in worn]
    assert np.corrcoef(errors, [wear.damage_level for _, wear in worn])[0, 1] > 0.6


def test_a_trained_judge_tells_noise_from_none(tiles):
    weights, _ = train_judge(tiles, 400)
    clean = Image.fromarray(tiles[1]).reduce(2)
    noisy = add_noise(clean, 15, np.random.default_rng(0))
    features = np.stack([spectra(sample_blocks(np.asarray(each))) for each in (clean, noisy)])
    before, after = levels_of(features, weights, np)
    assert (after > before + 0.2).all()
