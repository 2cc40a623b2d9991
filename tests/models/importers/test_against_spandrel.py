"""Checkpoints that PyTorch wrote, against spandrel's results. Needs the `peers` group."""

import pytest

from neural_enlarge.errors import ModelError
from neural_enlarge.models.importers.reading import read_model_file
from tests.models import random_weights

torch = pytest.importorskip("torch")
spandrel = pytest.importorskip("spandrel")

SIZE = (8, 32, 2)  # spandrel knows only a growth of 32
VARIANTS = {
    **{f"compact {n}x": ("compact", {"scale": n, "depth": 3}) for n in (1, 2, 3, 4)},
    "compact grey": ("compact", {"channels": 1}),
    **{
        f"esrgan {layout} {2**n}x": ("esrgan", {"layout": layout, "doublings": n, "size": SIZE})
        for layout, doublings in {
            "old": (0, 1, 2, 3),
            "bsrgan": (1, 2),
            "real-esrgan": (2,),
        }.items()
        for n in doublings
    },
    **{
        f"esrgan unshuffle {n}": (
            "esrgan",
            {"layout": "real-esrgan", "doublings": 2, "unshuffle": n, "size": SIZE},
        )
        for n in (2, 4)
    },
    "esrgan+": ("esrgan", {"plus": True, "size": SIZE}),
    "esrgan grey": ("esrgan", {"channels": 1, "size": SIZE}),
    **{f"span {n}x": ("span", {"scale": n}) for n in (1, 2, 4)},
    "span unnormalised": ("span", {"normalised": False}),
    "span grey": ("span", {"normalised": False, "channels": 1}),
}


def tensors(kind, **options):
    state = getattr(random_weights, kind)(**options)
    return {key: torch.from_numpy(value) for key, value in state.items()}


def assert_same_result(path, run, tile):
    theirs = spandrel.ModelLoader().load_from_file(path).eval()
    tile = tile[..., : theirs.input_channels]
    with torch.no_grad():
        expected = theirs.model(torch.from_numpy(tile).permute(2, 0, 1)[None])[0].permute(1, 2, 0)
    actual = run(read_model_file(path), tile.repeat(3 // theirs.input_channels, 2))
    assert actual.shape[:2] == expected.shape[:2]
    assert expected.std() > 0.02
    assert abs(actual - expected.numpy()).max() < 0.1 / 255


@pytest.mark.parametrize("name", VARIANTS)
def test_every_variant(name, tmp_path, run, tile):
    kind, options = VARIANTS[name]
    torch.save({"params_ema": tensors(kind, **options)}, path := tmp_path / "m.pth")
    assert_same_result(path, run, tile)


@pytest.mark.parametrize("form", ["zip", "legacy", "safetensors"])
@pytest.mark.parametrize("precision", ["float16", "bfloat16", "float64"])
def test_every_form_and_precision(form, precision, tmp_path, run, tile):
    from safetensors.torch import save_file

    model = spandrel.ModelLoader().load_from_state_dict(tensors("compact")).model
    model.to(getattr(torch, precision))
    if form == "safetensors":
        save_file(model.state_dict(), path := tmp_path / "m.safetensors")
    else:
        state = model.to(memory_format=torch.channels_last).state_dict()
        torch.save(state, path := tmp_path / "m.pth", _use_new_zipfile_serialization=form == "zip")
    assert_same_result(path, run, tile)


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_trainers_checkpoint(protocol, tmp_path):
    model = spandrel.ModelLoader().load_from_state_dict(tensors("compact", scale=3)).model
    optimiser = torch.optim.Adam(model.parameters())
    model(torch.ones(1, 3, 4, 4)).sum().backward()
    optimiser.step()
    saved = {"state_dict": model.state_dict(keep_vars=True), "optimiser": optimiser.state_dict()}
    torch.save(saved, path := tmp_path / "m.ckpt", pickle_protocol=protocol)
    assert read_model_file(path).scale == 3


@pytest.mark.parametrize("as_zip", [True, False])
def test_a_whole_pickled_network_is_refused(as_zip, tmp_path):
    path = tmp_path / "m.pth"
    torch.save(torch.nn.Conv2d(3, 3, 3), path, _use_new_zipfile_serialization=as_zip)
    with pytest.raises(ModelError, match="holds code"):
        read_model_file(path)


def test_a_real_checkpoint(reference_data, run, tile):
    assert_same_result(reference_data / "models" / "pth" / "realesr-animevideov3.pth", run, tile)
