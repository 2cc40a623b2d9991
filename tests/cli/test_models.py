import io

import numpy as np
import pytest
from PIL import Image

from neural_enlarge.cli.main import main
from neural_enlarge.enlarging.stages.colour_drift import ColourDrift
from neural_enlarge.models.library import catalogue
from tests.models import plain_networks, random_weights
from tests.models.local_server import serving
from tests.models.pth_files import save


@pytest.fixture
def models(capsys):
    def models(*words):
        status = main(["models", *map(str, words)])
        return status, "".join(capsys.readouterr())

    return models


def test_the_list_has_the_bundled_models_and_the_catalogue(models):
    status, text = models()
    assert (status, text) == models("list")
    assert status == 0 and "standard" in text
    for entry in catalogue.catalogue():
        (row,) = (row for row in text.splitlines() if row.startswith(f"  {entry.name} "))
        for fact in (entry.purpose, entry.size_text, entry.speed_text, entry.author, entry.licence):
            assert fact in row


def test_add_and_remove_a_file_and_a_folder(models, tmp_path):
    path = save(tmp_path / "mine.pth", random_weights.compact())
    for added, removed in ((path, "mine"), (tmp_path, tmp_path)):
        assert models("add", added) == (0, "Added mine\n")
        assert "\n  mine " in models()[1]
        assert models("remove", removed)[0] == 0
        assert "\n  mine " not in models()[1] and path.exists()


def test_get_downloads_once(models, monkeypatch):
    with serving() as entry:
        monkeypatch.setattr(catalogue, "catalogue", lambda: (entry,))
        status, text = models("get", entry.name)
        assert status == 0 and entry.author in text and entry.licence in text
        assert models("get", entry.name) == (0, f"{entry.name} is already here\n")
    assert "have it" in models()[1]


@pytest.mark.parametrize("action", ["get", "add", "remove"])
def test_a_wrong_name_is_one_line_and_status_1(action, models):
    status, text = models(action, "nonesuch")
    assert status == 1 and "nonesuch" in text and text.count("\n") == 1


@pytest.mark.parametrize("scale", [1, 2])
def test_run_uses_a_model_file(scale, tmp_path, monkeypatch):
    monkeypatch.setattr(ColourDrift, "corrections", lambda *_: ())  # random weights shift colour
    model = save(tmp_path / "m.pth", state := random_weights.compact(scale))
    pixels = np.random.default_rng(0).integers(0, 256, (9, 13, 3), np.uint8)
    Image.fromarray(pixels).save(source := tmp_path / "a.png")
    assert main(["run", str(source), "-m", str(model), "-s", str(scale), "--device", "cpu"]) == 0
    expected = plain_networks.compact(state, pixels / 255, scale).clip(0, 1) * 255
    assert abs(np.asarray(Image.open(tmp_path / f"a_{scale}x.png")) - expected).max() < 2.5


def test_a_name_that_the_output_cannot_encode_is_escaped(tmp_path, monkeypatch):
    model = save(tmp_path / "写真.pth", random_weights.compact())
    assert main(["models", "add", str(model)]) == 0
    monkeypatch.setattr("sys.stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["models", "list"]) == 0
    output.seek(0)
    assert r"\u5199\u771f" in output.read()


@pytest.mark.parametrize("is_bundled", [True, False])
def test_a_denoise_level_that_the_model_ignores_is_told(is_bundled, tmp_path, capsys):
    model = "fast" if is_bundled else save(tmp_path / "m.pth", random_weights.compact())
    Image.new("RGB", (8, 8)).save(source := tmp_path / "a.png")
    assert main(["run", str(source), "-m", str(model), "--denoise", "1", "--device", "cpu"]) == 0
    assert ("how much noise" in capsys.readouterr().err) != is_bundled
