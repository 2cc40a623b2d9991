"""The built app's command line. It needs dist/, so it runs only when named."""

import json
import ssl
import sys
from dataclasses import asdict

import numpy as np
import pillow_heif
import pytest
import pyvips
import trustme

from tests.models import ncnn_files, pth_files, random_weights
from tests.models.local_server import serving
from tests.packaging.shipped import assert_enlarged, assert_folder_enlarged, pixels
from tests.pictures.samples import difference, image_of, noise, saved, smooth


@pytest.mark.parametrize("engine", ["tensorflow", "ncnn"])
def test_both_subpixel_paths_give_the_same_folder(app, tmp_path, engine):
    for method in ("deconv", "phase-shift"):
        options = "--device", "cpu", "--subpixel", method, "-o", method
        app.enlarge("in", *options, NEURAL_ENLARGE_CPU_ENGINE=engine)
        assert_folder_enlarged(tmp_path / method)
    assert difference(*(pixels(tmp_path / m / "a.png") for m in ("deconv", "phase-shift"))) == 0


def test_every_codec_is_there(app, tmp_path):
    names = [f"b.{extension}" for extension in ("webp", "avif", "tif", "bmp", "tga", "gif")]
    for name in names:
        saved(tmp_path / "in" / name)
    deep = pyvips.Image.new_from_array(smooth(dtype=np.uint16), interpretation="rgb16")
    for name in ("deep.png", "deep.tif"):
        (tmp_path / "in" / name).write_bytes(deep.write_to_buffer(name[4:]))
    app.enlarge("in", "-o", "out")
    for name in names[:-1]:
        assert_enlarged(tmp_path / "out" / name)
    assert pixels(tmp_path / "out" / "b.gif").shape[:2] == (64, 96)
    for name in ("deep.png", "deep.tif"):
        result = pyvips.Image.new_from_buffer((tmp_path / "out" / name).read_bytes(), "").numpy()
        assert difference(result, smooth(size=(96, 64), dtype=np.uint16)) < 3 * 257


def test_heic_is_read_or_refused_as_the_terms_say(app, app_folder, tmp_path):
    pillow_heif.from_pillow(image_of(smooth())).save(tmp_path / "a.heic", quality=95)
    terms = next(app_folder.rglob("TERMS.txt")).read_text("utf-8")
    has_heic = "This build reads HEIC" in terms
    assert any(app_folder.rglob("*x265*")) == has_heic
    results, _ = app.enlarge("a.heic", "-f", "png", status=0 if has_heic else 1)
    if has_heic:
        assert_enlarged(tmp_path / "a_2x.png")
    else:
        assert "without HEIC" in results["a.heic"]["reason"]


def test_the_licences_are_there(app_folder):
    licences = next(app_folder.rglob("TERMS.txt")).parent
    texts = {path.parent.name.lower() for path in licences.glob("*/*")}
    assert {"neural-enlarge", "python", "ncnn", "numpy", "pillow", "pyvips"} <= texts
    assert any(licences.glob("tensorflow*/THIRD_PARTY_NOTICES.txt"))


def test_a_community_model_gives_its_authors_pixels(app, tmp_path):
    lines = ["Convolution data > x 0=12 1=3 4=1 5=1 6=324", "PixelShuffle x > output 0=2"]
    model = ncnn_files.save(tmp_path / "model.param", ncnn_files.param_text(lines))
    app.enlarge("in/a.png", "-m", model.name, "-o", "out")
    expected = ncnn_files.run_in_ncnn(model, smooth().astype(np.float32) / 255).clip(0, 1) * 255
    assert difference(pixels(tmp_path / "out" / "a.png"), expected) < 1

    pth_files.save(tmp_path / "compact.pth", random_weights.compact())
    app("models", "add", "compact.pth")
    assert "compact" in app("models", "list").split()


def test_a_model_downloads_over_tls(app, app_folder, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with serving(tls=tls) as entry:
        catalogue = next(app_folder.rglob("catalogue.json"))
        catalogue.write_text(json.dumps({"version": 1, "models": [asdict(entry)]}))
        app("models", "get", entry.name, status=1)
        app("models", "get", entry.name, REQUESTS_CA_BUNDLE="authority.pem")
    assert "have it" in app("models")
    assert any(app_folder.rglob("cacert.pem"))


def test_the_vulkan_engine(app, tmp_path):
    devices = [each["id"] for each in json.loads(app("devices", "--json"))]
    vulkan = next((each for each in devices if each.startswith("vulkan:")), None)
    if not vulkan and sys.platform != "linux":
        pytest.skip("there is no Vulkan device")
    assert vulkan, "mesa-vulkan-drivers has a software device"
    _, summary = app.enlarge("in", "--device", vulkan, "-m", "fast")
    assert summary["device"] == vulkan
    assert_folder_enlarged(tmp_path / "in_2x")


def test_the_quick_comparison(app):
    report = json.loads(app("compare", "in/a.png", "--quick", "--json", "--device", "cpu"))
    assert report["image"]["identical"]
    assert {row["identical"] for row in report["layers"]} == {True}


def test_training_and_scoring(app, tmp_path):
    (tmp_path / "sharp").mkdir()
    for seed in range(4):
        saved(tmp_path / "sharp" / f"{seed}.png", noise(size=(288, 288), seed=seed))
    app("train", "sharp", "--steps", "2", "-o", "mine.safetensors")
    scores = json.loads(app("score", "in", "-m", "mine.safetensors", "--json"))
    assert scores["mean"]["model"]["psnr"] > 20
